#include "heapwright/detail/failure.hpp"

#include <cstdio>
#include <cstdlib>

namespace heapwright::detail {

void abort_with(std::string_view allocator, const char* problem) noexcept {
  std::fprintf(stderr, "heapwright: \"%.*s\": %s\n", static_cast<int>(allocator.size()), allocator.data(), problem);
  std::abort();
}

}  // namespace heapwright::detail
