// The smallest game: one heap, one pool, three frames. Give it `leak` or `overflow` to see a report.
#include <cstdio>
#include <cstring>
#include <heapwright/heapwright.hpp>
#include <string_view>

namespace hw = heapwright;

struct Bullet {
  float x = 0;
  float y = 0;
};

int main(int argc, char** argv) {
  const std::string_view bug = argc > 1 ? argv[1] : "";
  hw::Heap audio({.name = "audio", .bytes = 2 << 20});
  hw::Pool<Bullet> bullets({.name = "bullets", .initial = 32, .grow_by = 8, .max = 64});

  for (int frame = 0; frame < 3; ++frame) {
    const hw::Tag tag("effects");
    Bullet* bullet = bullets.borrow();
    void* clip = audio.allocate(480);
    std::memset(clip, 0, bug == "overflow" ? 481 : 480);
    if (bug != "leak") audio.deallocate(clip);
    bullets.release(bullet);
    hw::frame();
  }
  std::puts("game over");
}
