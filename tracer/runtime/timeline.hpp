#pragma once

#include "format/event.hpp"
#include "tracer/guard/lock.hpp"

// Frames, marks and the other points that all arenas share. Each ends an epoch, which makes the cut at it exact.
namespace heapwright::tracer::timeline {

/// In a new session, or in the child of a fork.
void start() noexcept;

void end_frame() noexcept;
void mark(format::NameId name) noexcept;
/// `sync_all_begin` or `sync_all_end`.
void note_sync(format::EventKind kind) noexcept;
/// Starts an epoch with no event, and returns it.
std::uint32_t begin_epoch() noexcept;

/// Allocations never take it.
Lock& lock() noexcept;

}  // namespace heapwright::tracer::timeline
