#pragma once

#include <cstdint>
#include <heapwright/heapwright.hpp>
#include <memory>

namespace demo {

/// Crates that fall and pile up, in Bullet. Its allocator hooks are global, so there is one of these at a time.
class Physics {
 public:
  explicit Physics(heapwright::Heap& heap);
  Physics(const Physics&) = delete;
  Physics& operator=(const Physics&) = delete;
  ~Physics();

  /// Past the limit, the oldest crate goes.
  void drop_crate(float x, float z);
  void step();
  void remove_crates();
  [[nodiscard]] std::uint64_t digest() const;

 private:
  struct World;
  std::unique_ptr<World> world_;
};

}  // namespace demo
