#include "tracer/guard/ledger.hpp"

#include "tracer/runtime/names.hpp"

namespace heapwright::tracer {
namespace {

constinit std::atomic<std::uint32_t> arenas_defined = 0;
constinit std::atomic<std::uint32_t> allocators_defined = 0;

/// Annotated blocks know no neighbours, and may overlap. One that starts at the address wins.
SlotId search_unordered(const Slab& slab, std::uintptr_t address) noexcept {
  SlotId around{};
  for (std::uint32_t id = 1; id < slab.end_id(); ++id) {
    const Slot& slot = slab[SlotId{id}];
    if (slot.state != SlotState::live) continue;
    if (slot.address == address) return SlotId{id};
    if (address - slab.start(SlotId{id}) < slot.extent) around = SlotId{id};
  }
  return around;
}

}  // namespace

format::Arena with_new_ids(format::Arena definition) noexcept {
  definition.id = format::ArenaId{arenas_defined.fetch_add(1) + 1};
  if (definition.allocator == format::AllocatorId{}) {
    definition.allocator = format::AllocatorId{allocators_defined.fetch_add(1) + 1};
  }
  return definition;
}

Ledger::Ledger(LedgerSeat seat, const format::Arena& arena, std::string_view allocator_name) noexcept
    : lock(seat.lock),
      is_checked(runtime.settings.mode == format::Mode::check),
      start_ticks(runtime.session->start_ticks),
      ring(*runtime.session, arena.id),
      latency(seat.latency),
      definition(arena),
      name(shortened_name(allocator_name)) {
  runtime.session->has_history = true;
  runtime.session->catalog.append(definition, name.view());
  ring.plain(format::EventKind::open, stamp());
}

SlotId Ledger::search(std::uintptr_t address) const noexcept {
  if (is_annotated()) return search_unordered(slab(), address);
  const Region* region = regions.containing(address);
  if (region == nullptr || address - region->start >= region->extent) return {};
  if (is_pool()) return SlotId(format::number(region->first) + (address - region->start) / definition.stride_bytes);
  SlotId id = region->first;
  while (slab()[id].after != SlotId{} && slab().start(slab()[id].after) <= address) id = slab()[id].after;
  return id;
}

std::uint8_t* Ledger::copy_of(const Slot& slot) const noexcept {
  const Region& chunk = *regions.containing(slot.address);
  return chunk.copies + (slot.address - chunk.start);
}

void Ledger::record_wait(std::uint64_t wait_ticks) noexcept {
  const std::uint32_t wait_ns = runtime.clock.latency_ns(wait_ticks);
  if (wait_ns == 0) return;
  count_latency(format::Operation::lock_wait, wait_ns);
  ring.wait(stamp(), wait_ns);
}

void Ledger::set_counter(format::Counter which, std::uint64_t value) noexcept {
  if (std::exchange(counter(which), value) != value) ring.plain(format::EventKind::counter, stamp(), 0, value, which);
}

void Ledger::write_region(format::EventKind kind, const Region& region, const ring::Stamp& stamp) noexcept {
  const bool holds_one_block = slab()[region.first].home != Home::tlsf;
  ring.block(kind, stamp,
             {region.start, region.bytes, static_cast<std::uint32_t>(region.extent - region.bytes), 0, 0,
              holds_one_block ? format::Form::span : format::Form::plain});
}

bool Ledger::enter_region(const Region& region, std::uint64_t growth_ns) noexcept {
  if (!regions.add(region)) return false;
  ring::Stamp grown = stamp();
  if (growth_ns != 0) {
    grown.operation = format::Operation::grow;
    grown.latency_ns = static_cast<std::uint32_t>(std::min<std::uint64_t>(growth_ns, UINT32_MAX));
    count_latency(grown.operation, grown.latency_ns);
  }
  write_region(format::EventKind::add_region, region, grown);
  return true;
}

void Ledger::strike_region(const Region* region) noexcept {
  ring.plain(format::EventKind::remove_region, stamp(), region->start);
  regions.remove(region);
}

}  // namespace heapwright::tracer
