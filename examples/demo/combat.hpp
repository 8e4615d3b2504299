#pragma once

#include <cstdint>

#include "memory.hpp"
#include "random.hpp"

namespace demo {

/// Bullets that fly at the player, who stands at the origin, and the tweens that light them.
class Combat {
 public:
  explicit Combat(Memory& memory) : bullets_(memory.bullets), tweens_(memory.tweens) {}
  Combat(const Combat&) = delete;
  Combat& operator=(const Combat&) = delete;
  ~Combat() { clear(); }

  void fire(float x, float y);
  void update();
  void clear();
  [[nodiscard]] std::uint64_t hits() const { return hits_; }

 private:
  heapwright::Pool<Bullet>& bullets_;
  heapwright::Pool<Tween>& tweens_;
  Random random_{11};
  std::uint64_t hits_ = 0;
};

}  // namespace demo
