#include "os/huge_pages.hpp"

#include <sys/mman.h>

#include "os/saved_errno.hpp"

namespace heapwright::os {

void prefer_huge_pages(void* base, std::size_t bytes) noexcept {
  const SavedErrno saved;
  madvise(base, bytes, MADV_HUGEPAGE);
}

}  // namespace heapwright::os
