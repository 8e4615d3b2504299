// Routes `new` to a heap that grows, from before main() until after the static destructors.
#include <cstdint>
#include <heapwright/adapters/global_new.hpp>
#include <heapwright/heapwright.hpp>
#include <map>
#include <string>
#include <thread>

namespace hw = heapwright;

hw::HeapOptions hw::global_heap_options() noexcept {
  return {.name = "new", .max_bytes = 64 << 20, .threading = Threading::per_thread};
}

static const std::string before_main(100, 'x');
static hw::Pool<std::string> names({.name = "names", .initial = 10});

struct alignas(256) Aligned {
  std::string text;
};

template <class T>
static bool is_served_in_every_form() {
  T* const objects[] = {new T, new (std::nothrow) T, new T[3], new (std::nothrow) T[3]};
  bool is_served = true;
  for (T* object : objects) {
    is_served &= hw::global_heap().owns(object) && reinterpret_cast<std::uintptr_t>(object) % alignof(T) == 0;
  }
  delete objects[0];
  delete objects[1];
  delete[] objects[2];
  delete[] objects[3];
  return is_served;
}

static char* reserve = nullptr;

static bool fails_as_the_standard_says() {
  constexpr std::size_t kOverHalf = 40 << 20;
  reserve = new char[kOverHalf];
  if (new (std::nothrow) char[kOverHalf] != nullptr) return false;
  std::set_new_handler([] {
    if (reserve == nullptr) throw std::bad_alloc();
    delete[] std::exchange(reserve, nullptr);
  });
  const std::unique_ptr<char[]> instead(new char[kOverHalf]);
  if (reserve != nullptr || new (std::nothrow) char[kOverHalf] != nullptr) return false;
  std::set_new_handler(nullptr);
  try {
    reserve = new char[kOverHalf];
    return false;
  } catch (const std::bad_alloc&) {
    return true;
  }
}

int main() {
  std::map<int, std::string> table;
  std::thread([&] {
    for (int key = 0; key < 5000; ++key) table[key].assign(1000, 'y');
  }).join();
  const hw::Lease<std::string> name = names.lease(before_main);
  const std::size_t live_blocks = hw::global_heap().stats().live_blocks;
  if (!is_served_in_every_form<std::string>() || !is_served_in_every_form<Aligned>()) return 2;
  if (!fails_as_the_standard_says()) return 3;
  const hw::Heap& heap = hw::global_heap();
  const bool is_balanced = heap.stats().live_blocks == live_blocks;
  return heap.owns(name->data()) && heap.stats().growths > 1 && is_balanced && heap.verify() ? 0 : 1;
}
