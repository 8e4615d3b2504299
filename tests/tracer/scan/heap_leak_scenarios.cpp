// As leak_scenarios.cpp, for a game whose only pointer to a block of malloc is in a heap or pool of its own.
#include <heapwright/heapwright.hpp>

#include <array>
#include <cstdlib>
#include <string_view>

#include "tests/tracer/scan/leak_sizes.hpp"

namespace {

namespace hw = heapwright;

struct Owner {
  /// Keeps the pointer clear of the links that a released block gets.
  std::array<char, 64> padding{};
  void* volatile block = std::calloc(1, hw::test::leak_sizes::kFirst);
};

void* volatile allocator;

void put_in(hw::Heap* heap, bool keeps) {
  allocator = heap;
  auto* owner = new (heap->allocate(sizeof(Owner))) Owner;
  if (!keeps) heap->deallocate(owner);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  constexpr std::size_t kHeapBytes = 1 << 20;
  const std::string_view name = argv[1];
  const bool keeps = std::string_view(argv[2]) == "kept";
  if (name == "in_heap") {
    put_in(new hw::Heap({.bytes = kHeapBytes}), keeps);
  } else if (name == "in_heap_inside_block") {
    put_in(new hw::Heap({.memory = {new std::byte[kHeapBytes], kHeapBytes}}), keeps);
  } else if (name == "in_carved_heap") {
    put_in(new hw::Heap({.bytes = kHeapBytes / 4, .parent = new hw::Heap({.bytes = kHeapBytes})}), keeps);
  } else if (name == "in_pool") {
    auto* pool = new hw::Pool<Owner>({.name = "owners", .initial = 4});
    allocator = pool;
    Owner* owner = pool->borrow();
    if (!keeps) pool->release(owner);
  } else {
    return 2;
  }
  return 0;
}
