#pragma once

#include <optional>

#include "heapwright/detail/arena_types.hpp"
#include "tracer/guard/ledger.hpp"
#include "tracer/guard/shard_routes.hpp"

namespace heapwright::tracer {

struct Request {
  std::size_t size;
  /// A power of two.
  std::size_t alignment = detail::kGranuleBytes;
  format::Form form = format::Form::plain;
  bool outlives_scopes = false;
};

/// How the game gave a block back.
struct Return {
  static constexpr std::size_t kNoSize = SIZE_MAX;

  // In this order it fits two registers.
  /// What a sized delete said.
  std::size_t size = kNoSize;
  format::Form form = format::Form::plain;
  bool is_form_known = true;
};

/// The instrumented heap: TLSF over the slab, with guards and a quarantine. Public members take the lock.
class HeapArena : public Ledger {
 public:
  /// From this size on, a block of `malloc` has a mapping of its own, which goes back to the system with it.
  static constexpr std::size_t kLargeBytes = 1 << 20;
  /// Set in the address map on the first page of such a block, beside the arena's route.
  static constexpr std::uint8_t kOwnMappingRoute = 0x80;

  /// An arena of `malloc` has a `route` other than 0, maps its own regions, and enters them in the address map.
  HeapArena(LedgerSeat seat, const format::Arena& arena, std::string_view heap_name, std::uint8_t route) noexcept;

  /// What a block takes beyond its size, before rounding, in the current mode.
  static std::size_t overhead_bytes() noexcept;

  void* allocate(const Request& request, format::StackId stack) noexcept;
  /// Takes any pointer but null, and reports what is wrong with it.
  void release(std::uintptr_t address, Return how, format::StackId stack) noexcept;
  struct Reallocation {
    void* block;
    bool is_refused;
  };
  Reallocation reallocate(std::uintptr_t address, std::size_t size, format::StackId stack) noexcept;

  struct Shape {
    std::size_t usable_bytes = 0;
    std::size_t alignment = detail::kGranuleBytes;
  };
  /// Of a live block of this arena. It may be called by a signal handler that interrupted the arena.
  std::optional<Shape> shape_of(std::uintptr_t address) noexcept;

  bool add_region(void* base, std::size_t bytes, std::uint64_t growth_ns) noexcept;
  bool remove_region(void* base, format::StackId stack) noexcept;
  void reset(format::StackId stack) noexcept;

  detail::ArenaStats stats() noexcept;
  [[nodiscard]] std::size_t used_bytes() const noexcept { return used_bytes_.load(std::memory_order_relaxed); }
  std::size_t largest_request(format::StackId stack) noexcept;
  void walk(detail::BlockVisitor visitor, void* context) noexcept;
  bool verify(format::StackId stack) noexcept;

  // The caller holds the lock.
  void empty_quarantine(const Visit& visit) noexcept;
  /// Before the arena is destroyed.
  void finish(const Visit& visit) noexcept;

  [[nodiscard]] std::uint8_t route() const noexcept { return route_; }

  /// In the first arena of a per-thread heap: where its other arenas are. In those: the first.
  ShardRoutes shards;
  HeapArena* first_of_heap = nullptr;

 private:
  // heap_arena.cpp: allocating and releasing.
  SlotId allocate_locked(const Request& request, format::Operation operation, std::uint64_t wait_ticks,
                         const Visit& visit) noexcept;
  SlotId place(std::size_t extent, std::size_t alignment) noexcept;
  SlotId place_when_full(std::size_t extent, std::size_t alignment, Timed& timed, const Visit& visit) noexcept;
  void lend(SlotId id, Home home, const Request& request, const Timed& timed, const Visit& visit) noexcept;
  [[nodiscard]] SlotId find_live(std::uintptr_t address) const noexcept;
  [[nodiscard]] SlotId find_counted_array(std::uintptr_t address) const noexcept;
  void check_return(SlotId id, Return how, const Visit& visit) noexcept;
  void release_locked(SlotId id, format::Operation operation, const Visit& visit) noexcept;
  void prefetch_evictions() const noexcept;
  void evict_oldest(const Visit& visit) noexcept;
  void free_extent(SlotId id, Timed& timed) noexcept;
  void* reallocate_locked(SlotId id, std::size_t size, std::uint64_t wait_ticks, const Visit& visit) noexcept;
  bool resize_in_place(SlotId id, std::size_t size, const Visit& visit) noexcept;
  void report_forbidden(const Slot& slot, const Visit& visit) noexcept;
  [[nodiscard]] std::size_t usable_bytes(const Slot& slot) const noexcept;
  void add_used(const Slot& slot, std::size_t bytes) noexcept;

  // heap_mappings.cpp: memory that the arena gets from the system itself.
  [[nodiscard]] Home choose_home(const Request& request) noexcept;
  SlotId map_block(const Request& request, Home home, Timed& timed) noexcept;
  SlotId enter_mapping(const Region& region, std::uintptr_t address, Home home) noexcept;
  SlotId remap_block(SlotId id, std::size_t size, const Visit& visit) noexcept;
  void seal_mapping(const Slot& slot) noexcept;
  void unmap_block(SlotId id) noexcept;
  bool grow(std::size_t extent) noexcept;
  void keep_or_unmap_empty_region(SlotId id) noexcept;
  void settle_regions() noexcept;

  // heap_regions.cpp: the heap as a whole.
  bool add_region_locked(std::uintptr_t base, std::size_t bytes, std::uint64_t growth_ns) noexcept;
  void remove_empty_region(const Region* region) noexcept;
  [[nodiscard]] bool is_structure_sound() const noexcept;

  const std::uint8_t route_;
  const std::size_t overhead_bytes_;
  std::size_t capacity_bytes_ = 0;
  std::size_t usable_capacity_bytes_ = 0;
  /// Extents of the live blocks in regions that the heap was given.
  std::atomic<std::size_t> used_bytes_ = 0;
  std::size_t peak_used_bytes_ = 0;
  /// The most that the heap's size allows for the quarantine.
  std::size_t quarantine_share_bytes_ = 0;
  /// A block that is a large part of the heap is held only until the next allocation, which must not go around it.
  bool holds_oversized_ = false;
  std::uint32_t matches_until_guard_ = 0;
  /// An empty region that `malloc` keeps, so that a loop at the edge of one does not map and unmap it each time.
  std::uintptr_t spare_region_ = 0;
  /// A region that the last release emptied. It leaves the stream after that release's event.
  std::uintptr_t emptied_region_ = 0;
};

/// Keeps the tracer from reading the heaps and pools that were carved from this heap, whose memory is going.
void disown_children(format::AllocatorId parent) noexcept;

}  // namespace heapwright::tracer
