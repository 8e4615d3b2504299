#include "memory.hpp"

#include <cstdint>
#include <fstream>
#include <stdexcept>

namespace demo {

void list_blocks(const Memory& memory, const std::string& path) {
  std::ofstream file(path);
  for (const heapwright::Heap* heap : {&memory.lua, &memory.physics, &memory.audio, &memory.level, &memory.hud}) {
    heap->walk([&](const heapwright::BlockInfo& block) {
      if (block.state != heapwright::BlockState::used) return;
      file << heap->name() << ' ' << reinterpret_cast<std::uintptr_t>(block.address) << ' ' << block.usable_bytes
           << '\n';
    });
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

}  // namespace demo
