#pragma once

#include <heapwright/heapwright.hpp>
#include <string>

namespace demo {

struct Bullet {
  float x = 0;
  float y = 0;
  float speed_x = 0;
  float speed_y = 0;
  int frames_left = 0;
};

/// The flash that follows a bullet. It may outlast the bullet, so it holds a handle and not a pointer.
struct Tween {
  heapwright::Handle<Bullet> target;
  float progress = 0;
  float step = 0;

  void reset() { *this = {}; }
};

/// All of the game's heaps and pools.
struct Memory {
  heapwright::Heap lua{
      {.name = "lua", .bytes = 1 << 20, .max_bytes = 64 << 20, .threading = heapwright::Threading::none}};
  heapwright::Heap physics{{.name = "physics", .bytes = 2 << 20, .max_bytes = 64 << 20}};
  heapwright::Heap audio{{.name = "audio", .bytes = 2 << 20, .prefault = true}};
  heapwright::Heap level{{.name = "level", .bytes = 32 << 20}};
  heapwright::Heap hud{{.name = "hud", .bytes = 2 << 20, .max_bytes = 64 << 20}};

  /// Starts too small on purpose, so that it grows during play.
  heapwright::Pool<Bullet> bullets{{.name = "bullets", .initial = 64, .grow_by = 64, .max = 1024}};
  heapwright::Pool<Tween> tweens{{.name = "tweens",
                                  .initial = 256,
                                  .reuse = heapwright::Reuse::reset_on_release,
                                  .is_clean = [](const Tween& tween) { return tween.progress == 0; }}};
};

/// Writes a line for each live block that a walk of the heaps finds: the heap's name, the address and the bytes.
void list_blocks(const Memory& memory, const std::string& path);

}  // namespace demo
