#include "level.hpp"

#include <cstring>
#include <string>
#include <utility>

namespace demo {

Levels::Levels(heapwright::Heap& heap) : heap_(heap) {}

Levels::~Levels() {
  release_all(textures_);
  release_all(models_);
  for (std::vector<void*>& entries : journal_) release_all(entries);
}

void Levels::load() {
  heapwright::mark("level" + std::to_string(++number_));
  std::vector<void*>& entries = journal_[number_ % journal_.size()];
  release_all(entries);
  for (std::uint32_t rooms = random_.between(150, 210); rooms > 0; --rooms) {
    textures_.push_back(load_texture());
    models_.push_back(load_mesh());
    if (rooms % 2 == 0) models_.push_back(load_animation());
    entries.push_back(write_journal_entry());
  }
}

void Levels::unload() {
  release_all(textures_);
  release_all(models_);
  heapwright::mark("level" + std::to_string(number_) + "-unloaded");
}

void Levels::stream() {
  if (textures_.empty()) return;
  void*& texture = textures_[random_.between(0, static_cast<std::uint32_t>(textures_.size()))];
  heap_.deallocate(texture);
  texture = load_texture();
}

std::uint64_t Levels::rebuild_paths() {
  struct Node {
    Node* previous;
    std::uint64_t cost;
  };
  const heapwright::Tag tag("pathfinding");
  Node* last = nullptr;
  for (int step = 0; step < 5000; ++step) {
    void* block = heap_.allocate(sizeof(Node));
    if (block == nullptr) break;
    last = new (block) Node{last, (last != nullptr ? last->cost : 0) + random_.between(1, 10)};
  }
  const std::uint64_t cost = last != nullptr ? last->cost : 0;
  while (last != nullptr) heap_.deallocate(std::exchange(last, last->previous));
  return cost;
}

void* Levels::load_texture() {
  const heapwright::Tag tag("textures");
  const std::size_t bytes = std::size_t{16384} << random_.between(0, 4);
  return fill(heap_.allocate(bytes), bytes);
}

void* Levels::load_mesh() {
  const heapwright::Tag tag("meshes");
  const std::size_t bytes = std::size_t{32} * random_.between(100, 1500);
  return fill(heap_.allocate(bytes), bytes);
}

void* Levels::load_animation() {
  const heapwright::Tag tag("animations");
  const std::size_t bytes = std::size_t{64} * random_.between(30, 400);
  return fill(heap_.allocate(bytes), bytes);
}

void* Levels::write_journal_entry() {
  const heapwright::Tag tag("journal");
  const std::size_t bytes = random_.between(1024, 3072);
  return fill(heap_.allocate(bytes), bytes);
}

void* Levels::fill(void* block, std::size_t bytes) const {
  if (block != nullptr) std::memset(block, static_cast<int>(number_), bytes);
  return block;
}

void Levels::release_all(std::vector<void*>& blocks) {
  for (void* block : blocks) heap_.deallocate(block);
  blocks.clear();
}

}  // namespace demo
