#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "heapwright/detail/arena_types.hpp"
#include "heapwright/detail/inband_storage.hpp"
#include "heapwright/detail/lock.hpp"
#include "heapwright/detail/system_memory.hpp"
#include "heapwright/detail/tlsf.hpp"

namespace heapwright::detail {

/// The shipping arena. Its interface is TracedArena's, and is documented there; this one trusts its pointers.
class PlainArena {
 public:
  explicit PlainArena(const ArenaSetup<PlainArena>& setup) noexcept;
  PlainArena(const PlainArena&) = delete;
  PlainArena& operator=(const PlainArena&) = delete;
  ~PlainArena();

  HEAPWRIGHT_INLINE void* allocate(std::size_t size, std::size_t alignment) noexcept {
    return alignment <= kGranuleBytes ? allocate_ordinary(size) : allocate_any(size, alignment, false);
  }
  void* allocate_span(std::size_t size, std::size_t alignment) noexcept { return allocate_any(size, alignment, true); }
  void deallocate(void* block) noexcept;

  struct Reallocation {
    void* block;
    bool is_refused;
  };
  Reallocation reallocate(void* block, std::size_t size) noexcept;

  [[nodiscard]] std::size_t usable_size(const void* block) const noexcept;
  [[nodiscard]] std::size_t alignment_of(const void* block) const noexcept;
  [[nodiscard]] bool owns(const void* address) const noexcept;

  bool add_region(void* base, std::size_t bytes, std::uint64_t growth_ns) noexcept;
  bool remove_region(void* base) noexcept;
  void reset() noexcept;

  [[nodiscard]] ArenaStats stats() const noexcept;
  [[nodiscard]] std::size_t used_bytes() const noexcept { return used_bytes_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::size_t largest_request() const noexcept;
  void walk(BlockVisitor visitor, void* context) const;
  [[nodiscard]] bool verify() const noexcept;

  void note_shortage(const Shortage& /*shortage*/) noexcept {}
  [[nodiscard]] std::size_t block_overhead_bytes() const noexcept { return kHeaderBytes; }

 private:
  using Storage = InBandStorage;
  using Block = Storage::Block;

  struct Region {
    std::uintptr_t base;
    std::size_t bytes;
    UsableRange range;
  };

  /// The lock if there is one, and leave from Valgrind to touch headers.
  class Access {
   public:
    explicit Access(const PlainArena& arena, bool needs_lock = true) noexcept;
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access();

   private:
    Hold hold_;
    bool is_watched_;
  };

  /// Ordered so that the usual cases are found with one comparison each.
  enum class Path : std::uint8_t { unlocked, locked, watched };

  static std::size_t usable_bytes_of(std::uint64_t header) noexcept {
    return (header & Storage::kExtentMask) - kHeaderBytes - (header >> Storage::kSlackShift & 63);
  }

  void* allocate_ordinary(std::size_t size) noexcept;
  void* allocate_locked(std::size_t size) noexcept;
  void* allocate_any(std::size_t size, std::size_t alignment, bool is_span) noexcept;
  void deallocate_locked(Block block) noexcept;
  void deallocate_any(void* block) noexcept;
  [[nodiscard]] std::uint64_t header_of(const void* block) const noexcept;
  /// Null if the header is not that of a live block.
  [[nodiscard]] PlainArena* owner_of(std::uint64_t header) const noexcept;
  bool resize(void* block, std::size_t size) noexcept;

  // The caller has access.
  void* take(std::size_t size) noexcept;
  void give_back(Block block) noexcept;
  void stamp(Block block, std::size_t size, std::uint64_t facts) noexcept;
  void add_used(std::size_t bytes) noexcept;
  void open_region(const Region& region) noexcept;
  [[nodiscard]] bool is_inside(Block block) const noexcept;

  Path path_;
  bool is_locked_;
  mutable Lock lock_;
  /// The shard bits of this arena's blocks.
  std::uint64_t shard_bits_ = 0;
  std::atomic<std::size_t> used_bytes_{0};
  std::size_t peak_used_bytes_ = 0;
  std::uint64_t allocations_ = 0;
  std::uint64_t releases_ = 0;
  Tlsf<Storage> tlsf_;

  PageVector<Region> regions_;
  std::size_t capacity_bytes_ = 0;
  std::size_t usable_bytes_ = 0;

  /// The first arena of the heap, which lists them all by shard number. It is number 0.
  const PlainArena* first_ = this;
  mutable std::array<PlainArena*, kMaxShards + 1> shards_{};
  mutable std::size_t shard_count_ = 0;
};

}  // namespace heapwright::detail
