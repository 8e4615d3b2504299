#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

namespace demo {

/// A histogram in steps of 10 microseconds, so that hours of play take no more memory than a second.
class FrameTimes {
 public:
  using Milliseconds = std::chrono::duration<double, std::milli>;

  void add(Milliseconds time) {
    ++counts_[std::min(static_cast<std::size_t>(time.count() / kStepMs), counts_.size() - 1)];
    ++total_;
    max_ms_ = std::max(max_ms_, time.count());
  }

  [[nodiscard]] double percentile_ms(double percent) const {
    std::uint64_t seen = 0;
    for (std::size_t step = 0; step + 1 < counts_.size(); ++step) {
      seen += counts_[step];
      if (static_cast<double>(seen) * 100 >= percent * static_cast<double>(total_)) {
        return std::min(static_cast<double>(step + 1) * kStepMs, max_ms_);
      }
    }
    return max_ms_;
  }

  [[nodiscard]] double max_ms() const { return max_ms_; }

 private:
  static constexpr double kStepMs = 0.01;

  std::array<std::uint32_t, 10'000> counts_{};
  std::uint64_t total_ = 0;
  double max_ms_ = 0;
};

}  // namespace demo
