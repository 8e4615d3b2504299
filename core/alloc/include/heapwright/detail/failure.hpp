#pragma once

#include <string_view>

namespace heapwright::detail {

/// Prints `heapwright: "allocator": problem` and aborts.
[[noreturn]] void abort_with(std::string_view allocator, const char* problem) noexcept;

/// For callers that cannot return null. Without exceptions it aborts, as the standard library does.
template <class Exception>
[[noreturn]] void throw_or_abort([[maybe_unused]] std::string_view allocator) {
#if defined(__cpp_exceptions)
  throw Exception();
#else
  abort_with(allocator, "out of memory, in a program without exceptions");
#endif
}

}  // namespace heapwright::detail
