// Leaks or misuses memory through each way into the allocators. The test finds each line by its "site" comment.
#include <heapwright/heapwright.h>

#include <heapwright/heapwright.hpp>

namespace hw = heapwright;

struct Spark {
  int age;
};

static hw::Heap level({.name = "level", .bytes = 4096, .max_bytes = hw::kNoLimit});
static hw::Pool<Spark> sparks({.name = "sparks"});
static hw::Pool<Spark> embers({.name = "embers"});

// Each call is the last thing that its function does, where a tail call would drop the function from the stack.
[[gnu::noinline]] void* plain() { return level.allocate(11); }                           // site: plain
[[gnu::noinline]] void* growing() { return level.allocate_zeroed(100'000); }             // site: growing
[[gnu::noinline]] void* resized(void* block) { return level.reallocate(block, 13); }     // site: resized
[[gnu::noinline]] double* typed() { return hw::create<double>(level); }                  // site: typed
[[gnu::noinline]] Spark* acquired() { return hw::pools().acquire<Spark>(); }             // site: acquired
[[gnu::noinline]] Spark* borrowed() { return sparks.borrow(1); }                         // site: borrowed
[[gnu::noinline]] void drop(void* block) { level.deallocate(block); }                    // site: drop
[[gnu::noinline]] void drop_again(void* block) { level.deallocate(block); }              // site: drop_again
[[gnu::noinline]] bool give(Spark* spark) { return sparks.release(spark); }              // site: give
[[gnu::noinline]] bool give_again(Spark* spark) { return sparks.release_later(spark); }  // site: give_again
[[gnu::noinline]] bool give_to_other(Spark* spark) { return embers.release(spark); }     // site: give_to_other

int main() {
  void* block = plain();
  drop(block);
  drop_again(block);
  Spark* spark = borrowed();
  give(spark);
  give_again(spark);
  give_to_other(borrowed());
  hw_heap* heap = hw_heap_create("c", 4096);
  const void* from_c = hw_heap_allocate(heap, 17);  // site: main
  hw_heap_destroy(heap);
  return from_c && plain() && growing() && resized(level.allocate(12)) && typed() && acquired() ? 0 : 1;
}
