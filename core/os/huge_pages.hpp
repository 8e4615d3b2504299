#pragma once

#include <cstddef>

namespace heapwright::os {

inline constexpr std::size_t kHugePageBytes = 2 << 20;

/// Asks for huge pages behind a mapping, which saves address translations. The system may decline.
void prefer_huge_pages(void* base, std::size_t bytes) noexcept;

}  // namespace heapwright::os
