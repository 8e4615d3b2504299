#pragma once

#include "os/file.hpp"
#include "os/text.hpp"

namespace heapwright::tracer {

/// One line on standard error, without malloc.
template <class... Parts>
[[gnu::cold, gnu::noinline]] void complain(const Parts&... parts) noexcept {
  os::write_to_stderr(os::Text<1400>("heapwright: ", parts..., "\n").view());
}

}  // namespace heapwright::tracer
