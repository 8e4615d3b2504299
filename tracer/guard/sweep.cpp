#include "tracer/guard/sweep.hpp"

#include "tracer/guard/inspection.hpp"
#include "tracer/guard/registry.hpp"

namespace heapwright::tracer {
namespace {

/// The most slots that a slice checks in one hold of a lock, so that an audio thread never waits long.
constexpr std::size_t kSlotsPerHold = 64;
/// Poison counts against a slice's budget as one block for each of these.
constexpr std::size_t kPoisonBytesPerBlock = 512;

constinit std::atomic<bool> is_slicing = false;
constinit std::size_t slice_cell = 0;
constinit std::uint32_t slice_slot = 0;

bool sweep_slot(Ledger& ledger, SlotId id, const Visit& visit) noexcept {
  Slot& slot = ledger.slab()[id];
  if (!is_guarded(slot)) return true;
  const bool is_intact = inspect(ledger, id, visit);
  slot.intact_frame = static_cast<std::uint32_t>(runtime.frame());
  return is_intact && !(slot.state == SlotState::live && slot.was_damaged);
}

/// Returns what it cost, and whether the arena's last slot has been reached.
std::pair<std::size_t, bool> sweep_one_hold(Ledger& ledger, const Visit& visit, std::size_t budget) noexcept {
  std::size_t cost = 0;
  for (; slice_slot < ledger.slab().end_id() && cost < std::min(budget, kSlotsPerHold); ++slice_slot) {
    const Slot& slot = ledger.slab()[SlotId{slice_slot}];
    cost += 1 + (slot.state > SlotState::live ? slot.size() / kPoisonBytesPerBlock : 0);
    sweep_slot(ledger, SlotId{slice_slot}, visit);
  }
  return {cost, slice_slot >= ledger.slab().end_id()};
}

}  // namespace

bool is_readable(const Ledger& ledger) noexcept {
  if (ledger.definition.kind == format::AllocatorKind::malloc) return true;
  return !ledger.has_lost_memory && std::ranges::all_of(ledger.regions, [&](const Region& region) {
    return ledger.is_pool() || ledger.slab()[region.first].home != Home::tlsf ||
           os::is_mapped(reinterpret_cast<const void*>(region.base), region.bytes);
  });
}

bool sweep_arena(Ledger& ledger, const Visit& visit) noexcept {
  if (!is_readable(ledger)) return true;
  bool is_intact = true;
  for (std::uint32_t id = 1; id < ledger.slab().end_id(); ++id) is_intact &= sweep_slot(ledger, SlotId{id}, visit);
  return is_intact;
}

SweepResult sweep_all(const Visit& visit, std::uint64_t patience_ns) noexcept {
  bool is_intact = true;
  const bool has_seen_all =
      registry::for_each([&](Ledger& ledger) { is_intact &= sweep_arena(ledger, visit); }, patience_ns);
  return {is_intact, has_seen_all};
}

void sweep_slice(const Visit& visit, std::size_t blocks) noexcept {
  if (is_slicing.exchange(true, std::memory_order_acquire)) return;
  bool is_known_readable = false;
  for (std::size_t cells_done = 0; blocks != 0 && cells_done < registry::cell_count();) {
    registry::Cell& cell = registry::cell(slice_cell);
    // A busy arena keeps its turn for the next frame.
    if (!cell.lock.try_lock_for(0)) break;
    const bool can_read =
        cell.ledger != nullptr && !cell.ledger->has_lost_memory && (is_known_readable || is_readable(*cell.ledger));
    const auto [cost, is_done] =
        can_read ? sweep_one_hold(*cell.ledger, visit, blocks) : std::pair<std::size_t, bool>(0, true);
    is_known_readable = !is_done;
    cell.lock.unlock();
    blocks -= std::min(blocks, cost);
    if (!is_done) continue;
    slice_cell = (slice_cell + 1) % registry::cell_count();
    slice_slot = 0;
    ++cells_done;
  }
  is_slicing.store(false, std::memory_order_release);
}

}  // namespace heapwright::tracer
