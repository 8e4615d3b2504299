#pragma once

#include <array>

#include "tests/alloc/fixture.hpp"

namespace heapwright::test {

struct Bullet {
  float x;
  float y;
  int damage;
};

/// Counts what is done to it.
struct Probe {
  static inline int alive = 0;

  Probe() { ++alive; }
  explicit Probe(int initial_value) : value(initial_value) {
    if (value < 0) throw std::runtime_error("constructor");
    ++alive;
  }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() { --alive; }

  void init(int new_value) {
    if (new_value < 0) throw std::runtime_error("init");
    value = new_value;
  }
  void reset() {
    if (fails_reset) throw std::runtime_error("reset");
    value = 0;
    ++resets;
  }

  int value = 0;
  int resets = 0;
  bool fails_reset = false;
};

class PoolTest : public AllocatorTest {
 protected:
  ~PoolTest() override { EXPECT_EQ(Probe::alive, 0); }
};

template <class T>
std::vector<T*> borrow_many(Pool<T>& pool, std::size_t count) {
  std::vector<T*> objects(count);
  for (T*& object : objects) object = pool.borrow();
  return objects;
}

/// Active, pending and idle.
template <class T>
std::array<std::size_t, 3> states_of(const Pool<T>& pool) {
  const PoolStats stats = pool.stats();
  return {stats.active, stats.pending, stats.idle};
}

}  // namespace heapwright::test
