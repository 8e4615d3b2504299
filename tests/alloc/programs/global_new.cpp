// Routes `new` to a heap that grows, from before main() until after the static destructors.
#include <cstdlib>
#include <heapwright/heapwright.hpp>
#include <map>
#include <string>
#include <thread>

namespace hw = heapwright;

static hw::Heap& global_heap() {
  alignas(hw::Heap) static std::byte place[sizeof(hw::Heap)];
  static auto* heap =
      new (place) hw::Heap({.name = "new", .max_bytes = hw::kNoLimit, .threading = hw::Threading::per_thread});
  return *heap;
}

void* operator new(std::size_t size) {
  void* block = global_heap().allocate(size);
  if (block == nullptr) std::abort();
  return block;
}
void operator delete(void* block) noexcept { global_heap().deallocate(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { global_heap().deallocate(block); }

static const std::string before_main(100, 'x');
static hw::Pool<std::string> names({.name = "names", .initial = 10});

int main() {
  std::map<int, std::string> table;
  std::thread([&] {
    for (int key = 0; key < 5000; ++key) table[key].assign(1000, 'y');
  }).join();
  const hw::Lease<std::string> name = names.lease(before_main);
  return global_heap().owns(name->data()) && global_heap().stats().growths > 1 && global_heap().verify() ? 0 : 1;
}
