// Times delays of known length as the tracer times an operation, and gives them to it as the releases of one pool each.
// A pool is named after the true length in nanoseconds, so a report can be held against it.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <heapwright/heapwright.hpp>
#include <string>
#include <vector>

namespace {

using heapwright::detail::PoolTrace;

/// Each step needs the one before, as in a search of a list, so the processor cannot overlap them.
[[gnu::always_inline]] inline std::uint64_t delay(std::uint64_t value, unsigned steps) {
  for (unsigned step = 0; step < steps; ++step) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
  return value;
}

/// From runs so long that the cost of the system's clock does not count.
double step_ns() {
  constexpr unsigned kSteps = 100'000;
  std::vector<double> times(101);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    delay(3, kSteps);
    time = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / kSteps;
}

}  // namespace

int main() {
  for (const unsigned steps : {0, 10, 25, 50, 100, 1'000, 10'000, 100'000}) {
    const std::string name = std::to_string(steps * step_ns());
    PoolTrace trace({.name = name, .object_bytes = 1, .alignment = 1});
    for (int sample = 0; sample < 2000; ++sample) {
      const std::uint64_t start = PoolTrace::ticks();
      delay(3, steps);
      trace.note_release_time({.work_ticks = PoolTrace::ticks() - start});
    }
  }
}
