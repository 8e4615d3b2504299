#include "analysis/model/cursor.hpp"

namespace heapwright::analysis {
namespace {

[[noreturn]] void throw_changed(const Capture& capture) {
  throw format::UnreadableCapture(capture.name() + " changed while it was being read");
}

}  // namespace

std::span<const Event> EventStream::front_of(Range range) {
  range.to = std::min(range.to, capture_->head().position());
  if (range.from >= range.to) return {};
  const auto& entry =
      *std::prev(std::ranges::upper_bound(capture_->index_, range.from, {}, &Capture::IndexEntry::position));
  if (range.from < first_position_ || entry.position > first_position_ + events_.size()) {
    events_.clear();
    first_position_ = entry.position;
    next_offset_ = entry.offset;
  }
  format::ChunkReader& reader = *capture_->reader_;
  while (range.from >= first_position_ + events_.size()) {
    reader.seek(next_offset_);
    const auto kind = reader.next();
    if (!kind) throw_changed(*capture_);
    next_offset_ = reader.next_offset();
    if (*kind != format::ChunkKind::events && *kind != format::ChunkKind::gap) continue;
    first_position_ += events_.size();
    if (!loader_.load(*kind, reader, events_)) throw_changed(*capture_);
  }
  const auto rest = std::span(events_).subspan(range.from - first_position_);
  return rest.first(std::min<std::size_t>(rest.size(), range.to - range.from));
}

void EventStream::for_each_batch(Range range, const Progress& progress,
                                 const std::function<void(std::span<const Event>)>& take) {
  for (Position next = range.from;;) {
    const std::span<const Event> batch = front_of({next, range.to});
    if (batch.empty()) return;
    take(batch);
    next += batch.size();
    if (progress && !progress(static_cast<double>(next - range.from) / static_cast<double>(range.to - range.from))) {
      throw Cancelled();
    }
  }
}

Cursor::Cursor(const Capture& capture) : capture_(&capture), stream_(capture), state_(capture.options_.limits) {}

template <class Before>
void Cursor::advance(Position position, const Progress& progress, Before before) {
  stream_.for_each_batch({state_.position(), position}, progress, [&](std::span<const Event> events) {
    for (std::size_t index = 0; index < events.size(); ++index) {
      state_.prefetch(events.subspan(index));
      before(events[index]);
      if (state_.apply(events[index], capture_->definitions()) != nullptr) throw_changed(*capture_);
    }
  });
}

void Cursor::move_to(Position position, const Progress& progress) {
  const Keyframe* keyframe = capture_->keyframes_.before(position);
  const bool is_behind = position < state_.position();
  if (keyframe != nullptr && (is_behind || keyframe->position() > state_.position() + state_.stored_blocks())) {
    state_ = keyframe->unpack();
  } else if (is_behind) {
    state_ = State(capture_->options_.limits);
  }
  stream_.for_each_batch({state_.position(), position}, progress, [&](std::span<const Event> events) {
    for (const Position start = state_.position(); state_.position() - start < events.size();) {
      const auto rest = events.subspan(state_.position() - start);
      const char* problem = rest.front().kind < EventKind::frame ? state_.apply_run(rest, capture_->definitions())
                                                                 : state_.apply(rest.front(), capture_->definitions());
      if (problem != nullptr) throw_changed(*capture_);
    }
  });
}

const State& Cursor::seek(Position position, const Progress& progress) {
  if (position >= capture_->head().position()) return capture_->head();
  move_to(position, progress);
  return state_;
}

const State& Cursor::replay(Range range, const Visitor& visitor, const Progress& progress) {
  const double seek_share = range.to == 0 ? 0 : static_cast<double>(range.from) / static_cast<double>(range.to) / 2;
  move_to(range.from, part_of(progress, 0, seek_share));
  advance(range.to, part_of(progress, seek_share, 1), [&](const Event& event) { visitor(event, state_); });
  return state_;
}

Timelines Cursor::zoom(Range range, const Progress& progress) {
  move_to(range.from, part_of(progress, 0, 0.2));
  Timelines timelines;
  timelines.record_all(state_, capture_->definitions());
  advance(range.to, part_of(progress, 0.2, 1), [&](const Event& event) {
    if (timelines.is_due(event)) timelines.record(state_, capture_->definitions());
  });
  timelines.record(state_, capture_->definitions());
  return timelines;
}

}  // namespace heapwright::analysis
