#include <gmock/gmock.h>

#include "analysis/model/layout.hpp"
#include "analysis/questions/sites.hpp"
#include "tests/analysis/random_game.hpp"

namespace heapwright::analysis {
namespace {

using test::CaptureBuilder;
using testing::HasSubstr;

auto live_bytes_by_site(const State& state) {
  std::map<std::pair<AllocatorId, StackId>, std::uint64_t> bytes;
  for (const Site& site : state.sites()) {
    if (site.live_blocks != 0) bytes[{site.allocator, site.stack}] = site.live_bytes;
  }
  return bytes;
}

TEST(State, CountsRequestedBytesAndExtents) {
  CaptureBuilder builder;
  const auto heap = builder.heap("audio", 4096);
  const auto first = builder.allocate(heap, 100);
  builder.allocate(heap, 200);
  builder.release(heap, first);
  builder.end();
  const Capture capture = builder.load();
  const AllocatorState& audio = *capture.head().allocator(heap.id);
  EXPECT_TRUE(capture.status().is_complete());
  EXPECT_EQ(capture.status().events, 5);
  EXPECT_EQ(std::tuple(audio.allocations, audio.releases, audio.allocated_bytes), std::tuple(2, 1, 300));
  EXPECT_EQ(std::tuple(audio.live_blocks, audio.live_bytes, audio.peak_bytes), std::tuple(1, 200, 300));
  EXPECT_EQ(std::tuple(audio.used_bytes, audio.capacity_bytes), std::tuple(208, 4096));
  const FreeMap free = free_map(capture.head(), heap.id);
  EXPECT_EQ(std::tuple(free.holes.size(), free.free_bytes, free.largest_free_bytes),
            std::tuple(2, 4080 - 208, 4080 - 208 - 112));
}

TEST(State, ReallocationInPlaceIsNoAllocation) {
  CaptureBuilder builder;
  const auto heap = builder.heap("heap", 4096);
  const StackId grower = builder.stack({2});
  const auto block = builder.allocate(heap, 100, builder.stack({1}));
  ASSERT_EQ(builder.reallocate(heap, block, 300, grower), block);
  const Capture capture = builder.load();
  const AllocatorState& state = *capture.head().allocator(heap.id);
  EXPECT_EQ(std::tuple(state.allocations, state.allocated_bytes, state.peak_bytes), std::tuple(1, 300, 300));
  EXPECT_THAT(live_bytes_by_site(capture.head()), testing::ElementsAre(testing::Pair(std::pair(heap.id, grower), 300)));
}

TEST(State, AnOldBlockThatIsResizedAndReleasedIsNotShortLived) {
  CaptureBuilder builder;
  const auto heap = builder.heap("heap", 4096);
  const auto block = builder.allocate(heap, 100);
  for (int frame = 0; frame < 5; ++frame) builder.frame();
  builder.release(heap, builder.reallocate(heap, block, 300));
  const Capture capture = builder.load();
  EXPECT_THAT(capture.head().sites(), testing::ElementsAre(testing::Field(&Site::short_lived_blocks, 0)));
}

TEST(State, PeakOfSeveralArenasIsNotTheSumOfTheirPeaks) {
  CaptureBuilder builder;
  const auto first = builder.heap("malloc", 4096, AllocatorKind::malloc);
  const auto second = builder.further_arena(first, 4096);
  builder.release(first, builder.allocate(first, 1000));
  builder.allocate(second, 800);
  builder.allocate(first, 300);
  const Capture capture = builder.load();
  EXPECT_EQ(capture.head().allocator(first.id)->peak_bytes, 1100);
  EXPECT_EQ(capture.head().allocator(first.id)->capacity_bytes, 8192);
}

TEST(State, QuarantinedBlocksAreReleasedAndFreeButDrawn) {
  CaptureBuilder builder(format::Mode::check);
  const auto heap = builder.heap("heap", 4096);
  const auto older = builder.allocate(heap, 100);
  const auto newer = builder.allocate(heap, 100);
  builder.hold(heap, newer);
  builder.hold(heap, older);
  builder.evict_oldest(heap);
  const Capture capture = builder.load();
  const AllocatorState& state = *capture.head().allocator(heap.id);
  EXPECT_EQ(std::tuple(state.live_blocks, state.releases, state.held_blocks), std::tuple(0, 2, 1));
  const Layout drawn = layout(capture.head(), heap.id);
  EXPECT_EQ(drawn.free.fragmentation(), 0);
  ASSERT_EQ(drawn.blocks.size(), 1);
  EXPECT_TRUE(drawn.block_at(older + 50)->is_held);
  EXPECT_EQ(drawn.block_at(newer), nullptr);
}

TEST(State, PendingObjectsAreNeitherActiveNorIdle) {
  CaptureBuilder builder;
  const auto pool = builder.pool("bullets", 24, 10);
  builder.allocate(pool, 24);
  builder.hold(pool, builder.allocate(pool, 24));
  builder.allocate(pool, 24);
  const Capture capture = builder.load();
  const AllocatorState& state = *capture.head().allocator(pool.id);
  EXPECT_EQ(std::tuple(state.live_blocks, state.held_blocks, state.pool_idle()), std::tuple(2, 1, 7));
  EXPECT_EQ(std::tuple(state.peak_blocks, state.peak_blocks_with_held), std::tuple(2, 3));
}

TEST(State, ResetReleasesEveryBlock) {
  CaptureBuilder builder;
  const auto heap = builder.heap("frame", 4096);
  for (int block = 0; block < 5; ++block) builder.allocate(heap, 10);
  builder.reset(heap);
  builder.allocate(heap, 7);
  const Capture capture = builder.load();
  const AllocatorState& state = *capture.head().allocator(heap.id);
  EXPECT_EQ(std::tuple(state.releases, state.live_bytes, state.used_bytes), std::tuple(5, 7, 32));
}

TEST(State, ThreadsSpansCountOnce) {
  CaptureBuilder builder;
  const auto heap = builder.heap("jobs", 1 << 16);
  const auto shard = builder.shard(heap, 1 << 12);
  builder.allocate(shard, 104);
  builder.end();
  const Capture capture = builder.load();
  ASSERT_EQ(capture.status().damage, std::nullopt);
  const AllocatorState& state = *capture.head().allocator(heap.id);
  EXPECT_EQ(std::tuple(state.allocations, state.live_bytes, state.capacity_bytes), std::tuple(1, 104, 1 << 16));
  const Layout drawn = layout(capture.head(), heap.id);
  EXPECT_EQ(std::tuple(drawn.regions.size(), drawn.blocks.size(), drawn.free.holes.size()), std::tuple(1, 1, 2));
  EXPECT_EQ(state.used_bytes + drawn.free.free_bytes, (1 << 16) - 16);
}

TEST(State, BlockLeakedInAThreadsSpanOutlivesTheSpan) {
  CaptureBuilder builder;
  const auto heap = builder.heap("jobs", 1 << 16);
  const auto shard = builder.shard(heap, 1 << 12);
  const auto leaked = builder.allocate(shard, 104);
  builder.close(shard);
  builder.release(heap, leaked - 16);
  builder.close(heap);
  builder.end();
  const Capture capture = builder.load();
  ASSERT_EQ(capture.status().damage, std::nullopt);
  const Layout drawn = layout(capture.head(), heap.id);
  EXPECT_EQ(drawn.block_at(leaked)->size, 104);
  EXPECT_EQ(drawn.free.free_bytes, (1 << 16) - 16 - 112);
  EXPECT_EQ(capture.head().allocator(heap.id)->used_bytes, 112);
}

TEST(State, QuarantinedGuardPageBlockIsNoHole) {
  CaptureBuilder builder(format::Mode::check);
  const auto heap = builder.heap("heap", 4096);
  const Event own{.arena = heap.arena, .address = 1 << 20, .size = 8192, .extent = 8192};
  for (const EventKind kind : {EventKind::add_region, EventKind::allocate, EventKind::hold}) {
    Event event = own;
    event.kind = kind;
    event.form = kind == EventKind::add_region ? format::Form::span : format::Form::plain;
    builder.add(event);
  }
  EXPECT_EQ(free_map(builder.load().head(), heap.id).free_bytes, 4080);
}

TEST(State, DestroyedHeapKeepsItsLastStateButLeavesTheTotal) {
  CaptureBuilder builder;
  const auto level = builder.heap("level", 4096);
  builder.allocate(level, 1000, builder.stack({1}));
  builder.close(level);
  builder.allocate(builder.heap("menu", 4096), 1200, builder.stack({2}));
  builder.end();
  const Capture capture = builder.load();
  const State& state = capture.head();
  EXPECT_TRUE(state.allocator(level.id)->destroyed_ns);
  EXPECT_EQ(state.allocator(level.id)->live_bytes, 1000);
  EXPECT_EQ(layout(state, level.id).blocks.size(), 1);
  EXPECT_EQ(state.peak_bytes(), 1200);
  EXPECT_EQ(state.bytes_at_peak(state.sites()[0]), 0);
  EXPECT_EQ(state.bytes_at_peak(state.sites()[1]), 1200);
}

TEST(State, ThousandsOfDestroyedHeapsShrinkToTotals) {
  CaptureBuilder builder;
  const StackId stack = builder.stack({1});
  for (int round = 0; round < 3000; ++round) {
    const auto heap = builder.heap("scratch", 4096);
    builder.allocate(heap, 10, stack);
    builder.close(heap);
  }
  builder.end();
  const Capture capture = builder.load(CaptureOptions::interactive());
  const State& state = capture.head();
  EXPECT_TRUE(capture.status().is_complete());
  EXPECT_EQ(state.arenas().size(), 1024);
  EXPECT_TRUE(state.allocators().front().is_summary);
  EXPECT_EQ(state.allocators().front().live_bytes, 10);
  EXPECT_FALSE(free_map(state, state.allocators().front().id).is_known);
  EXPECT_TRUE(free_map(state, state.allocators().back().id).is_known);
  ASSERT_EQ(state.sites().size(), 1);
  EXPECT_EQ(state.sites()[0].live_bytes, 30'000);
}

TEST(State, RandomPlayMatchesAPlainAccountAndPassesItsSyncs) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CaptureBuilder builder;
    test::RandomGame game(builder, seed, seed % 2 == 0);
    for (int round = 0; round < 4; ++round) {
      game.play(300);
      builder.sync();
    }
    builder.end();
    const Capture capture = builder.load();
    EXPECT_EQ(capture.status().damage, std::nullopt);
    EXPECT_EQ(live_bytes_by_site(capture.head()), game.live_bytes());
  }
}

TEST(Gap, SyncRestoresBlocksCountersAndHistograms) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const auto play = [seed](bool has_gap) {
      CaptureBuilder builder;
      test::RandomGame game(builder, seed, true);
      game.play(seed % 2 == 0 ? 200 : 0);
      if (has_gap) builder.begin_gap();
      game.play(400);
      if (has_gap) builder.end_gap();
      game.play(20);
      builder.sync();
      game.play(200);
      builder.end();
      return builder.load();
    };
    const Capture whole = play(false);
    const Capture broken = play(true);
    ASSERT_EQ(broken.status().damage, std::nullopt);
    EXPECT_FALSE(broken.status().is_complete());
    EXPECT_TRUE(broken.head().is_known());
    EXPECT_EQ(broken.head().frame(), whole.head().frame());
    EXPECT_EQ(live_bytes_by_site(broken.head()), live_bytes_by_site(whole.head()));
    for (const AllocatorState& truth : whole.head().allocators()) {
      const AllocatorState& synced = *broken.head().allocator(truth.id);
      const auto figures = [](const Totals& of) {
        return std::tuple(of.allocations, of.releases, of.allocated_bytes, of.held_bytes, of.used_bytes,
                          of.capacity_bytes);
      };
      EXPECT_EQ(figures(synced), figures(truth));
      EXPECT_EQ(synced.peak_is_lower_bound, truth.arenas_seen > 1);
      EXPECT_TRUE(synced.peak_bytes == truth.peak_bytes ||
                  (synced.peak_is_lower_bound && synced.peak_bytes < truth.peak_bytes));
      EXPECT_THAT(broken.head().latency(truth.id, Operation::allocate).buckets(),
                  testing::ElementsAreArray(whole.head().latency(truth.id, Operation::allocate).buckets()));
    }
  }
}

TEST(Gap, StateIsUnknownUntilAWholeSyncHasPassed) {
  CaptureBuilder builder;
  const auto heap = builder.heap("heap", 4096);
  builder.allocate(heap, 10);
  builder.end_gap();
  // The end of a sync that began before the gap proves nothing.
  builder.add({.kind = EventKind::sync_all_end});
  const Capture capture = builder.load();
  EXPECT_FALSE(capture.head().is_known());
  EXPECT_FALSE(capture.head().allocator(heap.id)->is_known());
  EXPECT_FALSE(free_map(capture.head(), heap.id).is_known);
  EXPECT_EQ(capture.status().gaps.at(0).to_ns, std::nullopt);
}

TEST(Gap, HeapThatWasDestroyedInItHasOnlyLowerBounds) {
  CaptureBuilder builder;
  const auto heap = builder.heap("heap", 4096);
  builder.allocate(heap, 10);
  builder.begin_gap();
  builder.close(heap);
  builder.end_gap();
  builder.sync();
  const Capture capture = builder.load();
  const AllocatorState& state = *capture.head().allocator(heap.id);
  EXPECT_TRUE(state.destroyed_ns && state.is_summary && state.peak_is_lower_bound && state.counts_are_lower_bound);
}

TEST(Gap, EventsBetweenTheSlicesOfASyncTakeEffect) {
  CaptureBuilder builder;
  builder.define(format::Arena{.id = ArenaId{1}, .allocator = AllocatorId{1}}, "heap");
  builder.end_gap();
  const auto add = [&](EventKind kind, std::uint64_t address = 0, std::uint64_t size = 0) {
    builder.add({.kind = kind, .arena = ArenaId{1}, .address = address, .size = size, .extent = 32});
  };
  add(EventKind::sync_all_begin);
  add(EventKind::allocate, 0x900, 1);
  add(EventKind::sync_begin);
  add(EventKind::release, 0x100);
  add(EventKind::hold, 0x200);
  add(EventKind::allocate, 0x300, 3);
  add(EventKind::sync_block, 0x300, 3);
  add(EventKind::sync_block, 0x400, 4);
  add(EventKind::hold, 0x400);
  add(EventKind::sync_held, 0x200, 2);
  add(EventKind::sync_end, format::block_checksum(0x300, 3), 1);
  add(EventKind::sync_all_end);
  add(EventKind::evict);
  const Capture capture = builder.load();
  ASSERT_EQ(capture.status().damage, std::nullopt);
  EXPECT_EQ(capture.head().live_bytes(), 3);
  EXPECT_EQ(capture.head().block(ArenaId{1}, 0x200), nullptr);
  EXPECT_TRUE(capture.head().block(ArenaId{1}, 0x400)->is_held);
}

TEST(Damage, ImpossibleEventEndsTheReadingAndChangesNoFigure) {
  constexpr ArenaId kArena{1};
  constexpr std::uint64_t kLive = (1ULL << 32) + 16;
  const std::vector<std::pair<Event, std::string>> cases{
      {{.kind = EventKind::allocate, .arena = kArena, .address = kLive, .extent = 32}, "allocated twice"},
      {{.kind = EventKind::allocate, .arena = kArena, .address = 64, .size = 33, .extent = 32}, "does not fit"},
      {{.kind = EventKind::allocate, .arena = kArena, .size = 1ULL << 63, .extent = 1ULL << 63}, "does not fit"},
      {{.kind = EventKind::release, .arena = kArena, .address = 64}, "not live is released"},
      {{.kind = EventKind::resize, .arena = kArena, .address = 64, .extent = 32}, "not live is resized"},
      {{.kind = EventKind::evict, .arena = kArena}, "not held"},
      {{.kind = EventKind::evict, .arena = kArena, .address = kLive}, "not held"},
      {{.kind = EventKind::remove_region, .arena = kArena, .address = 64}, "unknown region"},
      {{.kind = EventKind::open, .arena = kArena}, "opened twice"},
      {{.kind = EventKind::open, .arena = ArenaId{UINT32_MAX}}, "no definition"},
      {{.kind = EventKind::release, .arena = ArenaId{9}, .address = kLive}, "no open arena"},
      {{.kind = EventKind::frame, .size = UINT64_MAX}, "frame's number"},
      {{.kind = EventKind::sync_end, .arena = kArena, .address = 1, .size = 1}, "differ from the game's own"},
  };
  for (const auto& [event, reason] : cases) {
    CaptureBuilder builder;
    const auto heap = builder.heap("heap", 4096);
    ASSERT_EQ(builder.allocate(heap, 10), kLive);
    builder.add(event);
    builder.allocate(heap, 20);
    builder.end();
    const Capture capture = builder.load();
    EXPECT_THAT(capture.status().damage.value_or(""), HasSubstr(reason));
    EXPECT_FALSE(capture.status().is_over_limit) << reason;
    EXPECT_FALSE(capture.status().is_complete());
    EXPECT_EQ(capture.head().live_bytes(), 10) << reason;
    EXPECT_EQ(capture.head().is_known(), event.kind != EventKind::sync_end) << reason;
  }
}

TEST(Damage, OverlappingBlocksGiveNoFreeMap) {
  CaptureBuilder builder;
  const auto heap = builder.heap("heap", 4096);
  builder.add(
      {.kind = EventKind::allocate, .arena = heap.arena, .address = builder.allocate(heap, 100) + 16, .extent = 32});
  builder.end();
  const Capture capture = builder.load();
  EXPECT_THAT(capture.status().damage.value_or(""), HasSubstr("overlap"));
  EXPECT_FALSE(free_map(capture.head(), heap.id).is_known);
}

TEST(Limits, EachStopsTheReadingAndIsNamedButNotCalledDamage) {
  CaptureBuilder builder;
  test::RandomGame(builder, 1, false).play(300);
  builder.end();
  const std::vector<std::pair<Limits, std::string>> cases{
      {{.blocks = 20}, "limit on live blocks"},          {{.sites = 3}, "limit on call sites"},
      {{.open_arenas = 2}, "limit on open arenas"},      {{.arenas = 2}, "limit of 2 heaps and pools"},
      {{.definition_bytes = 999}, "limit of 999 bytes"}, {{.memory_bytes = 999}, "on the reader's memory"}};
  for (const auto& [limits, reason] : cases) {
    const Capture capture = builder.load({.limits = limits});
    EXPECT_TRUE(capture.status().is_over_limit) << reason;
    EXPECT_FALSE(capture.status().is_complete());
    EXPECT_THAT(reasons_incomplete(capture.status(), capture.definitions()),
                testing::ElementsAre(testing::AllOf(HasSubstr(reason), testing::Not(HasSubstr("damage")))));
  }
}

TEST(Limits, TablesThatWereEmptiedStillCountTowardsTheCapOnMemory) {
  for (const int heaps : {1, 12}) {
    CaptureBuilder builder;
    for (int index = 0; index < heaps; ++index) {
      const format::ArenaId arena = builder.heap("heap", 1 << 20).arena;
      for (const EventKind kind : {EventKind::allocate, EventKind::release}) {
        for (std::uint64_t block = 1; block <= 2000; ++block)
          builder.add({.kind = kind, .arena = arena, .address = block * 16, .extent = 16});
      }
      builder.flush();
    }
    const Capture capture = builder.load({.limits = {.memory_bytes = 1 << 20}});
    EXPECT_EQ(capture.status().damage.has_value(), heaps > 1) << capture.status().damage.value_or("");
  }
}

}  // namespace
}  // namespace heapwright::analysis
