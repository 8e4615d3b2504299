#pragma once

#include <span>

#include "heapwright/detail/arena_types.hpp"
#include "tracer/guard/ledger.hpp"

// The fault log. The first occurrence of a fault goes into the catalog, and repeats are counted.
namespace heapwright::tracer::faults {

/// A fault about this block, with all that its slot knows.
format::Fault about(const Slot& slot, format::FaultKind kind) noexcept;

/// Fills in the allocator, the time, the thread and what the visit says. Any lock may be held: the callback and the
/// policy wait for deliver().
void report(format::Fault fault, const Ledger& ledger, const Visit& visit,
            std::span<const std::byte> evidence = {}) noexcept;

/// Runs the callback and the policy for what was reported since the last call. No lock is held.
void deliver() noexcept;

/// Records the warning, unless its allocator and stack have had one of its kind. The caller holds the ledger's lock.
void warn(Ledger& ledger, const detail::Shortage& shortage, format::StackId stack) noexcept;

/// Says that the run gets no clean bill, and why.
void note_blind_spot(std::string_view sentence) noexcept;

/// How many Fault and Warning records the catalog has.
std::uint32_t records_written() noexcept;

Lock& lock() noexcept;
/// In the child of a fork, whose catalog has none of its parent's findings.
void forget_all() noexcept;

}  // namespace heapwright::tracer::faults
