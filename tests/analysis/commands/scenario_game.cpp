// A game whose answers are known by construction. Usage: scenario_game HEAP_BYTES CACHE_ENTRIES [EFFECTS]
// It exits with 1 if its heap runs out.
#include <array>
#include <cstdlib>
#include <heapwright/heapwright.hpp>

namespace hw = heapwright;

namespace {

std::array<void*, 200> meshes;
std::array<void*, 200> handles;

void* must(void* block) {
  if (block == nullptr) std::_Exit(1);
  return block;
}

[[gnu::noinline]] void* load_mesh(hw::Heap& heap, std::size_t index) {
  return must(heap.allocate(3000 + index * 37 % 2000));
}
[[gnu::noinline]] void* keep_handle(hw::Heap& heap) { return must(heap.allocate(24)); }
[[gnu::noinline]] void* cache_entry(hw::Heap& heap) { return must(heap.allocate(100)); }

[[gnu::noinline]] void explode(hw::Heap& heap) {
  const hw::Tag tag("particles");
  for (int particle = 0; particle < 5000; ++particle) heap.deallocate(must(heap.allocate(48)));
}

[[gnu::noinline]] void grow_log(hw::Heap& heap) {
  void* log = nullptr;
  for (std::size_t bytes = 100; bytes < 60'000; bytes += bytes / 2) log = must(heap.reallocate(log, bytes));
  heap.deallocate(log);
}

[[gnu::noinline]] void queue_sounds(hw::Heap& heap, long effects) {
  must(heap.allocate(9000));                                // the music
  for (; effects > 0; --effects) must(heap.allocate(200));  // an effect
}

}  // namespace

int main(int count, char** words) {
  if (count != 3 && count != 4) return 2;
  hw::Heap level({.name = "level", .bytes = std::strtoull(words[1], nullptr, 10), .warn_at_percent = 0});
  hw::Pool<long> bullets({.name = "bullets", .initial = 4, .grow_by = 4});
  hw::mark("start of level");
  for (std::size_t index = 0; index < meshes.size(); ++index) {
    meshes[index] = load_mesh(level, index);
    handles[index] = keep_handle(level);
  }
  for (void* mesh : meshes) level.deallocate(mesh);
  hw::mark("unloaded");
  for (int frame = 0; frame < 20; ++frame) {
    std::array<long*, 16> fired{};
    for (long*& bullet : fired) bullet = bullets.borrow();
    for (long* bullet : fired) bullets.release(bullet);
    if (frame == 13) explode(level);
    hw::frame();
  }
  grow_log(level);
  for (long entry = std::strtol(words[2], nullptr, 10); entry > 0; --entry) cache_entry(level);
  if (count == 4) queue_sounds(level, std::strtol(words[3], nullptr, 10));
}
