#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace heapwright::bench {

/// 16 bytes to 4 KiB, with each doubling as likely as the next.
inline std::uint32_t mixed_size(std::mt19937& random) {
  return static_cast<std::uint32_t>(std::exp2(std::uniform_real_distribution<>(4, 12)(random)));
}

}  // namespace heapwright::bench
