#pragma once

#include "tracer/guard/ledger.hpp"

namespace heapwright::tracer {

/// Sends the state of every arena through its ring, a slice at a time, for a reader that has missed events.
/// It gives up as soon as `should_stop` says so, or nobody records.
void sync_all(bool (*should_stop)()) noexcept;

/// In the child of a fork: starts the arena's new stream with what it inherited, as if that had just been allocated.
void announce_inheritance(Ledger& ledger) noexcept;

}  // namespace heapwright::tracer
