#include "tests/alloc/pool_fixture.hpp"

namespace heapwright::test {
namespace {

using Registry = PoolTest;

TEST_F(Registry, CreatesAPoolForEachTypeAndNameOnFirstUse) {
  PoolRegistry registry;
  EXPECT_EQ(registry.find<Bullet>(), nullptr);
  Bullet* plain = registry.acquire<Bullet>(1.F, 2.F, 3);
  Bullet* tracer = registry.pool<Bullet>("tracers").borrow();
  EXPECT_EQ(registry.pool<Probe>("tracers").borrow(4)->value, 4);
  EXPECT_TRUE(registry.find<Bullet>()->owns(plain) && registry.find<Bullet>("tracers")->owns(tracer));
  EXPECT_TRUE(registry.release(plain) && registry.release(tracer));
  EXPECT_FALSE(registry.release(tracer));
  expect_faults({"double-release"});
  EXPECT_EQ(registry.pool<Bullet>("tracers").stats().refused_releases, 1);
}

TEST_F(Registry, TakesATableOfSettingsAndListsItsPools) {
  PoolRegistry registry;
  EXPECT_TRUE(
      registry.create(PoolOptions<Bullet>{.initial = 8, .max = 8}, PoolOptions<int>{.name = "ids", .initial = 3}));
  EXPECT_FALSE(registry.create(PoolOptions<Bullet>{.initial = 99}));
  EXPECT_NE(registry.acquire<Bullet>(), nullptr);
  std::vector<std::string> lines;
  registry.for_each_summary([&](const PoolRegistry::Summary& status) {
    lines.push_back(std::string(status.name) + ", " + std::string(status.type) + ", " +
                    std::to_string(status.stats.idle));
  });
  EXPECT_THAT(lines, testing::ElementsAre("heapwright::test::Bullet, heapwright::test::Bullet, 7", "ids, int, 3"));
}

TEST_F(Registry, ClearsOnePool) {
  PoolRegistry registry;
  EXPECT_TRUE(registry.acquire<Probe>() != nullptr && registry.pool<Probe>("other").borrow() != nullptr);
  EXPECT_TRUE(registry.clear<Probe>("other"));
  EXPECT_FALSE(registry.clear<Probe>("unknown"));
  EXPECT_EQ(Probe::alive, 1);
}

TEST_F(Registry, ParentsMayReleaseChildrenOfAPoolThatWentFirst) {
  struct Parent {
    explicit Parent(PoolRegistry& owner) : registry(owner), child(owner.acquire<Probe>()) {}
    ~Parent() { registry.release(child); }
    PoolRegistry& registry;
    Probe* child;
  };
  PoolRegistry registry;
  registry.pool<Probe>();
  EXPECT_NE(registry.acquire<Parent>(registry), nullptr);
  registry.clear_all();
  EXPECT_EQ(Probe::alive, 0);
  EXPECT_EQ(registry.pool<Probe>().stats().capacity + registry.pool<Probe>().stats().refused_releases, 0);
  // These are left for the registry's destructor.
  EXPECT_NE(registry.acquire<Parent>(registry), nullptr);
  registry.pool<Parent>().release_later(registry.acquire<Parent>(registry));
}

TEST_F(Registry, RacingThreadsShareOnePoolForEachName) {
  PoolRegistry registry;
  on_threads(4, [&](int) {
    for (int name = 0; name < 50; ++name)
      ASSERT_TRUE(registry.release(registry.pool<int>(std::to_string(name)).borrow()));
  });
  std::vector<std::uint64_t> borrowed;
  registry.for_each_summary([&](const PoolRegistry::Summary& status) { borrowed.push_back(status.stats.borrowed); });
  EXPECT_EQ(borrowed, std::vector<std::uint64_t>(50, 4));
}

TEST_F(Registry, TheGlobalOneNeedsNoSetUp) { EXPECT_TRUE(pools().release(pools().acquire<Bullet>())); }

}  // namespace
}  // namespace heapwright::test
