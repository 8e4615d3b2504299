#pragma once

#include "tracer/guard/ledger.hpp"

namespace heapwright::tracer {

/// For a released pointer that is no live block of this arena. If another arena of the same allocator has it, returns
/// that arena. Otherwise finds out what the pointer is, reports the fault and returns null. No lock is held.
[[gnu::cold]] Ledger* explain_stray(const Ledger& releaser, std::uintptr_t address, const Visit& visit) noexcept;

/// Whether the address is in the mapping of a block that has a guard page.
bool is_behind_guard(std::uintptr_t address) noexcept;

/// For an address at which the game crashed: reports a fault if it is a guard page or a large block that was released.
void explain_bad_access(std::uintptr_t address, bool is_unmapped, const Visit& visit) noexcept;

}  // namespace heapwright::tracer
