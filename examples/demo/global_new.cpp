// Only heapwright-demo-new has this file. The other programs leave `new` to `malloc`, for the bugs that need that.
#include <heapwright/adapters/global_new.hpp>

heapwright::HeapOptions heapwright::global_heap_options() noexcept {
  return {.name = "new", .bytes = 1 << 20, .max_bytes = kNoLimit};
}
