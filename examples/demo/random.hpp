#pragma once

#include <cstdint>
#include <random>

namespace demo {

/// The standard's distributions differ between libraries; its engines do not.
class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}

  /// From `low` up to but not including `high`.
  std::uint32_t between(std::uint32_t low, std::uint32_t high) {
    return low + static_cast<std::uint32_t>(engine_() % (high - low));
  }
  /// From -1 to 1.
  float spread() { return static_cast<float>(between(0, 2001)) / 1000 - 1; }

 private:
  std::minstd_rand engine_;
};

}  // namespace demo
