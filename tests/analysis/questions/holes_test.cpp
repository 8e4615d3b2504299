#include "analysis/questions/holes.hpp"

#include <gmock/gmock.h>

#include <heapwright/heapwright.hpp>

#include "tests/analysis/random_game.hpp"

namespace heapwright::analysis {
namespace {

using test::CaptureBuilder;

TEST(Holes, BlameTheSmallSurvivorsAndNotWhatIsGoneOrLarge) {
  CaptureBuilder builder;
  const auto heap = builder.heap("level", 42'000'000);
  const StackId mesh = builder.stack({1});
  const StackId survivor = builder.stack({2});
  const StackId atlas = builder.stack({3});
  builder.allocate(heap, 1'500'000, atlas);
  std::vector<std::uint64_t> meshes;
  for (int index = 0; index < 1000; ++index) {
    meshes.push_back(builder.allocate(heap, 40'000, mesh));
    builder.allocate(heap, 24, survivor);
  }
  for (const std::uint64_t address : meshes) builder.release(heap, address);
  const Capture capture = builder.load();
  const HoleReport report = find_holes(capture.head(), capture.definitions(), heap.id);
  EXPECT_EQ(report.free.holes.size(), 1001);
  EXPECT_THAT(report.classes.at(0), testing::FieldsAre(32'768, 1000, 40'016'000));
  ASSERT_EQ(report.pins.size(), 2);
  const Pin& worst = report.pins[0];
  EXPECT_EQ(std::tuple(worst.stack, worst.blocks, worst.bytes, worst.holes_joined),
            std::tuple(survivor, 1000, 24'000, 1000));
  EXPECT_EQ(worst.largest_free_bytes_without, 42'000'000 - 16 - 1'500'016);
  EXPECT_EQ(std::tuple(report.pins[1].stack, report.pins[1].joined_bytes), std::tuple(atlas, 0));
}

TEST(Holes, PinsAgreeWithReallyReleasingEachSite) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    for (std::size_t site = 0; site < 6; ++site) {
      CaptureBuilder builder;
      test::RandomGame game(builder, seed, seed % 2 == 0);
      const auto heap = game.allocators[0];
      // The rest is filled, so that the largest hole is one among the blocks.
      builder.allocate(heap, (1 << 20) - 60'000);
      game.play(600);
      const Capture before = builder.load();
      const HoleReport report = find_holes(before.head(), before.definitions(), heap.id);
      for (const auto& block : game.live) {
        if (block.allocator == 0 && block.stack == game.stacks[site]) builder.release(heap, block.address);
      }
      const auto pin = std::ranges::find(report.pins, game.stacks[site], &Pin::stack);
      EXPECT_EQ(free_map(builder.load().head(), heap.id).largest_free_bytes,
                pin != report.pins.end() ? pin->largest_free_bytes_without : report.free.largest_free_bytes);
    }
  }
}

TEST(Holes, LargestRequestSucceedsInTheShippingHeapWhicheverHoleIsFirstInItsList) {
  for (const bool releases_larger_first : {false, true}) {
    constexpr std::size_t kBytes = 20'480;
    CaptureBuilder builder;
    const auto recorded = builder.heap("heap", kBytes);
    Heap shipping({.bytes = kBytes, .warn_at_percent = 0});
    std::vector<std::pair<std::uint64_t, void*>> blocks;
    for (const std::size_t size : {8200, 8, 8300, 8})
      blocks.emplace_back(builder.allocate(recorded, size), shipping.allocate(size));
    for (const std::size_t index : {releases_larger_first ? 2 : 0, releases_larger_first ? 0 : 2}) {
      builder.release(recorded, blocks[index].first);
      shipping.deallocate(blocks[index].second);
    }
    const Capture capture = builder.load();
    const HoleReport report = find_holes(capture.head(), capture.definitions(), recorded.id);
    EXPECT_EQ(report.largest_request_bytes, 8200);
    EXPECT_EQ(shipping.largest_request(), releases_larger_first ? 8200 : 8312);
  }
}

}  // namespace
}  // namespace heapwright::analysis
