#include <set>

#include "os/memory_checker.hpp"
#include "tests/alloc/pool_fixture.hpp"

namespace heapwright::test {
namespace {

using testing::ElementsAre;

/// A pool without a lock takes a quicker path, so each test runs on both kinds.
class PoolLending : public PoolTest, public testing::WithParamInterface<bool> {
 protected:
  template <class T>
  static PoolOptions<T> with(PoolOptions<T> options) {
    options.thread_safe = GetParam();
    return options;
  }
};
INSTANTIATE_TEST_SUITE_P(, PoolLending, testing::Bool(),
                         [](const auto& test) { return test.param ? "Locked" : "Unlocked"; });

TEST_P(PoolLending, GrowsInStepsToItsMaximum) {
  Pool<Bullet> pool(with<Bullet>({.name = "bullets", .initial = 32, .grow_by = 10, .max = 64}));
  EXPECT_THAT(states_of(pool), ElementsAre(0, 0, 32));
  std::vector<Bullet*> bullets = borrow_many(pool, 33);
  EXPECT_THAT(states_of(pool), ElementsAre(33, 0, 9));
  for (Bullet* bullet : borrow_many(pool, 31)) bullets.push_back(bullet);
  EXPECT_EQ(pool.borrow(), nullptr);
  EXPECT_EQ(std::set(bullets.begin(), bullets.end()).size(), 64);
  for (Bullet* bullet : bullets) EXPECT_TRUE(pool.release(bullet));
  pool.release(pool.borrow());

  const PoolStats stats = pool.stats();
  EXPECT_THAT((std::array{stats.capacity, stats.peak_active, stats.growths, stats.failures}),
              ElementsAre(64, 64, 4, 1));
  EXPECT_THAT((std::array{stats.borrowed, stats.returned, stats.created, stats.destroyed}), testing::Each(65));
  EXPECT_TRUE(pool.verify());
}

TEST_P(PoolLending, ObjectsStayPutWhileThePoolGrows) {
  Pool<Bullet> pool(with<Bullet>({.grow_by = 1}));
  std::vector<Bullet*> bullets(3000);
  for (int index = 0; index < 3000; ++index) bullets[index] = pool.borrow(0.F, 0.F, index);
  for (int index = 0; index < 3000; ++index) {
    ASSERT_EQ(bullets[index]->damage, index);
    ASSERT_TRUE(pool.release(bullets[index]));
  }
  EXPECT_EQ(pool.borrow()->damage, 0);
  EXPECT_EQ(pool.name(), "heapwright::test::Bullet");
}

TEST_P(PoolLending, HonoursAnyAlignmentAndTheSmallestType) {
  struct alignas(8192) Page {
    char byte;
  };
  Heap parent({.bytes = 1_MiB});
  Pool<Page> pages(with<Page>({.grow_by = 2}));
  Pool<char> carved(with<char>({.grow_by = 2, .alignment = 200, .parent = &parent}));
  Pool<char> bytes(with<char>({}));
  for (Page* page : borrow_many(pages, 5)) EXPECT_TRUE(address_of(page) % 8192 == 0 && pages.release(page));
  for (char* byte : borrow_many(carved, 5)) EXPECT_TRUE(address_of(byte) % 256 == 0 && carved.release(byte));
  for (char* byte : borrow_many(bytes, 100)) EXPECT_TRUE(bytes.release(byte));
}

TEST_P(PoolLending, RefusesADoubleReleaseBeforeAnyDestructorRuns) {
  Pool<Probe> pool(with<Probe>({}));
  const std::vector<Probe*> probes = borrow_many(pool, 2);
  EXPECT_TRUE(pool.release(probes[0]));
  EXPECT_FALSE(pool.release(probes[0]));
  expect_faults({"double-release"});
  EXPECT_EQ(Probe::alive, 1);
  EXPECT_NE(pool.borrow(), pool.borrow());
  EXPECT_EQ(pool.stats().refused_releases, 1);
}

TEST_P(PoolLending, RefusesWhatIsNotItsOwn) {
  Pool<Bullet> pool(with<Bullet>({.name = "ours"}));
  Pool<Bullet> other(with<Bullet>({.name = "theirs"}));
  pool.release(pool.borrow());
  Bullet* ours = pool.borrow();
  Bullet* theirs = other.borrow();
  Bullet local{};
  EXPECT_FALSE(pool.release(theirs));
  EXPECT_FALSE(pool.release(&local));
  EXPECT_FALSE(pool.release(reinterpret_cast<Bullet*>(&ours->y)));
  EXPECT_FALSE(pool.release(nullptr));
  expect_faults({"wrong-allocator", "invalid-release", "invalid-release"});
  EXPECT_TRUE(pool.owns(ours) && !pool.owns(theirs));
  EXPECT_TRUE(pool.release(ours) && other.release(theirs));
}

TEST_P(PoolLending, FindsEveryObjectAmongManyChunksAndAfterATrim) {
  Heap parent({.bytes = 8 << 20});
  Pool<double> pool({.grow_by = 1, .parent = &parent});
  std::vector<double*> objects(20'000);
  for (const std::size_t count : {20'000, 100, 3000}) {
    objects.resize(count);
    for (double*& object : objects) object = pool.borrow();
    double local = 0;
    EXPECT_FALSE(pool.owns(&local));
    for (double* object : objects) {
      ASSERT_FALSE(pool.owns(reinterpret_cast<double*>(reinterpret_cast<char*>(object) + 4)));
      ASSERT_TRUE(pool.release(object));
    }
    pool.trim(count / 400);
  }
}

TEST_P(PoolLending, AtTheLimitItThrowsOrAsksAHandler) {
  Pool<Bullet> throwing(with<Bullet>({.initial = 1, .grow_by = 0, .at_limit = AtLimit::throw_exception}));
  EXPECT_NE(throwing.borrow(), nullptr);
  EXPECT_THROW(static_cast<void>(throwing.borrow()), PoolExhausted);

  Bullet* oldest = nullptr;
  Pool<Bullet> recycling(with<Bullet>({.initial = 5, .max = 1, .on_limit = [&](const PoolStats& stats) {
                                         EXPECT_EQ(stats.active, 1);
                                         return recycling.release(std::exchange(oldest, nullptr));
                                       }}));
  Bullet* first = oldest = recycling.borrow();
  EXPECT_EQ(recycling.borrow(), first);
  EXPECT_EQ(recycling.borrow(), nullptr);
  EXPECT_EQ(recycling.stats().failures, 1);
}

TEST_P(PoolLending, ACarvedPoolUsesAllThatItsParentHas) {
  Heap parent({.bytes = 64_KiB});
  Pool<std::array<char, 1000>> pool(with<std::array<char, 1000>>({.parent = &parent}));
  while (pool.borrow() != nullptr) {
  }
  EXPECT_GE(pool.stats().active, 58);
  pool.clear();
  EXPECT_EQ(parent.stats().used_bytes, 0);
}

TEST_P(PoolLending, ASizeThatCannotBeHadLeavesItEmpty) {
  Pool<Bullet> pool(with<Bullet>({.initial = SIZE_MAX}));
  EXPECT_EQ(pool.stats().capacity, 0);
  EXPECT_NE(pool.borrow(), nullptr);
}

TEST_P(PoolLending, AThrowingConstructorLosesNoSlot) {
  Pool<Probe> pool(with<Probe>({.max = 1}));
  EXPECT_THROW(static_cast<void>(pool.borrow(-1)), std::runtime_error);
  EXPECT_EQ(pool.stats().peak_active, 0);
  pool.release(pool.borrow(1));
  EXPECT_THROW(static_cast<void>(pool.borrow(-1)), std::runtime_error);
  const PoolStats stats = pool.stats();
  EXPECT_THAT((std::array{stats.borrowed, stats.returned, stats.created, stats.destroyed, stats.idle}),
              testing::Each(1));
  EXPECT_EQ(pool.borrow(2)->value, 2);
  EXPECT_TRUE(pool.verify());
}

TEST_P(PoolLending, APendingObjectIsReadableAndNotLent) {
  Pool<Probe> pool(with<Probe>({.max = 1}));
  Probe* probe = pool.borrow(7);
  EXPECT_TRUE(pool.release_later(probe));
  EXPECT_THAT(states_of(pool), ElementsAre(0, 1, 0));
  EXPECT_EQ(pool.borrow(), nullptr);
  EXPECT_FALSE(pool.release(probe));
  expect_faults({"double-release"});
  EXPECT_EQ(probe->value, 7);
  EXPECT_EQ(pool.collect(), 1);
  EXPECT_EQ(Probe::alive, 0);
  EXPECT_EQ(pool.borrow(), probe);
}

TEST_P(PoolLending, IterationSurvivesReleasesAndBorrows) {
  Pool<Probe> pool(with<Probe>({.grow_by = 4}));
  std::vector<Probe*> probes(10);
  for (int index = 0; index < 10; ++index) probes[index] = pool.borrow(index);
  std::vector<int> seen;
  pool.for_each([&](Probe& probe) {
    seen.push_back(probe.value);
    pool.release(probes[probe.value + 1]);
    pool.release(&probe);
    borrow_many(pool, 100);
  });
  EXPECT_THAT(seen, ElementsAre(0, 2, 4, 6, 8));
  EXPECT_TRUE(pool.verify());
}

TEST_P(PoolLending, AHandleGoesStaleForGood) {
  Pool<Bullet> pool(with<Bullet>({.max = 1}));
  Bullet* bullet = pool.borrow();
  const Handle<Bullet> handle = pool.handle_of(bullet);
  EXPECT_EQ(pool.get(handle), bullet);
  EXPECT_EQ(Pool<Bullet>().get(handle), nullptr);
  EXPECT_TRUE(pool.release(handle));
  EXPECT_EQ(pool.handle_of(bullet), Handle<Bullet>());

  EXPECT_EQ(pool.borrow(), bullet);
  EXPECT_EQ(pool.get(handle), nullptr);
  EXPECT_FALSE(pool.release(handle) || pool.release_later(handle) || pool.release(Handle<Bullet>()));
  const Handle<Bullet> second = pool.handle_of(bullet);
  pool.clear();
  EXPECT_NE(pool.borrow(), nullptr);
  EXPECT_EQ(pool.get(second), nullptr);
  EXPECT_EQ(pool.get({}), nullptr);
}

TEST_P(PoolLending, AHandleDoesNotMatchALaterPoolInTheSameMemory) {
  Heap parent({.bytes = 64_KiB});
  Handle<Bullet> old;
  for (int round = 0; round < 2; ++round) {
    Pool<Bullet> pool(with<Bullet>({.parent = &parent}));
    Bullet* bullet = pool.borrow();
    EXPECT_EQ(pool.get(old), nullptr);
    old = pool.handle_of(bullet);
  }
}

TEST_P(PoolLending, ALeaseReleasesOnceUnlessThePoolHasReclaimed) {
  Pool<Probe> pool(with<Probe>({.max = 2}));
  {
    Lease<Probe> first = pool.lease(1);
    Lease<Probe> second = pool.lease(2);
    EXPECT_FALSE(pool.lease());
    first = std::move(second);
    EXPECT_EQ(first->value, 2);
    EXPECT_EQ(pool.stats().active, 1);
  }
  EXPECT_EQ(pool.stats().returned, 2);
  EXPECT_TRUE(pool.release(pool.lease().detach()));

  Lease<Probe> outlived = pool.lease();
  pool.release_all();
  borrow_many(pool, 2);
  outlived.reset();
  EXPECT_EQ(pool.stats().active, 2);
}

TEST_P(PoolLending, TrimsToACountOrARatioAndPrewarmsAgain) {
  Pool<Bullet> pool(with<Bullet>({.initial = 100, .max = 150}));
  Bullet* kept = pool.borrow(1.F, 2.F, 3);
  EXPECT_EQ(pool.trim(200), 0);
  EXPECT_EQ(pool.trim(40), 59);
  EXPECT_EQ(pool.trim_to_ratio(0.25), 30);
  EXPECT_THAT(states_of(pool), ElementsAre(1, 0, 10));
  EXPECT_EQ(pool.prewarm(5), 10);
  EXPECT_EQ(pool.prewarm(1000), 149);
  EXPECT_EQ(pool.stats().growths, 0);
  EXPECT_EQ(kept->damage, 3);
  EXPECT_TRUE(pool.verify());
}

TEST_P(PoolLending, SlotsLieSideBySideWithoutGuards) {
  if (is_check_mode() || os::checker::is_present()) GTEST_SKIP() << "there are guards";
  Pool<Bullet> pool(with<Bullet>({}));
  const std::vector<Bullet*> bullets = borrow_many(pool, 3);
  EXPECT_THAT(bullets, ElementsAre(bullets[0], bullets[0] + 1, bullets[0] + 2));
  pool.release(bullets[0]);
  pool.release(bullets[1]);
  EXPECT_THAT(borrow_many(pool, 3), ElementsAre(bullets[1], bullets[0], bullets[0] + 3));
}

TEST_P(PoolLending, AnOverflowTowardsALiveNeighbourIsFound) {
  if (!is_check_mode()) GTEST_SKIP() << "there are no canaries";
  Pool<Bullet> pool(with<Bullet>({}));
  const std::vector<Bullet*> bullets = borrow_many(pool, 2);
  std::memset(static_cast<void*>(bullets[0]), 0, sizeof(Bullet) + 1);
  EXPECT_FALSE(pool.verify());
  expect_faults({"overflow"});
  EXPECT_TRUE(pool.release(bullets[0]) && pool.release(bullets[1]));
}

}  // namespace
}  // namespace heapwright::test
