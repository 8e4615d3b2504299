#pragma once

#include "format/event.hpp"
#include "heapwright/detail/compiler.hpp"
#include "tracer/guard/lock.hpp"

// Frames, marks and the other points that all arenas share. Each ends an epoch, which makes the cut at it exact.
namespace heapwright::tracer::timeline {

/// In a new session, or in the child of a fork.
void start() noexcept;

/// Once the game has ended a frame itself, its swaps no longer do.
void end_frame() noexcept;
/// The preload saw the game swap its buffers. Does nothing in a process that is not traced.
HEAPWRIGHT_TRACER_API void note_swap() noexcept;
void mark(format::NameId name) noexcept;
/// `sync_all_begin` or `sync_all_end`.
void note_sync(format::EventKind kind) noexcept;
/// Starts an epoch with no event, and returns it.
std::uint32_t begin_epoch() noexcept;

/// Allocations never take it.
Lock& lock() noexcept;

}  // namespace heapwright::tracer::timeline
