#include "tracer/runtime/clock.hpp"

#include <array>
#include <numeric>

namespace heapwright::tracer {
namespace {

struct ClockPair {
  std::uint64_t ticks;
  std::uint64_t ns;
};

/// The tightest of several tries, so that an interrupt between the two clocks does no harm.
ClockPair read_both_clocks() noexcept {
  ClockPair best{};
  std::uint64_t best_width = UINT64_MAX;
  for (int attempt = 0; attempt < 16; ++attempt) {
    const std::uint64_t before = Clock::ticks();
    const std::uint64_t ns = os::monotonic_ns();
    const std::uint64_t width = Clock::ticks() - before;
    if (width >= best_width) continue;
    best_width = width;
    best = {before + width / 2, ns};
  }
  return best;
}

/// Times ever longer pauses. The times gather at multiples of the counter's step, give or take a tick of rounding.
std::uint64_t measure_step() noexcept {
  std::array<std::uint32_t, 192> times{};
  for (std::size_t index = 0; index < times.size(); ++index) {
    const std::uint64_t start = Clock::ticks();
    for (std::size_t pause = 0; pause < index; ++pause) asm volatile("");
    times[index] = static_cast<std::uint32_t>(Clock::ticks() - start);
  }
  std::sort(times.begin(), times.end());
  std::uint32_t step = UINT32_MAX;
  std::uint32_t cluster_start = times[0];
  for (std::size_t index = 1; index < times.size(); ++index) {
    if (times[index] - times[index - 1] > 1) {
      step = std::min(step, times[index] - cluster_start);
      cluster_start = times[index];
    } else if (times[index] - cluster_start > 1) {
      return 1;
    }
  }
  return step == UINT32_MAX ? 1 : step;
}

}  // namespace

Clock Clock::measure() noexcept {
  const ClockPair first = read_both_clocks();
  Clock clock;
  clock.resolution_ticks = measure_step();

  std::array<std::uint32_t, 256> gaps{};
  for (std::uint32_t& gap : gaps) {
    const std::uint64_t start = ticks();
    gap = static_cast<std::uint32_t>(ticks() - start);
  }
  // The slowest are interrupts.
  constexpr std::size_t kKept = 240;
  std::sort(gaps.begin(), gaps.end());
  clock.overhead_ticks = std::accumulate(gaps.begin(), gaps.begin() + kKept, std::uint64_t{0}) / kKept;

  ClockPair last = first;
  while (last.ns - first.ns < 300'000 || last.ticks == first.ticks) last = read_both_clocks();
  const double ns_per_tick = static_cast<double>(last.ns - first.ns) / static_cast<double>(last.ticks - first.ticks);
  clock.ns_per_tick_q32 = static_cast<std::uint64_t>(ns_per_tick * 0x1p32);
  return clock;
}

}  // namespace heapwright::tracer
