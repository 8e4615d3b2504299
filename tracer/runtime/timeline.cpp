#include "tracer/runtime/timeline.hpp"

#include <algorithm>
#include <utility>

#include "tracer/runtime/state.hpp"
#include "tracer/stream/ring_writer.hpp"

namespace heapwright::tracer::timeline {
namespace {

constinit Lock timeline_lock;
constinit RingWriter timeline_ring;

enum class FrameSource : std::uint8_t { none, swaps, game };
constinit FrameSource frame_source = FrameSource::none;

/// The caller holds the lock.
void end_epoch(format::EventKind kind, format::NameId name) noexcept {
  runtime.session->has_history = true;
  const ring::Stamp stamp{Clock::ticks() - runtime.session->start_ticks,
                          ring::Label::of(this_thread.label.thread(), name)};
  timeline_ring.boundary(kind, stamp, runtime.frame());
}

void end_frame_from(FrameSource source) noexcept {
  const Locked locked(timeline_lock);
  const FrameSource earlier = std::exchange(frame_source, std::max(frame_source, source));
  // The game's first own frame has been ended already if a swap came just before it.
  if (earlier != FrameSource::none && earlier != source) return;
  end_epoch(format::EventKind::frame, {});
  runtime.session->frame.store(runtime.frame() + 1, std::memory_order_relaxed);
}

}  // namespace

void start() noexcept { timeline_ring = RingWriter(*runtime.session, format::ArenaId{}); }

void end_frame() noexcept { end_frame_from(FrameSource::game); }

void note_swap() noexcept {
  if (!runtime.traces_malloc || this_thread.is_inside) return;
  const Entry entry;
  end_frame_from(FrameSource::swaps);
}

void mark(format::NameId name) noexcept {
  const Locked locked(timeline_lock);
  end_epoch(format::EventKind::mark, name);
}

void note_sync(format::EventKind kind) noexcept {
  const Locked locked(timeline_lock);
  end_epoch(kind, {});
}

std::uint32_t begin_epoch() noexcept {
  const Locked locked(timeline_lock);
  return runtime.session->epoch.fetch_add(1) + 1;
}

Lock& lock() noexcept { return timeline_lock; }

}  // namespace heapwright::tracer::timeline
