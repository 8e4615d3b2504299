#include "tracer/guard/heap_arena.hpp"
#include "tracer/guard/leaks.hpp"
#include "tracer/guard/registry.hpp"
#include "tracer/guard/sweep.hpp"

// What concerns a heap's arena as a whole: its regions, its totals, and its end.
namespace heapwright::tracer {

void disown_children(format::AllocatorId parent) noexcept {
  MappedArray<format::AllocatorId> disowned;
  if (!disowned.push_back(parent)) return;
  for (std::size_t next = 0; next < disowned.size(); ++next) {
    registry::for_each([&, ancestor = disowned[next]](Ledger& ledger) {
      if (ledger.definition.parent != ancestor || ledger.definition.allocator == ancestor || ledger.regions.empty())
        return;
      if (!std::exchange(ledger.has_lost_memory, true))
        static_cast<void>(disowned.push_back(ledger.definition.allocator));
    });
  }
}

bool HeapArena::add_region_locked(std::uintptr_t base, std::size_t bytes, std::uint64_t growth_ns) noexcept {
  const auto usable = detail::UsableRange::of(base, bytes);
  if (usable.extent == 0 || !slab().reserve(1)) return false;
  const SlotId id = slab().take();
  slab()[id] = {.address = usable.start + slab().lead_bytes, .extent = usable.extent};
  if (!enter_region({base, bytes, usable.start, usable.extent, id}, growth_ns)) {
    slab().give_back(id);
    return false;
  }
  tlsf.insert(id);
  capacity_bytes_ += bytes;
  usable_capacity_bytes_ += usable.extent;
  if (route_ == 0) quarantine_share_bytes_ = capacity_bytes_ / 4;
  return true;
}

bool HeapArena::add_region(void* base, std::size_t bytes, std::uint64_t growth_ns) noexcept {
  const Locked locked(lock);
  return add_region_locked(reinterpret_cast<std::uintptr_t>(base), bytes, growth_ns);
}

void HeapArena::remove_empty_region(const Region* region) noexcept {
  tlsf.remove(region->first);
  slab().give_back(region->first);
  capacity_bytes_ -= region->bytes;
  usable_capacity_bytes_ -= region->extent;
  if (route_ == 0) quarantine_share_bytes_ = capacity_bytes_ / 4;
  strike_region(region);
}

bool HeapArena::remove_region(void* base, format::StackId stack) noexcept {
  const Locked locked(lock);
  const auto address = reinterpret_cast<std::uintptr_t>(base);
  const Region* region = regions.containing(address);
  if (region == nullptr || region->base != address || slab()[region->first].home != Home::tlsf) return false;
  const SlotId first = region->first;
  for (SlotId id = first; id != SlotId{}; id = slab()[id].after) {
    if (slab()[id].state == SlotState::live) return false;
  }
  while (slab()[first].state != SlotState::free || slab()[first].after != SlotId{}) {
    evict_oldest({stack, format::Trigger::eviction});
  }
  remove_empty_region(regions.containing(address));
  return true;
}

void HeapArena::reset(format::StackId stack) noexcept {
  const Locked locked(lock);
  const Visit visit{stack, format::Trigger::release};
  if (is_checked) sweep_arena(*this, visit);
  empty_quarantine(visit);
  ring.plain(format::EventKind::reset, stamp());
  counter(format::Counter::releases) += live_blocks;
  live_blocks = live_bytes = live_slots = live_checksum = 0;
  used_bytes_ = 0;

  for (const Region* region = regions.end(); region != regions.begin();) {
    if (slab()[(--region)->first].home == Home::tlsf) continue;
    unmap_block(region->first);
    settle_regions();
  }
  tlsf.clear();
  slab().clear();
  std::ranges::sort(regions, {}, &Region::serial);
  for (Region& region : regions) {
    region.first = slab().take();
    slab()[region.first] = {.address = region.start + slab().lead_bytes, .extent = region.extent};
    tlsf.insert(region.first);
  }
  std::ranges::sort(regions, {}, &Region::base);
}

void HeapArena::finish(const Visit& visit) noexcept {
  has_lost_memory = !is_readable(*this);
  sweep_arena(*this, visit);
  empty_quarantine(visit);
  leaks::report_unreleased(*this);
}

detail::ArenaStats HeapArena::stats() noexcept {
  const Locked locked(lock);
  return {.capacity_bytes = capacity_bytes_,
          .used_bytes = used_bytes(),
          .peak_used_bytes = peak_used_bytes_,
          .free_bytes = usable_capacity_bytes_ - used_bytes(),
          .live_blocks = live_blocks,
          .allocations = counter(format::Counter::allocations),
          .releases = counter(format::Counter::releases)};
}

std::size_t HeapArena::largest_request(format::StackId stack) noexcept {
  const Locked locked(lock);
  empty_quarantine({stack, format::Trigger::eviction});
  return std::max(tlsf.largest_extent(), overhead_bytes_) - overhead_bytes_;
}

void HeapArena::walk(detail::BlockVisitor visitor, void* context) noexcept {
  using detail::BlockState;
  const Locked locked(lock);
  for (const Region& region : regions) {
    for (SlotId id = region.first; id != SlotId{}; id = slab()[id].after) {
      const Slot& slot = slab()[id];
      const BlockState state = slot.state == SlotState::free          ? BlockState::free
                               : slot.state == SlotState::quarantined ? BlockState::quarantined
                               : slot.form == format::Form::span      ? BlockState::span
                                                                      : BlockState::used;
      const std::size_t usable = state == BlockState::free
                                     ? std::max<std::size_t>(slot.extent, overhead_bytes_) - overhead_bytes_
                                     : usable_bytes(slot);
      visitor(context, {slot.payload(), usable, slot.extent, state});
    }
  }
}

bool HeapArena::is_structure_sound() const noexcept {
  std::size_t used = 0;
  for (const Region& region : regions) {
    std::uintptr_t next_start = region.start;
    SlotId before{};
    for (SlotId id = region.first; id != SlotId{}; before = std::exchange(id, slab()[id].after)) {
      const Slot& slot = slab()[id];
      const bool touches_free = slot.state == SlotState::free && slab()[before].state == SlotState::free;
      if (slot.address - lead_of(slot) != next_start || slot.before != before || touches_free) return false;
      next_start += slot.extent;
      if (slot.state == SlotState::live && slot.home == Home::tlsf) used += slot.extent;
    }
    if (next_start != region.start + region.extent) return false;
  }
  return used == used_bytes();
}

bool HeapArena::verify(format::StackId stack) noexcept {
  const Locked locked(lock);
  return sweep_arena(*this, {stack, format::Trigger::sweep}) && is_structure_sound();
}

}  // namespace heapwright::tracer
