#include "os/clock.hpp"

#include <chrono>

namespace heapwright::os {

std::uint64_t monotonic_ns() noexcept {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(now.count());
}

}  // namespace heapwright::os
