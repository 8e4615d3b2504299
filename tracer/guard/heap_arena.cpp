#include "tracer/guard/heap_arena.hpp"

#include "tracer/guard/address_map.hpp"
#include "tracer/guard/faults.hpp"
#include "tracer/guard/inspection.hpp"
#include "tracer/guard/private_operators.hpp"
#include "tracer/guard/strays.hpp"

namespace heapwright::tracer {
namespace {

using format::EventKind;
using format::Operation;

/// A sealed block takes no memory, only one of a limited number of mappings.
std::size_t quarantine_cost(const Slot& slot) noexcept {
  return slot.has_guard_page() ? 1024 : std::size_t{slot.extent};
}

/// Enough for a budget's worth of small blocks, and as many tombstones.
std::size_t log_entries_for(std::size_t budget_bytes) noexcept {
  return std::clamp<std::size_t>(budget_bytes / 64, 2048, 1 << 24);
}

/// A block that has moved is the same object to the game, so it stays in the leak scope that it was in.
void* carry_over(const Slot& old, Slot& moved) noexcept {
  moved.born_epoch = old.born_epoch;
  moved.is_accounted_for = old.is_accounted_for;
  return moved.payload();
}

}  // namespace

std::size_t HeapArena::overhead_bytes() noexcept {
  return detail::kHeaderBytes + (runtime.settings.mode == format::Mode::check ? 2 * kCanaryBytes : 0);
}

HeapArena::HeapArena(LedgerSeat seat, const format::Arena& arena, std::string_view heap_name,
                     std::uint8_t route) noexcept
    : Ledger(seat, arena, heap_name), shards(lock), route_(route), overhead_bytes_(overhead_bytes()) {
  slab().lead_bytes = detail::kHeaderBytes + (is_checked ? kCanaryBytes : 0);
  if (route_ != 0) quarantine_share_bytes_ = SIZE_MAX;
  const std::size_t share = arena.limit != 0 ? arena.limit / 4 : SIZE_MAX;
  released.allocate(is_checked ? log_entries_for(std::min<std::size_t>(runtime.settings.quarantine_bytes, share)) : 0);
}

inline void HeapArena::add_used(const Slot& slot, std::size_t bytes) noexcept {
  if (slot.home != Home::tlsf) return;
  used_bytes_.store(used_bytes() + bytes, std::memory_order_relaxed);
  peak_used_bytes_ = std::max(peak_used_bytes_, used_bytes());
}

std::size_t HeapArena::usable_bytes(const Slot& slot) const noexcept {
  return is_checked ? slot.size() : slot.extent - lead_of(slot);
}

[[gnu::always_inline]] inline SlotId HeapArena::place(std::size_t extent, std::size_t alignment) noexcept {
  return alignment <= detail::kGranuleBytes ? tlsf.allocate(extent)
                                            : tlsf.allocate_aligned(extent, alignment, slab().lead_bytes);
}

// The quarantine never makes an allocation fail. For malloc, growing is part of the allocation and of its time.
SlotId HeapArena::place_when_full(std::size_t extent, std::size_t alignment, Timed& timed,
                                  const Visit& visit) noexcept {
  for (bool may_grow = route_ != 0;; may_grow = false) {
    if (!may_grow && released.held_blocks() == 0) return {};
    if (!may_grow) evict_oldest({visit.stack, format::Trigger::eviction});
    const std::uint64_t start = Clock::ticks();
    if (may_grow && !(grow(extent + alignment) && slab().reserve(2))) continue;
    const SlotId id = place(extent, alignment);
    timed.end_ticks = Clock::ticks();
    timed.work_ticks = timed.end_ticks - start;
    if (id != SlotId{}) return id;
  }
}

void HeapArena::report_forbidden(const Slot& slot, const Visit& visit) noexcept {
  if (slot.form == format::Form::span) return;
  faults::report(faults::about(slot, format::FaultKind::forbidden_allocation), *this, visit);
}

[[gnu::always_inline]] inline void HeapArena::lend(SlotId id, Home home, const Request& request, const Timed& timed,
                                                   const Visit& visit) noexcept {
  Slot& slot = slab()[id];
  const auto alignment_log2 =
      static_cast<unsigned>(std::countr_zero(std::max(request.alignment, detail::kGranuleBytes)));
  // Every flag is set, so that they take one write and no read.
  slot.state = SlotState::live;
  slot.home = home;
  slot.form = request.form;
  slot.alignment_log2 = alignment_log2 & 63;
  slot.was_damaged = slot.is_accounted_for = false;
  slot.outlives_scopes = request.outlives_scopes;
  slot.slack = slot.extent - request.size;
  enter(slot, EventKind::allocate, stamp(timed, visit.stack));
  add_used(slot, slot.extent);
  write_guards(*this, id, slot);
  if (this_thread.no_allocation_scopes != 0) [[unlikely]] {
    report_forbidden(slot, visit);
  }
}

[[gnu::always_inline]] inline SlotId HeapArena::allocate_locked(const Request& request, Operation operation,
                                                                std::uint64_t wait_ticks, const Visit& visit) noexcept {
  const std::size_t extent = detail::extent_for(request.size, overhead_bytes_);
  if (extent == 0 || !slab().reserve(3)) [[unlikely]] {
    return {};
  }
  if (holds_oversized_) [[unlikely]] {
    empty_quarantine({visit.stack, format::Trigger::eviction});
  }
  Timed timed{operation};
  SlotId id{};
  Home home = Home::tlsf;
  if (request.size >= kLargeBytes || request.alignment >= kLargeBytes ||
      runtime.settings.guard_one_in.load(std::memory_order_relaxed) != 0) [[unlikely]] {
    if (home = choose_home(request); home != Home::tlsf) {
      id = map_block(request, home, timed);
      if (id == SlotId{} && route_ != 0 && request.size >= kLargeBytes) return {};
    }
  }
  if (id == SlotId{}) [[likely]] {
    home = Home::tlsf;
    const std::uint64_t start = Clock::ticks();
    id = place(extent, request.alignment);
    timed.end_ticks = Clock::ticks();
    timed.work_ticks = timed.end_ticks - start;
    if (id == SlotId{}) [[unlikely]] {
      id = place_when_full(extent, request.alignment, timed, visit);
      if (id == SlotId{}) return {};
    }
  }
  note_wait(wait_ticks);
  lend(id, home, request, timed, visit);
  return id;
}

void* HeapArena::allocate(const Request& request, format::StackId stack) noexcept {
  const Locked locked(lock);
  const SlotId id =
      allocate_locked(request, Operation::allocate, locked.wait_ticks(), {stack, format::Trigger::allocate});
  return id == SlotId{} ? nullptr : slab()[id].payload();
}

// The header is only a hint: the slot that it names must name this address in turn.
[[gnu::always_inline]] inline SlotId HeapArena::find_live(std::uintptr_t address) const noexcept {
  const auto is_it = [&](SlotId id) { return slab()[id].address == address && slab()[id].state == SlotState::live; };
  const std::uintptr_t header = address - slab().lead_bytes;
  bool can_read = false;
  if (route_ != 0) {
    can_read = malloc_addresses.at(header) == route_;
  } else if (const Region* region = regions.containing(address)) {
    can_read = header - region->start < region->extent && slab()[region->first].home == Home::tlsf;
  }
  if (can_read && address % detail::kGranuleBytes == 0) [[likely]] {
    const SlotId id = slot_in_header(reinterpret_cast<const std::uint8_t*>(header));
    if (format::number(id) < slab().end_id() && is_it(id)) [[likely]] {
      return id;
    }
  }
  const SlotId id = search(address);
  return id != SlotId{} && is_it(id) ? id : SlotId{};
}

// For a type with a destructor, new[] returns a pointer past the count that it keeps at the block's start.
SlotId HeapArena::find_counted_array(std::uintptr_t address) const noexcept {
  const SlotId id = search(address);
  if (id == SlotId{} || slab()[id].state != SlotState::live || slab()[id].form != format::Form::new_array) return {};
  const std::size_t offset = address - slab()[id].address;
  if (offset > slab()[id].size() || (offset != 8 && offset != std::size_t{1} << slab()[id].alignment_log2)) return {};
  const std::uint64_t count = load_word(slab()[id].payload() + offset - 8);
  return count != 0 && count <= slab()[id].size() && (slab()[id].size() - offset) % count == 0 ? id : SlotId{};
}

[[gnu::always_inline]] inline void HeapArena::check_return(SlotId id, Return how, const Visit& visit) noexcept {
  inspect(*this, id, visit);
  const Slot& slot = slab()[id];
  const bool is_size_wrong = how.size != Return::kNoSize && how.size != slot.size();
  if ((slot.form == how.form && !is_size_wrong) || slot.form == format::Form::span || !is_checked || !how.is_form_known)
      [[likely]] {
    return;
  }
  if (may_be_private_operator(slot.form, slot.stack, how.form)) return;
  format::Fault fault = faults::about(slot, format::FaultKind::mismatched_release);
  fault.released_as = how.form;
  fault.released_size = slot.form == how.form ? how.size : 0;
  faults::report(fault, *this, visit);
}

[[gnu::always_inline]] inline void HeapArena::free_extent(SlotId id, Timed& timed) noexcept {
  const bool is_in_tlsf = slab()[id].home == Home::tlsf;
  const std::uint64_t start = Clock::ticks();
  if (is_in_tlsf) [[likely]] {
    id = tlsf.release(id);
  } else {
    unmap_block(id);
  }
  timed.end_ticks = Clock::ticks();
  timed.work_ticks = timed.end_ticks - start;
  if (route_ != 0 && is_in_tlsf && slab()[id].before == SlotId{} && slab()[id].after == SlotId{}) [[unlikely]] {
    keep_or_unmap_empty_region(id);
  }
}

[[gnu::always_inline]] inline void HeapArena::release_locked(SlotId id, Operation operation,
                                                             const Visit& visit) noexcept {
  Slot& slot = slab()[id];
  const Released entry{slot.address, slot.size(), id, slot.stack, visit.stack, ring::Label{slot.label}.tag()};
  // Blocks often go in the order in which they lie.
  slab().prefetch(slot.before);
  slab().prefetch(slot.after);
  strike(slot);
  add_used(slot, 0 - std::size_t{slot.extent});

  const std::size_t allowance = runtime.settings.quarantine_bytes.load(std::memory_order_relaxed);
  const std::size_t cost = quarantine_cost(slot);
  if (!is_checked || cost > allowance / 2 || slot.form == format::Form::span || !released.can_hold()) {
    Timed timed{operation};
    free_extent(id, timed);
    released.bury(entry);
    ring.release(EventKind::release, stamp(timed, visit.stack), entry.address);
    if (emptied_region_ != 0) settle_regions();
    return;
  }

  slot.state = SlotState::quarantined;
  slot.release_stack = visit.stack;
  slot.intact_frame = static_cast<std::uint32_t>(runtime.frame());
  if (slot.has_guard_page()) [[unlikely]] {
    seal_mapping(slot);
  } else {
    std::memset(slot.payload(), kPoison, entry.size);
  }
  released.admit(entry, cost);
  ring.release(EventKind::hold, stamp(Timed::never(), visit.stack), entry.address);
  const std::size_t budget = std::min(allowance, quarantine_share_bytes_);
  holds_oversized_ |= cost > budget / 2 && !slot.has_guard_page();
  while (released.is_over(budget) && released.held_blocks() > 1) evict_oldest({visit.stack, format::Trigger::eviction});
}

// By the time a block leaves quarantine, it and its neighbours' slots have left the cache. Unless it is inlined,
// g++ takes a function that only prefetches for one with no effect, and drops the call.
[[gnu::always_inline]] inline void HeapArena::prefetch_evictions() const noexcept {
  constexpr std::size_t kAhead = 8;
  if (released.held_blocks() <= kAhead) return;
  const Released& later = released.held(kAhead);
  slab().prefetch(later.slot);
  const char* start = reinterpret_cast<const char*>(later.address) - slab().lead_bytes;
  // A fixed number of lines, since the end of a loop would be mispredicted.
  const std::size_t last = later.size + overhead_bytes_;
#pragma GCC unroll 7
  for (std::size_t offset = 0; offset < 448; offset += 64) __builtin_prefetch(start + std::min(offset, last));
  __builtin_prefetch(start + last);
  __builtin_prefetch(&released.held(2 * kAhead));
  const SlotId sooner = released.held(kAhead / 2).slot;
  __builtin_prefetch(&slab()[slab().free_before(sooner)].before);
  __builtin_prefetch(&slab()[slab()[sooner].after].before);
}

void HeapArena::evict_oldest(const Visit& visit) noexcept {
  prefetch_evictions();
  const SlotId id = released.held(0).slot;
  const Slot& slot = slab()[id];
  const std::uintptr_t address = slot.address;
  const format::StackId release_stack = slot.release_stack;
  if (is_guarded(slot) && !has_lost_memory) inspect(*this, id, visit);
  released.drop_oldest(quarantine_cost(slot));

  Timed timed{Operation::release};
  free_extent(id, timed);
  ring::Stamp evicted = stamp(timed, {});
  if (evicted.latency_ns >= 1000) evicted.stack = release_stack;
  if (named_evictions == 0) [[likely]] {
    ring.evict_oldest(evicted);
  } else {
    --named_evictions;
    ring.release(EventKind::evict, evicted, address);
  }
  if (emptied_region_ != 0) settle_regions();
}

void HeapArena::empty_quarantine(const Visit& visit) noexcept {
  while (released.held_blocks() != 0) evict_oldest(visit);
  holds_oversized_ = false;
}

void HeapArena::release(std::uintptr_t address, Return how, format::StackId stack) noexcept {
  const Visit visit{stack, format::Trigger::release};
  for (HeapArena* arena = this; arena != nullptr;
       arena = static_cast<HeapArena*>(explain_stray(*this, address, visit))) {
    const Locked locked(arena->lock);
    SlotId id = arena->find_live(address);
    if (id == SlotId{}) [[unlikely]] {
      if (how.form != format::Form::new_array) id = arena->find_counted_array(address);
      if (id == SlotId{}) continue;
    }
    arena->check_return(id, how, visit);
    arena->note_wait(locked.wait_ticks());
    return arena->release_locked(id, Operation::release, visit);
  }
}

bool HeapArena::resize_in_place(SlotId id, std::size_t size, const Visit& visit) noexcept {
  const std::size_t extent = detail::extent_for(size, overhead_bytes_);
  if (extent == 0 || (route_ != 0 && size >= kLargeBytes) || !slab().reserve(1)) return false;
  const Slot before = slab()[id];
  const std::uint64_t start = Clock::ticks();
  if (!tlsf.resize(id, extent)) return false;
  const std::uint64_t end = Clock::ticks();

  Slot& slot = slab()[id];
  strike(before, /*is_release=*/false);
  slot.slack = slot.extent - size;
  counter(format::Counter::allocated_bytes) += size - std::min<std::size_t>(size, before.size());
  add_used(slot, std::size_t{slot.extent} - before.extent);
  enter(slot, EventKind::resize, stamp({Operation::reallocate, end, end - start}, visit.stack));
  write_guards(*this, id, slot);
  if (this_thread.no_allocation_scopes != 0) report_forbidden(slot, visit);
  return true;
}

void* HeapArena::reallocate_locked(SlotId id, std::size_t size, std::uint64_t wait_ticks, const Visit& visit) noexcept {
  const Slot old = slab()[id];
  if (old.home == Home::tlsf && resize_in_place(id, size, visit)) return old.payload();
  const Request request{size, std::size_t{1} << old.alignment_log2, format::Form::plain, old.outlives_scopes};
  if (old.home == Home::mapping && size >= kLargeBytes && request.alignment <= os::page_bytes()) {
    const std::uint64_t start = Clock::ticks();
    const SlotId remapped = remap_block(id, size, visit);
    const std::uint64_t end = Clock::ticks();
    if (remapped == SlotId{}) return nullptr;
    lend(remapped, Home::mapping, request, {Operation::reallocate, end, end - start}, visit);
    return carry_over(old, slab()[remapped]);
  }

  const SlotId moved = allocate_locked(request, Operation::reallocate, wait_ticks, visit);
  // Making room may have freed the block after this one.
  if (moved == SlotId{}) return old.home == Home::tlsf && resize_in_place(id, size, visit) ? old.payload() : nullptr;
  void* const payload = carry_over(old, slab()[moved]);
  std::memcpy(payload, old.payload(), std::min(size, usable_bytes(old)));
  release_locked(id, Operation::none, visit);
  return payload;
}

HeapArena::Reallocation HeapArena::reallocate(std::uintptr_t address, std::size_t size,
                                              format::StackId stack) noexcept {
  const Visit visit{stack, format::Trigger::reallocate};
  for (HeapArena* arena = this; arena != nullptr;
       arena = static_cast<HeapArena*>(explain_stray(*this, address, visit))) {
    const Locked locked(arena->lock);
    const SlotId id = arena->find_live(address);
    if (id == SlotId{}) continue;
    arena->check_return(id, {}, visit);
    return {arena->reallocate_locked(id, size, locked.wait_ticks(), visit), false};
  }
  return {nullptr, true};
}

std::optional<HeapArena::Shape> HeapArena::shape_of(std::uintptr_t address) noexcept {
  std::optional<Locked> locked;
  if (!lock.is_held_by_this_thread()) locked.emplace(lock);
  const SlotId id = find_live(address);
  if (id == SlotId{}) return std::nullopt;
  return Shape{usable_bytes(slab()[id]), std::size_t{1} << slab()[id].alignment_log2};
}

}  // namespace heapwright::tracer
