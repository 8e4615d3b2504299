#include "combat.hpp"

#include <cmath>

namespace demo {

void Combat::fire(float x, float y) {
  const heapwright::Tag tag("combat");
  Bullet* bullet = bullets_.borrow();
  if (bullet == nullptr) return;
  *bullet = {.x = x,
             .y = y,
             .speed_x = -x / 30 + random_.spread() / 8,
             .speed_y = -y / 30 + random_.spread() / 8,
             .frames_left = static_cast<int>(random_.between(25, 50))};
  if (Tween* flash = tweens_.borrow()) {
    flash->target = bullets_.handle_of(bullet);
    flash->step = 1 / static_cast<float>(random_.between(8, 40));
  }
}

void Combat::update() {
  bullets_.for_each([&](Bullet& bullet) {
    bullet.x += bullet.speed_x;
    bullet.y += bullet.speed_y;
    const bool has_hit = std::hypot(bullet.x, bullet.y) < 1.5F;
    hits_ += has_hit ? 1 : 0;
    if (has_hit || --bullet.frames_left == 0) bullets_.release(&bullet);
  });
  tweens_.for_each([&](Tween& tween) {
    tween.progress += tween.step;
    if (tween.progress >= 1 || bullets_.get(tween.target) == nullptr) tweens_.release(&tween);
  });
}

void Combat::clear() {
  tweens_.release_all();
  bullets_.release_all();
}

}  // namespace demo
