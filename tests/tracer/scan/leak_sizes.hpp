#pragma once

#include <cstddef>

namespace heapwright::test::leak_sizes {

inline constexpr std::size_t kFirst = 7'768;
inline constexpr std::size_t kSecond = 5'555;

}  // namespace heapwright::test::leak_sizes
