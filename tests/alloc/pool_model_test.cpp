#include <atomic>
#include <map>
#include <random>
#include <set>

#include "tests/alloc/pool_fixture.hpp"

namespace heapwright::test {
namespace {

/// Runs random operations on a pool, and works out by itself what the counters must be.
class ShadowedPool {
 public:
  static constexpr std::size_t kGrowBy = 7;
  static constexpr std::size_t kMax = 400;

  ShadowedPool(Pool<Probe>& pool, unsigned seed) : pool_(pool), random_(seed) {}

  void step() {
    const auto choice = random_() % 1000;
    if (choice < 560) {
      borrow();
    } else if (choice < 960) {
      release(choice < 650);
    } else if (choice < 980) {
      EXPECT_EQ(pool_.collect(), std::exchange(pending_, {}).size());
    } else if (choice < 999) {
      const std::size_t count = random_() % 30;
      const std::size_t wanted = std::min(active_.size() + pending_.size() + count, kMax);
      choice < 990 ? pool_.trim(count) : pool_.prewarm(count);
      expected_.capacity = choice < 990 ? std::min(expected_.capacity, wanted) : std::max(expected_.capacity, wanted);
    } else if (random_() % 3 == 0) {
      pool_.release_all();
      expected_.returned += std::exchange(active_, {}).size();
      pending_.clear();
    }
    compare_counters();
  }

  void compare_contents() {
    std::size_t visited = 0;
    pool_.for_each([&](Probe& probe) { visited += static_cast<std::size_t>(active_.at(&probe) == probe.value); });
    EXPECT_EQ(visited, active_.size());
    for (const Handle<Probe> handle : std::exchange(stale_, {})) EXPECT_EQ(pool_.get(handle), nullptr);
    EXPECT_TRUE(pool_.verify());
  }

 private:
  void borrow() {
    const bool is_full = active_.size() + pending_.size() == expected_.capacity;
    const int value = static_cast<int>(random_() % 1000);
    Probe* probe = pool_.borrow(value);
    if (is_full && expected_.capacity == kMax) {
      ++expected_.failures;
      ASSERT_EQ(probe, nullptr);
      return;
    }
    if (is_full) {
      expected_.capacity = std::min(expected_.capacity + kGrowBy, kMax);
      ++expected_.growths;
    }
    ASSERT_NE(probe, nullptr);
    EXPECT_TRUE(!pending_.contains(probe) && active_.emplace(probe, value).second);
    ++expected_.borrowed;
    expected_.peak_active = std::max(expected_.peak_active, active_.size());
  }

  void release(bool is_deferred) {
    if (active_.empty()) return;
    const auto victim = std::next(active_.begin(), static_cast<long>(random_() % active_.size()));
    EXPECT_EQ(victim->first->value, victim->second);
    stale_.push_back(pool_.handle_of(victim->first));
    EXPECT_TRUE(is_deferred ? pool_.release_later(victim->first) : pool_.release(victim->first));
    if (is_deferred) pending_.insert(victim->first);
    active_.erase(victim);
    ++expected_.returned;
  }

  void compare_counters() const {
    const auto counters = [](const PoolStats& stats) {
      return std::array{stats.capacity, stats.peak_active, stats.borrowed,
                        stats.returned, stats.growths,     stats.failures};
    };
    const PoolStats stats = pool_.stats();
    EXPECT_EQ(counters(stats), counters(expected_));
    EXPECT_TRUE(stats.active == active_.size() && stats.pending == pending_.size());
    EXPECT_EQ(stats.created - stats.destroyed, Probe::alive);
  }

  Pool<Probe>& pool_;
  std::mt19937 random_;
  std::map<Probe*, int> active_;
  std::set<Probe*> pending_;
  std::vector<Handle<Probe>> stale_;
  PoolStats expected_;
};

using PoolModel = PoolTest;

TEST_F(PoolModel, RandomOperationsAgreeWithIt) {
  Heap parent({.bytes = 1_MiB});
  for (unsigned seed = 0; seed < 12 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Pool<Probe> pool({.grow_by = ShadowedPool::kGrowBy,
                      .max = ShadowedPool::kMax,
                      .parent = seed < 6 ? &parent : nullptr,
                      .thread_safe = seed % 2 == 0,
                      .reuse = static_cast<Reuse>(seed % 3)});
    ShadowedPool shadow(pool, seed);
    for (int step = 1; step <= 4000 && !HasFailure(); ++step) {
      shadow.step();
      if (step % 200 == 0) shadow.compare_contents();
    }
  }
}

TEST_F(PoolModel, NoObjectIsLentToTwoThreads) {
  for (const Reuse reuse : {Reuse::construct, Reuse::reset_on_release, Reuse::reset_on_borrow}) {
    Pool<std::string> pool({.grow_by = 3, .reuse = reuse, .reset = [](std::string& text) { text.clear(); }});
    on_threads(4, [&](int thread) {
      const std::string mine(30, static_cast<char>('a' + thread));
      for (int round = 0; round < 100; ++round) {
        const std::vector<std::string*> texts = borrow_many(pool, static_cast<std::size_t>(round));
        for (std::string* text : texts) text->append(mine);
        for (std::string* text : texts) {
          ASSERT_EQ(*text, mine);
          ASSERT_TRUE(round % 3 == 0 ? pool.release_later(text) : pool.release(text));
        }
        pool.collect();
        if (round % 10 == thread) pool.trim();
        ASSERT_TRUE(round % 20 != 0 || pool.verify());
      }
    });
    pool.collect();
    EXPECT_EQ(pool.stats().returned, 4 * 4950);
    EXPECT_EQ(pool.stats().idle, pool.stats().capacity);
    EXPECT_TRUE(pool.verify());
  }
}

TEST_F(PoolModel, RacingThreadsGetExactlyTheMaximumAndReleaseEachOnce) {
  Pool<Bullet> pool({.grow_by = 1, .max = 2000});
  on_threads(4, [&](int) {
    for (const Bullet* bullet : borrow_many(pool, 500)) ASSERT_NE(bullet, nullptr);
  });
  EXPECT_EQ(pool.borrow(), nullptr);
  std::vector<Handle<Bullet>> handles;
  pool.for_each([&](Bullet& bullet) { handles.push_back(pool.handle_of(&bullet)); });
  std::atomic<int> released = 0;
  on_threads(4, [&](int) {
    for (const Handle<Bullet> handle : handles) released += static_cast<int>(pool.release(handle));
  });
  EXPECT_EQ(released, 2000);
}

}  // namespace
}  // namespace heapwright::test
