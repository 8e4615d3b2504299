#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <optional>
#include <string_view>

#include "heapwright/detail/build.hpp"
#include "heapwright/detail/region_list.hpp"

namespace heapwright::detail {
inline namespace HEAPWRIGHT_BUILD {

/// The arenas of a per-thread heap, whose regions are spans of the heap's shared arena.
///
/// Each has a lock, which only a release from another thread contends for. So which thread uses which arena matters
/// for speed alone: a new thread inherits the arena of one that has ended, and past kMaxShards threads share.
class ThreadArenas {
 public:
  /// Null if there is no memory for it. The name must outlive it.
  static ThreadArenas* create(Arena& shared, std::string_view name, std::size_t span_bytes) noexcept;
  void destroy() noexcept;

  /// This thread's arena, or the shared one for a request that would take much of a span.
  Arena& arena_for(std::size_t size, std::size_t alignment) noexcept;
  /// Gives this thread's arena another span. False if the shared arena has no room for one.
  bool add_span() noexcept;
  [[nodiscard]] std::size_t span_bytes() const noexcept { return span_bytes_; }
  [[nodiscard]] bool has_span(const void* span) noexcept;

  /// Gives the empty spans of all threads back, and returns their bytes.
  std::size_t trim() noexcept;

  /// Null if no thread has used that one. `index` is below kMaxShards.
  [[nodiscard]] Arena* at(std::size_t index) noexcept;

  template <class Visit>
  void for_each(Visit visit) {
    for (std::size_t index = 0; index < kMaxShards; ++index) {
      if (Arena* arena = at(index)) visit(*arena);
    }
  }

 private:
  enum class Stage : std::uint8_t { unused, opening, open };

  struct alignas(128) Shard {
    explicit Shard(const ArenaSetup<Arena>& setup) noexcept : arena(setup) {}
    Arena arena;
    RegionList spans;
  };

  /// Left uninitialised, so that the pages of unused shards are never touched.
  union Place {
    Place() noexcept {}
    ~Place() {}
    Shard shard;
  };

  ThreadArenas(Arena& shared, std::string_view name, std::size_t span_bytes) noexcept
      : shared_(shared), name_(name), span_bytes_(span_bytes) {}

  Arena& open(std::size_t index) noexcept;

  Arena& shared_;
  std::string_view name_;
  std::size_t span_bytes_;
  std::array<std::atomic<Stage>, kMaxShards> stages_{};
  std::array<Place, kMaxShards> places_;
};

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright::detail
