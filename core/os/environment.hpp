#pragma once

#include <string_view>

namespace heapwright::os {

/// A variable's value, followed by a zero byte; empty if it is not set. Works before libc has set `environ`.
std::string_view environment(std::string_view name) noexcept;

}  // namespace heapwright::os
