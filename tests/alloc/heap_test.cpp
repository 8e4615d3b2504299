#include <array>
#include <set>

#include "os/memory_checker.hpp"
#include "tests/alloc/fixture.hpp"

namespace heapwright::test {
namespace {

using HeapBlocks = AllocatorTest;

std::vector<void*> fill_heap(Heap& heap, std::size_t size) {
  std::vector<void*> blocks;
  while (void* block = heap.allocate(size)) blocks.push_back(block);
  return blocks;
}

TEST_F(HeapBlocks, TinyBlocksAreDistinctAndAligned) {
  Heap heap({.bytes = 64_KiB});
  std::set<void*> blocks;
  for (std::size_t index = 0; index < 100; ++index) {
    void* block = heap.allocate(index % 2);
    ASSERT_NE(block, nullptr);
    EXPECT_EQ(address_of(block) % 16, 0);
    std::memset(block, 0xFF, index % 2);
    blocks.insert(block);
  }
  EXPECT_EQ(blocks.size(), 100);
  EXPECT_TRUE(heap.verify());
  for (void* block : blocks) heap.deallocate(block);
  heap.deallocate(nullptr);
  EXPECT_EQ(heap.stats().used_bytes, 0);
}

TEST_F(HeapBlocks, ABlockCostsOneHeaderWord) {
  if (is_check_mode()) GTEST_SKIP() << "guards add to it";
  Heap heap({.bytes = 64_KiB});
  void* first = heap.allocate(56);
  EXPECT_EQ(address_of(heap.allocate(56)) - address_of(first), 64);
  EXPECT_EQ(heap.stats().used_bytes, 128);
}

TEST_F(HeapBlocks, HonoursEveryAlignmentAndRefusesOthers) {
  Heap heap({.bytes = 8_MiB});
  for (std::size_t alignment = 1; alignment <= 1_MiB; alignment *= 2) {
    void* block = heap.allocate(100, std::align_val_t{alignment});
    ASSERT_NE(block, nullptr);
    EXPECT_EQ(address_of(block) % std::max<std::size_t>(alignment, 16), 0);
  }
  for (const std::size_t alignment : {std::size_t{0}, std::size_t{48}, SIZE_MAX, SIZE_MAX / 2 + 1}) {
    EXPECT_EQ(heap.allocate(100, std::align_val_t{alignment}), nullptr) << alignment;
  }
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapBlocks, ZeroesReusedMemory) {
  Heap heap({.bytes = 4_KiB});
  heap.deallocate(std::memset(heap.allocate(3000), 0xAB, 3000));
  EXPECT_TRUE(is_filled_with(heap.allocate_zeroed(300, 10), 3000, 0));
}

TEST_F(HeapBlocks, SizesThatWouldWrapGiveNull) {
  for (const std::size_t max_bytes : {std::size_t{0}, kNoLimit}) {
    Heap heap({.bytes = 64_KiB, .max_bytes = max_bytes});
    void* kept = std::memset(heap.allocate(100), 7, 100);
    for (std::size_t below = 0; below < 300; ++below) {
      EXPECT_EQ(heap.allocate(SIZE_MAX - below), nullptr);
      EXPECT_EQ(heap.allocate(SIZE_MAX - below, std::align_val_t{256}), nullptr);
      EXPECT_EQ(heap.reallocate(kept, SIZE_MAX - below), nullptr);
    }
    EXPECT_EQ(heap.allocate_zeroed(SIZE_MAX / 2 + 2, 2), nullptr);
    EXPECT_TRUE(is_filled_with(kept, 100, 7));
    EXPECT_EQ(heap.stats().live_blocks, 1);
    EXPECT_TRUE(heap.verify());
  }
}

TEST_F(HeapBlocks, SizesAroundEachLargeClassGiveNull) {
  Heap heap({.bytes = 64_KiB});
  for (int bit = 17; bit < 64; ++bit) {
    for (int offset = -80; offset <= 16; offset += 8) {
      const std::size_t size = (std::size_t{1} << bit) + static_cast<std::size_t>(offset);
      EXPECT_EQ(heap.allocate(size), nullptr);
      EXPECT_EQ(heap.allocate(size, std::align_val_t{32}), nullptr);
    }
  }
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapBlocks, TheLargestRequestSucceedsAndOneMoreByteDoesNot) {
  for (std::size_t boundary = 512; boundary <= 1_MiB; boundary *= 2) {
    for (const std::size_t bytes : {boundary - 16, boundary, boundary + 16, boundary + 32}) {
      Heap heap({.bytes = bytes});
      const std::size_t largest = heap.largest_request();
      EXPECT_GE(largest, bytes - 80);
      EXPECT_EQ(heap.allocate(largest + 1), nullptr);
      EXPECT_NE(heap.allocate(largest), nullptr);
      EXPECT_EQ(heap.largest_request(), 0);
    }
  }
}

TEST_F(HeapBlocks, AFullHeapServesASizeThatWasJustReleased) {
  for (const std::size_t size : {24, 500, 1049, 5000, 70'001}) {
    Heap heap({.bytes = 5 * size + 4_KiB});
    const std::vector<void*> blocks = fill_heap(heap, size);
    fill_heap(heap, 1);
    heap.deallocate(blocks[2]);
    EXPECT_EQ(heap.allocate(size), blocks[2]) << size;
  }
}

TEST_F(HeapBlocks, AFullHeapServesAnAlignedSizeThatWasJustReleased) {
  Heap heap({.bytes = 16_KiB});
  void* block = heap.allocate(1000, std::align_val_t{256});
  fill_heap(heap, 1);
  heap.deallocate(block);
  EXPECT_EQ(heap.allocate(1000, std::align_val_t{256}), block);
}

TEST_F(HeapBlocks, NeighboursMergeInAnyOrder) {
  std::array order{0, 1, 2, 3};
  do {
    Heap heap({.bytes = 8_KiB});
    const std::size_t whole = heap.largest_request();
    const std::array blocks{heap.allocate(1000), heap.allocate(40), heap.allocate(3000), heap.allocate(700)};
    for (const int index : order) heap.deallocate(blocks[index]);
    EXPECT_EQ(heap.largest_request(), whole);
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(HeapBlocks, ReallocatesInPlaceWhereItCan) {
  if (is_check_mode()) GTEST_SKIP() << "check mode may move a block, to catch stale pointers";
  Heap heap({.bytes = 64_KiB});
  void* block = std::memset(heap.reallocate(nullptr, 100), 5, 100);
  EXPECT_EQ(heap.reallocate(block, 60'000), block);
  EXPECT_EQ(heap.reallocate(block, 50), block);
  EXPECT_TRUE(is_filled_with(block, 50, 5));
  EXPECT_EQ(heap.reallocate(block, 0), block);
  EXPECT_EQ(heap.stats().allocations, 1);
  EXPECT_EQ(heap.stats().used_bytes, 32);
}

TEST_F(HeapBlocks, AMovingReallocationKeepsAlignmentAndContents) {
  Heap heap({.bytes = 1_MiB});
  void* block = std::memset(heap.allocate(90, std::align_val_t{512}), 9, 90);
  block = heap.reallocate(block, 100);
  for (const std::size_t size : {2000, 9000, 40'000}) {
    const void* obstacle = heap.allocate(size / 2);
    void* moved = heap.reallocate(block, size);
    ASSERT_TRUE(obstacle != nullptr && moved != nullptr);
    EXPECT_NE(moved, block);
    EXPECT_EQ(address_of(moved) % 512, 0);
    EXPECT_TRUE(is_filled_with(moved, 90, 9));
    block = moved;
  }
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapBlocks, AllOfTheUsableSizeMayBeWritten) {
  Heap heap({.bytes = 64_KiB});
  for (std::size_t size = 0; size < 100; ++size) {
    void* block = heap.allocate(size);
    ASSERT_GE(heap.usable_size(block), size);
    std::memset(block, 0xFF, heap.usable_size(block));
  }
  EXPECT_TRUE(heap.verify());
  EXPECT_EQ(heap.usable_size(nullptr), 0);
}

TEST_F(HeapBlocks, KnowsWhichAddressesAreItsOwn) {
  Heap heap({.bytes = 4_KiB});
  Heap other({.bytes = 4_KiB});
  auto* block = static_cast<char*>(heap.allocate(100));
  EXPECT_TRUE(heap.owns(block) && heap.owns(block + 99));
  EXPECT_FALSE(other.owns(block) || heap.owns(&heap) || heap.owns(nullptr));
}

TEST_F(HeapBlocks, CountsWhatItDoes) {
  Heap heap({.name = std::string("a name that is not kept by the caller"), .bytes = 64_KiB});
  const std::size_t all_free = heap.stats().free_bytes;
  void* large = heap.allocate(10'000);
  EXPECT_NE(heap.allocate(100), nullptr);
  const std::size_t peak = heap.stats().used_bytes;
  heap.deallocate(large);
  EXPECT_EQ(heap.allocate(1_MiB), nullptr);

  const HeapStats stats = heap.stats();
  EXPECT_EQ(heap.name(), "a name that is not kept by the caller");
  EXPECT_EQ(stats.capacity_bytes, 64_KiB);
  EXPECT_THAT(peak, testing::AllOf(testing::Ge(10'100), testing::Le(10'300)));
  EXPECT_EQ(stats.peak_used_bytes, peak);
  EXPECT_EQ(stats.used_bytes + stats.free_bytes, all_free);
  EXPECT_THAT((std::array{stats.live_blocks, stats.allocations, stats.releases, stats.failures}),
              testing::ElementsAre(1, 2, 1, 1));
}

TEST_F(HeapBlocks, ResetReleasesEverythingAndLeaksNothing) {
  Heap heap({.bytes = 64_KiB});
  LeakScope scope("level");
  const std::vector<void*> first_time = fill_heap(heap, 300);
  EXPECT_TRUE(heap.reset());
  EXPECT_EQ(scope.close().blocks, 0);
  EXPECT_EQ(heap.stats().used_bytes, 0);
  EXPECT_EQ(heap.stats().releases, first_time.size());
  EXPECT_EQ(fill_heap(heap, 300), first_time);
}

TEST_F(HeapBlocks, WorksPastFourGibibytes) {
  if (os::checker::is_present()) GTEST_SKIP() << "the checker's own map of it would take a gibibyte";
  Heap heap({.bytes = 4200_MiB});
  if (heap.stats().capacity_bytes == 0) GTEST_SKIP() << "the system will not map that much";
  auto* huge = static_cast<char*>(heap.allocate(4100_MiB));
  ASSERT_NE(huge, nullptr);
  huge[0] = huge[4100_MiB - 1] = 1;
  EXPECT_GE(heap.usable_size(huge), 4100_MiB);
  EXPECT_GT(address_of(heap.allocate(100)), address_of(huge) + 4100_MiB);
  heap.deallocate(huge);
  EXPECT_GE(heap.largest_request(), 4100_MiB);
  EXPECT_GT(heap.stats().peak_used_bytes, 4100_MiB);
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapBlocks, VerifyFindsEachDamagedHeaderBitAndLink) {
  if (detail::kIsTraced || os::checker::is_present()) GTEST_SKIP() << "headers are not within reach";
  Heap heap({.bytes = 4_KiB});
  const std::array blocks{heap.allocate(56), heap.allocate(56), heap.allocate(56), heap.allocate(56)};
  heap.deallocate(blocks[1]);
  auto* hole = static_cast<std::uint64_t*>(blocks[1]);
  // The hole's header, link and footer, then the header after it.
  for (std::uint64_t* word : {hole - 1, hole, hole + 6, hole + 7}) {
    for (const int bit : {0, 1, 4, 5, 6, 9, 20, 39, 63}) {
      *word ^= std::uint64_t{1} << bit;
      EXPECT_FALSE(heap.verify()) << "word " << word - hole << ", bit " << bit;
      *word ^= std::uint64_t{1} << bit;
    }
  }
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapBlocks, VerifyChecksCanariesToo) {
  if (!is_check_mode()) GTEST_SKIP() << "there are none";
  Heap heap({.bytes = 4_KiB});
  auto* block = static_cast<char*>(heap.allocate(33));
  EXPECT_TRUE(heap.verify());
  block[33] = 0;
  EXPECT_FALSE(heap.verify());
  expect_faults({"overflow"});
  heap.deallocate(block);
}

TEST_F(HeapBlocks, ASecondReleaseDoesNoHarm) {
  if (os::checker::is_present()) GTEST_SKIP() << "the checker would stop the test";
  Heap heap({.bytes = 4_KiB});
  const std::array blocks{heap.allocate(100), heap.allocate(100), heap.allocate(100)};
  heap.deallocate(blocks[0]);
  heap.deallocate(blocks[1]);
  heap.deallocate(blocks[1]);
  expect_faults({"double-release"});
  EXPECT_EQ(heap.stats().live_blocks, 1);
  EXPECT_TRUE(heap.verify());
}

}  // namespace
}  // namespace heapwright::test
