#pragma once

#include <array>
#include <cstdint>
#include <heapwright/heapwright.hpp>
#include <vector>

#include "random.hpp"

namespace demo {

/// Loads and unloads a level's assets. Loading also writes small journal entries between them, which outlive the
/// level and so split the heap's free space: `heapwright holes` names that site.
class Levels {
 public:
  explicit Levels(heapwright::Heap& heap);
  Levels(const Levels&) = delete;
  Levels& operator=(const Levels&) = delete;
  ~Levels();

  void load();
  void unload();
  /// Swaps a texture for another, as the camera moves.
  void stream();
  /// A search that allocates thousands of nodes and drops them at once: the spike that `heapwright frames` shows.
  std::uint64_t rebuild_paths();

 private:
  void* load_texture();
  void* load_mesh();
  void* load_animation();
  void* write_journal_entry();
  void* fill(void* block, std::size_t bytes) const;
  void release_all(std::vector<void*>& blocks);

  heapwright::Heap& heap_;
  Random random_{7};
  std::size_t number_ = 0;
  std::vector<void*> textures_;
  std::vector<void*> models_;
  /// One list for each of the last few levels.
  std::array<std::vector<void*>, 3> journal_;
};

}  // namespace demo
