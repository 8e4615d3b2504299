#include "tests/alloc/pool_fixture.hpp"

namespace heapwright::test {
namespace {

using PoolReuse = PoolTest;
using testing::ElementsAre;

constexpr std::array kEveryReuse{Reuse::construct, Reuse::reset_on_release, Reuse::reset_on_borrow};

TEST_F(PoolReuse, KeptObjectsAreMadeOnceAndResetAtTheChosenTime) {
  for (const Reuse reuse : {Reuse::reset_on_release, Reuse::reset_on_borrow}) {
    int resets = 0;
    Pool<Probe> pool({.initial = 1, .max = 1, .reuse = reuse, .reset = [&](Probe&) { ++resets; }});
    EXPECT_EQ(Probe::alive, 1);
    Probe* probe = pool.borrow(5);
    EXPECT_EQ(probe->value, 5);
    EXPECT_EQ(resets, 0);
    pool.release(probe);
    EXPECT_FALSE(pool.release(probe));
    expect_faults({"double-release"});
    EXPECT_EQ(resets, reuse == Reuse::reset_on_release ? 1 : 0);
    EXPECT_EQ(pool.borrow(), probe);
    EXPECT_EQ(resets, 1);
    EXPECT_EQ(probe->resets, 0) << "the hook replaces the method";
    EXPECT_EQ(pool.stats().created, 1);
    pool.clear();
    EXPECT_EQ(pool.stats().destroyed, 1);
  }
}

TEST_F(PoolReuse, PrewarmingCanWait) {
  Pool<Probe> pool({.initial = 10, .prewarm = false, .reuse = Reuse::reset_on_release});
  EXPECT_EQ(Probe::alive, 0);
  EXPECT_EQ(pool.prewarm(4), 10);
  EXPECT_EQ(Probe::alive, 4);
  borrow_many(pool, 4);
  EXPECT_EQ(Probe::alive, 4);
}

TEST_F(PoolReuse, TheResetMayBelongToABaseClass) {
  struct Named {
    void forget() { name.clear(); }
    std::string name;
  };
  struct Enemy : Named, Probe {};
  Pool<Enemy> by_method({.reuse = Reuse::reset_on_release});
  by_method.release(by_method.borrow(3));
  EXPECT_EQ(by_method.borrow()->resets, 1);

  Pool<Enemy> by_hook({.reuse = Reuse::reset_on_release, .reset = &Named::forget});
  Enemy* enemy = by_hook.borrow();
  enemy->name.assign(100, 'x');
  by_hook.release(enemy);
  EXPECT_EQ(by_hook.borrow()->name, "");
  EXPECT_GE(enemy->name.capacity(), 100);
}

TEST_F(PoolReuse, WithNoResetAnObjectIsAsNew) {
  for (const Reuse reuse : kEveryReuse) {
    Pool<Bullet> pool({.initial = 1, .max = 1, .reuse = reuse});
    Bullet* bullet = pool.borrow(1.F, 2.F, 3);
    EXPECT_EQ(bullet->damage, 3);
    pool.release(bullet);
    EXPECT_EQ(pool.borrow()->damage, 0);
    EXPECT_EQ(pool.stats().created - pool.stats().destroyed, 1);
  }
}

TEST_F(PoolReuse, ForwardsArgumentsThatCanOnlyBeMoved) {
  struct Owner {
    Owner(std::unique_ptr<int> owned, int& shared) : number(std::move(owned)), outside(shared) {}
    std::unique_ptr<int> number;
    int& outside;
  };
  for (const Reuse reuse : kEveryReuse) {
    int outside = 0;
    Pool<Owner> pool({.initial = 2, .reuse = reuse});
    const Owner* owner = pool.borrow(std::make_unique<int>(4), outside);
    EXPECT_TRUE(*owner->number == 4 && &owner->outside == &outside);
  }
}

TEST_F(PoolReuse, HooksRunInOrder) {
  std::vector<std::string> log;
  Pool<Probe> pool({.reuse = Reuse::reset_on_release,
                    .factory =
                        [&] {
                          log.emplace_back("factory");
                          return Probe(1);
                        },
                    .reset = [&](Probe&) { log.emplace_back("reset"); },
                    .on_borrow = [&](Probe& probe) { log.push_back("borrow " + std::to_string(probe.value)); },
                    .on_release = [&](Probe&) { log.emplace_back("release"); }});
  pool.release(pool.borrow());
  pool.release_later(pool.borrow(2));
  log.emplace_back("collect");
  pool.collect();
  EXPECT_THAT(log, ElementsAre("factory", "borrow 1", "release", "reset", "borrow 2", "collect", "release", "reset"));
}

TEST_F(PoolReuse, AThrowingResetOrInitLosesNoSlot) {
  for (const Reuse reuse : {Reuse::reset_on_release, Reuse::reset_on_borrow}) {
    Pool<Probe> pool({.max = 1, .reuse = reuse});
    Probe* probe = pool.borrow();
    probe->fails_reset = true;
    EXPECT_THROW(pool.release(probe) && pool.borrow() != nullptr, std::runtime_error);
    EXPECT_THROW(static_cast<void>(pool.borrow(-1)), std::runtime_error);
    EXPECT_THAT(states_of(pool), ElementsAre(0, 0, 1));
    const PoolStats stats = pool.stats();
    EXPECT_THAT((std::array{stats.borrowed, stats.returned, stats.created, stats.destroyed}), ElementsAre(1, 1, 2, 2));
    EXPECT_FALSE(pool.borrow()->fails_reset);
    EXPECT_TRUE(pool.verify());
  }
}

TEST_F(PoolReuse, AThrowDuringCollectLeavesTheRestPending) {
  Pool<Probe> pool({.max = 3, .reuse = Reuse::reset_on_release});
  const std::vector<Probe*> probes = borrow_many(pool, 3);
  probes[1]->fails_reset = true;
  for (Probe* probe : probes) pool.release_later(probe);
  EXPECT_THROW(pool.collect(), std::runtime_error);
  EXPECT_THAT(states_of(pool), ElementsAre(0, 1, 2));
}

TEST_F(PoolReuse, AThrowingFactoryUndoesTheInitialPrewarm) {
  const auto third_fails = [] { return Probe(Probe::alive < 2 ? 1 : -1); };
  EXPECT_THROW(Pool<Probe>({.initial = 5, .reuse = Reuse::reset_on_release, .factory = third_fails}),
               std::runtime_error);
}

/// Releases its child when it is reset or destroyed.
struct TreeNode {
  ~TreeNode() { reset(); }
  void reset() {
    if (child != nullptr) pool->release(std::exchange(child, nullptr));
  }
  Pool<TreeNode>* pool = nullptr;
  TreeNode* child = nullptr;
  Probe probe;
};

/// Returns the root. Children lie before their parents, so a sweep meets them first.
TreeNode* borrow_chain(Pool<TreeNode>& pool) {
  TreeNode* root = nullptr;
  for (TreeNode* node : borrow_many(pool, 3)) {
    node->pool = &pool;
    node->child = std::exchange(root, node);
  }
  return root;
}

TEST_F(PoolReuse, AResetMayReleaseChildren) {
  for (const Reuse reuse : kEveryReuse) {
    for (const bool thread_safe : {false, true}) {
      Pool<TreeNode> pool({.thread_safe = thread_safe, .reuse = reuse});
      pool.release(borrow_chain(pool));
      EXPECT_EQ(pool.stats().active, reuse == Reuse::reset_on_borrow ? 2 : 0);
      pool.trim();
      EXPECT_THAT(states_of(pool), ElementsAre(0, 0, 0));
    }
  }
}

TEST_F(PoolReuse, ReclaimingAllReleasesEachObjectOnce) {
  for (const Reuse reuse : kEveryReuse) {
    Pool<TreeNode> pool({.reuse = reuse});
    const std::array roots{borrow_chain(pool), borrow_chain(pool), borrow_chain(pool)};
    pool.release(roots[0]);
    pool.release_later(roots[1]);
    pool.release_all();
    EXPECT_THAT(states_of(pool), ElementsAre(0, 0, 32));
    // No reset may be left over, to release what these borrowers now have.
    borrow_many(pool, 32);
    EXPECT_THAT((std::array{pool.stats().active, pool.stats().returned, pool.stats().refused_releases}),
                ElementsAre(32, 9, 0));
  }
}

TEST_F(PoolReuse, ADestroyedPoolDestroysWhatIsStillOut) {
  for (const Reuse reuse : kEveryReuse) {
    {
      Pool<TreeNode> pool({.reuse = reuse});
      borrow_chain(pool);
      pool.release_later(borrow_chain(pool));
    }
    EXPECT_EQ(Probe::alive, 0);
  }
}

TEST_F(PoolReuse, TheTracerChecksThatAResetCleans) {
  for (const Reuse reuse : {Reuse::reset_on_release, Reuse::reset_on_borrow}) {
    Pool<Bullet> pool({.max = 1,
                       .reuse = reuse,
                       .reset = [](Bullet& bullet) { bullet.x = 0; },
                       .is_clean = [](const Bullet& bullet) { return bullet.x == 0 && bullet.damage == 0; }});
    Bullet* bullet = pool.borrow();
    bullet->x = 1;
    pool.release(bullet);
    bullet = pool.borrow();
    expect_faults({});
    bullet->damage = 1;
    pool.release(bullet);
    EXPECT_NE(pool.borrow(), nullptr);
    expect_faults({"dirty-reset"});
  }
}

}  // namespace
}  // namespace heapwright::test
