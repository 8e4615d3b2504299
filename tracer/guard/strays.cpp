#include "tracer/guard/strays.hpp"

#include "tracer/guard/faults.hpp"
#include "tracer/guard/registry.hpp"

namespace heapwright::tracer {
namespace {

using format::FaultKind;

/// What an arena can say of a pointer, from the weakest explanation to the strongest.
enum class Sighting : std::uint8_t {
  none,
  in_its_memory,
  /// Far inside a live block. A tombstone explains that better: the block may just have been laid over the old one.
  deep_inside_block,
  tombstone,
  just_inside_block,
  released_block,
  live_block,
};
constexpr std::int64_t kJustInsideBytes = 64;

struct Explanation {
  Sighting sighting = Sighting::none;
  Ledger* arena = nullptr;
  format::AllocatorId allocator{};
  format::Fault fault{};
};

format::Fault about_tombstone(const Released& released) noexcept {
  return {.address = released.address,
          .size = released.size,
          .intact_frame = format::kNoFrame,
          .tag = released.tag,
          .allocated = released.allocated,
          .released = released.released};
}

Explanation look_in(Ledger& ledger, std::uintptr_t address, bool is_own) noexcept {
  Explanation result{
      Sighting::none, &ledger, ledger.definition.allocator, {.address = address, .intact_frame = format::kNoFrame}};
  if (ledger.is_annotated() && ledger.regions.containing(address) != nullptr) result.sighting = Sighting::in_its_memory;
  if (const SlotId id = ledger.search(address); id != SlotId{}) {
    const Slot& slot = ledger.slab()[id];
    const auto offset = static_cast<std::int64_t>(address - slot.address);
    result.sighting = Sighting::in_its_memory;
    if (offset == 0 && slot.is_released()) result.sighting = Sighting::released_block;
    if (slot.is_allocation()) {
      result.sighting = offset == 0                                ? Sighting::live_block
                        : offset > 0 && offset <= kJustInsideBytes ? Sighting::just_inside_block
                                                                   : Sighting::deep_inside_block;
    }
    // A span goes back to the heap that lent it, through whichever of its arenas.
    if (offset == 0 && slot.state == SlotState::live && is_own) result.sighting = Sighting::live_block;
    if (result.sighting != Sighting::in_its_memory) {
      result.fault = faults::about(slot, {});
      result.fault.offset = offset;
    }
  }
  if (result.sighting < Sighting::tombstone && (is_own || result.sighting != Sighting::none)) {
    if (const auto* old = ledger.released.find([=](const Released& entry) { return entry.address == address; })) {
      result.sighting = Sighting::tombstone;
      result.fault = about_tombstone(*old);
    }
  }
  return result;
}

/// How long a signal handler waits for a lock.
constexpr std::uint64_t kPatienceNs = 1'000'000'000;

const Slot* guarded_slot_at(const Ledger& ledger, std::uintptr_t address) noexcept {
  const Region* region = ledger.regions.containing(address);
  return region != nullptr && ledger.slab()[region->first].has_guard_page() ? &ledger.slab()[region->first] : nullptr;
}

}  // namespace

Ledger* explain_stray(const Ledger& releaser, std::uintptr_t address, const Visit& visit) noexcept {
  const format::AllocatorId own = releaser.definition.allocator;
  Explanation best{.fault = {.address = address, .intact_frame = format::kNoFrame}};
  // An annotated allocator's memory is often a block of another, which then sees the same address and knows less.
  bool is_settled = false;
  registry::for_each([&](Ledger& ledger) {
    if (is_settled) return;
    const bool is_own = ledger.definition.allocator == own;
    const Explanation found = look_in(ledger, address, is_own);
    is_settled = is_own && ledger.is_annotated() && found.sighting != Sighting::none;
    const bool wins_tie = is_own || (ledger.is_annotated() && best.allocator != own);
    if (is_settled || found.sighting > best.sighting || (found.sighting == best.sighting && wins_tie)) best = found;
  });

  const bool is_own = best.allocator == own;
  if (best.sighting == Sighting::live_block && is_own) return best.arena;
  const bool names_a_block = best.sighting >= Sighting::released_block || best.sighting == Sighting::tombstone;
  best.fault.kind = !names_a_block ? FaultKind::invalid_release
                    : is_own       ? FaultKind::double_release
                                   : FaultKind::wrong_allocator;
  if (!is_own && best.sighting != Sighting::none) best.fault.owner = best.allocator;
  faults::report(best.fault, releaser, visit);
  return nullptr;
}

bool is_behind_guard(std::uintptr_t address) noexcept {
  bool is_found = false;
  registry::for_each([&](const Ledger& ledger) { is_found |= guarded_slot_at(ledger, address) != nullptr; },
                     kPatienceNs);
  return is_found;
}

void explain_bad_access(std::uintptr_t address, bool is_unmapped, const Visit& visit) noexcept {
  bool is_explained = false;
  const auto report = [&](const Ledger& ledger, format::Fault fault, FaultKind kind) {
    fault.kind = kind;
    fault.offset = static_cast<std::int64_t>(address - fault.address);
    faults::report(fault, ledger, visit);
    is_explained = true;
  };
  const auto blame_guard_page = [&](const Ledger& ledger) {
    const Slot* guarded = guarded_slot_at(ledger, address);
    if (guarded == nullptr) return;
    const Slot& slot = *guarded;
    report(ledger, faults::about(slot, {}),
           slot.state != SlotState::live ? FaultKind::use_after_release
           : address < slot.address      ? FaultKind::underflow
                                         : FaultKind::overflow);
  };
  const auto blame_tombstone = [&](const Ledger& ledger) {
    const auto covers = [=](const Released& entry) { return address - entry.address < entry.size; };
    // An annotated allocator's addresses may be only names.
    const Released* old = is_explained || ledger.is_annotated() ? nullptr : ledger.released.find(covers);
    if (old != nullptr) report(ledger, about_tombstone(*old), FaultKind::use_after_release);
  };
  registry::for_each(blame_guard_page, kPatienceNs);
  // Where something else has been mapped since, the access may be that mapping's business, as with a collector's
  // barriers.
  if (is_unmapped) registry::for_each(blame_tombstone, kPatienceNs);
}

}  // namespace heapwright::tracer
