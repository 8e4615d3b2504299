#pragma once

#include "tracer/guard/ledger.hpp"

// Checking blocks that nobody is releasing.
namespace heapwright::tracer {

/// Checks every block of an arena, whose lock the caller holds. False if there is damage, or a live block had some.
bool sweep_arena(Ledger& ledger, const Visit& visit) noexcept;

/// Likewise for all arenas. One that stays locked for `patience_ns` is passed over.
struct SweepResult {
  bool is_intact;
  bool has_seen_all;
};
SweepResult sweep_all(const Visit& visit, std::uint64_t patience_ns = UINT64_MAX) noexcept;

/// Checks about so many blocks, going on from where the last call stopped. It waits for no lock.
void sweep_slice(const Visit& visit, std::size_t blocks) noexcept;

/// Whether the arena's regions are all still there to be read. A game may unmap memory that it lent to a heap and
/// never destroy the heap.
bool is_readable(const Ledger& ledger) noexcept;

}  // namespace heapwright::tracer
