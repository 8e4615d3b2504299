// Makes the mistake that its argument names, or none. The shipping build is linked, for other tools to check.
#include <algorithm>
#include <cstdlib>
#include <heapwright/heapwright.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace hw = heapwright;

struct Particle {
  char bytes[16];
};

static void touch(void* block, std::ptrdiff_t offset) { static_cast<volatile char*>(block)[offset] = 1; }

static void use_heap(hw::Heap& heap, std::string_view bug) {
  void* block = heap.allocate(20);
  void* neighbour = heap.allocate_zeroed(24, 1, std::align_val_t{64});
  touch(block, bug == "heap-overflow" ? 20 : 19);
  touch(neighbour, bug == "heap-underflow" ? -1 : 0);
  block = heap.reallocate(heap.reallocate(heap.reallocate(block, 3000), 3500), 10);
  touch(block, bug == "heap-overflow-after-shrinking" ? 10 : 9);
  heap.deallocate(block);
  if (bug == "heap-use-after-release") touch(block, 0);
  if (bug == "heap-double-release") heap.deallocate(block);
  heap.walk([](const hw::BlockInfo&) {});
  if (!heap.verify() || !heap.reset()) std::abort();
  if (bug == "heap-use-after-reset") touch(neighbour, 0);
}

static void use_pool(hw::Heap& heap, std::string_view bug) {
  hw::Pool<Particle> pool({.initial = 2, .parent = &heap, .thread_safe = false});
  Particle* first = pool.borrow();
  Particle* second = pool.borrow();
  touch(first, bug == "pool-overflow" ? 16 : 15);
  pool.release(first);
  pool.release_later(second);
  touch(second, 0);
  if (bug == "pool-use-after-release") touch(first, 0);
  pool.clear();
  touch(pool.borrow(), 0);
}

int main(int argc, char** argv) {
  const std::string_view bug = argc > 1 ? argv[1] : "";
  std::vector<std::byte> buffer(1 << 20);
  {
    hw::Heap parent({.memory = buffer});
    hw::Heap heap(
        {.parent = &parent, .max_bytes = hw::kNoLimit, .threading = hw::Threading::per_thread, .span_bytes = 64 << 10});
    use_heap(heap, bug);
    use_pool(heap, bug);
  }
  std::ranges::fill(buffer, std::byte{1});

  // An idle object that is never destroyed still holds its buffer, which is no leak.
  hw::pools().create(hw::PoolOptions<std::string>{.reuse = hw::Reuse::reset_on_release, .reset = &std::string::clear});
  for (int round = 0; round < 2; ++round) hw::pools().release(&hw::pools().acquire<std::string>()->append(100, 'x'));
}
