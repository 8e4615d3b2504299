#pragma once

#include "analysis/model/timeline.hpp"

namespace heapwright::analysis {

/// The length of the slices of time that stand in for frames, in a capture of this length that has none.
std::uint64_t slice_ns_for(std::uint64_t length_ns) noexcept;

/// Counts a capture's allocations by slice as it is read. A slice's `frame` is its start divided by its length.
class SliceLog {
 public:
  [[nodiscard]] std::uint64_t slice_ns() const noexcept { return slice_ns_; }
  /// Those in which nothing was allocated or released are left out.
  [[nodiscard]] const FrameLog& ended() const noexcept { return ended_; }
  [[nodiscard]] const FrameTotals& open() const noexcept { return open_; }

  // The rest is for Capture.

  /// Whether advance() must be called before this event is applied.
  [[nodiscard]] bool is_due(const Event& event) const noexcept { return event.time_ns >= open_.end_ns; }
  /// Adds what the state has gained to the open slice, and then opens the one that holds `time_ns`.
  void advance(const State& state, std::uint64_t time_ns);
  void note_gap() noexcept { open_.is_partial = true; }

 private:
  void lengthen(std::uint64_t slice_ns);

  std::uint64_t slice_ns_ = slice_ns_for(0);
  FrameLog ended_;
  FrameTotals open_{.end_ns = slice_ns_};
  /// The state's counts at the last advance().
  Totals counted_;
};

}  // namespace heapwright::analysis
