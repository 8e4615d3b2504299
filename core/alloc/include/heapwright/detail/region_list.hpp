#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "heapwright/detail/build.hpp"
#include "heapwright/detail/lock.hpp"
#include "heapwright/detail/system_memory.hpp"

namespace heapwright::detail {
inline namespace HEAPWRIGHT_BUILD {

/// Remembers where an arena's regions came from, so that they can go back. Thread-safe.
///
/// Its lock is never held while memory is got or given back, since either may unwind or run a handler. So two threads
/// may both get a region to grow by; the version lets only the first add it.
class RegionList {
 public:
  enum class Origin : std::uint8_t { caller, initial, growth };

  struct Region {
    void* base;
    std::size_t bytes;
    Origin origin;
  };

  struct State {
    /// Changes with each region that is added.
    std::uint64_t version;
    std::size_t capacity_bytes;
  };

  [[nodiscard]] State state() const noexcept;
  /// Nothing past the end.
  [[nodiscard]] std::optional<Region> at(std::size_t index) const noexcept;
  [[nodiscard]] bool overlaps(std::span<const std::byte> memory) const noexcept;

  /// False if the arena refuses it, or the version is no longer `expected_version`.
  bool add(Arena& arena, const Region& region, std::uint64_t growth_ns = 0,
           std::optional<std::uint64_t> expected_version = {}) noexcept;
  /// Nothing if no region starts there, or it holds a block.
  std::optional<Region> remove(Arena& arena, void* base) noexcept;

  /// Removes the empty regions that growth added, passes each to `give_back`, and returns their bytes.
  template <class GiveBack>
  std::size_t trim(Arena& arena, GiveBack give_back) noexcept {
    std::size_t bytes = 0;
    for (std::size_t index = 0; const std::optional<Region> region = at(index);) {
      const auto removed = region->origin == Origin::growth ? remove(arena, region->base) : std::nullopt;
      if (removed) {
        give_back(*removed);
        bytes += removed->bytes;
      } else {
        ++index;
      }
    }
    return bytes;
  }

 private:
  mutable Lock lock_;
  PageVector<Region> regions_;
  State state_{};
};

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright::detail
