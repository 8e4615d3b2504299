#pragma once

#include "analysis/model/capture.hpp"

namespace heapwright::analysis {

/// Decodes the events that a capture has already read, from any position, without replaying them.
/// Throws format::UnreadableCapture if the file has changed since.
class EventStream {
 public:
  explicit EventStream(const Capture& capture) : capture_(&capture) {}

  /// Some of the events of the range, from its start; at least one unless it is empty. Valid until the next call.
  std::span<const Event> front_of(Range range);
  /// Gives all the events of the range, in batches. Throws Cancelled.
  void for_each_batch(Range range, const Progress& progress, const std::function<void(std::span<const Event>)>& take);

 private:
  const Capture* capture_;
  EventLoader loader_;
  std::vector<Event> events_;
  Position first_position_ = 0;
  std::uint64_t next_offset_ = sizeof(format::FileHeader);
};

/// A state that can be moved to any position of a capture, which must outlive it and stay where it is.
class Cursor {
 public:
  /// Sees an event, and the state just before it.
  using Visitor = std::function<void(const Event& event, const State& before)>;

  explicit Cursor(const Capture& capture);

  /// The state at a position, valid until the next call or Capture::read. The head costs nothing; any other is
  /// replayed from here or from a keyframe. Throws Cancelled, and stays usable.
  const State& seek(Position position, const Progress& progress = {});
  /// Shows every event of the range to the visitor, and gives the state at its end. Throws Cancelled.
  const State& replay(Range range, const Visitor& visitor, const Progress& progress = {});
  /// Timelines of this range alone, which are as much finer as it is shorter. Throws Cancelled.
  Timelines zoom(Range range, const Progress& progress = {});

 private:
  void move_to(Position position, const Progress& progress);
  template <class Before>
  void advance(Position position, const Progress& progress, Before before);

  const Capture* capture_;
  EventStream stream_;
  State state_;
};

}  // namespace heapwright::analysis
