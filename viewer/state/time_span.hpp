#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace heapwright::viewer {

/// A stretch of the game's clock, in nanoseconds.
struct TimeSpan {
  static constexpr double kShortest = 100'000;

  double from = 0;
  double to = 0;

  [[nodiscard]] double length() const { return to - from; }
  [[nodiscard]] bool contains(double time) const { return time >= from && time <= to; }
  [[nodiscard]] TimeSpan shifted(double by) const { return {from + by, to + by}; }

  /// Shorter by `factor`, with `anchor` at the same fraction of it.
  [[nodiscard]] TimeSpan zoomed(double factor, double anchor) const {
    factor = std::min(factor, length() / kShortest);
    return {anchor - (anchor - from) / factor, anchor + (to - anchor) / factor};
  }

  /// Moved, and if need be shortened, to lie inside `whole`.
  [[nodiscard]] TimeSpan within(TimeSpan whole) const {
    if (length() >= whole.length()) return whole;
    return shifted(std::max(0.0, whole.from - from) + std::min(0.0, whole.to - to));
  }

  bool operator==(const TimeSpan&) const = default;
};

inline std::uint64_t whole_ns(double time) { return static_cast<std::uint64_t>(std::clamp(time, 0.0, 0x1p63)); }

}  // namespace heapwright::viewer
