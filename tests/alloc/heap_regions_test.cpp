#if defined(__linux__)
#include <sys/resource.h>
#endif

#include <array>
#include <optional>

#include "heapwright/detail/tlsf.hpp"
#include "os/memory_checker.hpp"
#include "tests/alloc/fixture.hpp"

namespace heapwright::test {
namespace {

using HeapRegions = AllocatorTest;
using HeapShortage = AllocatorTest;

TEST_F(HeapRegions, StaysInsideTheCallersMemoryAtAnyOffset) {
  for (std::size_t offset = 1; offset <= 17; ++offset) {
    std::vector<std::byte> buffer(1100, std::byte{0x5A});
    {
      Heap heap({.memory = std::span(buffer).subspan(offset, 1000)});
      const std::size_t size = heap.largest_request();
      void* block = std::memset(heap.allocate(size), 0, size);
      EXPECT_EQ(address_of(block) % 16, 0);
      heap.deallocate(block);
    }
    EXPECT_TRUE(is_filled_with(buffer.data(), offset, 0x5A));
    EXPECT_TRUE(is_filled_with(buffer.data() + offset + 1000, 100 - offset, 0x5A));
  }
}

TEST_F(HeapRegions, ARegionThatHoldsABlockCannotBeRemoved) {
  std::vector<std::byte> extra(16_KiB);
  Heap heap({.bytes = 1_KiB});
  EXPECT_EQ(heap.allocate(8_KiB), nullptr);
  ASSERT_TRUE(heap.add_region(extra));
  void* block = heap.allocate(8_KiB);
  ASSERT_NE(block, nullptr);
  EXPECT_FALSE(heap.remove_region(extra.data()));
  heap.deallocate(block);
  EXPECT_FALSE(heap.remove_region(extra.data() + 16));
  EXPECT_TRUE(heap.remove_region(extra.data()));
  EXPECT_FALSE(heap.remove_region(extra.data()));
  EXPECT_EQ(heap.stats().capacity_bytes, 1_KiB);
  EXPECT_EQ(heap.allocate(8_KiB), nullptr);
  std::ranges::fill(extra, std::byte{1});
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapRegions, RefusesARegionThatIsTinyOrOverlapsAndLeavesItUntouched) {
  std::vector<std::byte> buffer(64_KiB);
  const std::span all(buffer);
  Heap heap({.memory = all.subspan(16_KiB, 16_KiB), .prefault = true});
  const std::size_t size = heap.largest_request();
  const void* block = std::memset(heap.allocate(size), 3, size);
  for (const auto refused : {all.first(0), all.first(39), all.first(20_KiB), all.subspan(20_KiB, 1_KiB), all}) {
    EXPECT_FALSE(heap.add_region(refused)) << refused.size();
  }
  EXPECT_TRUE(is_filled_with(block, size, 3));
  EXPECT_TRUE(heap.add_region(all.first(16_KiB)));
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapRegions, TheLargestRegionIsJustUnderATebibyte) {
  constexpr std::size_t kTebibyte = std::size_t{1} << 40;
  EXPECT_EQ(detail::UsableRange::of(4096, kTebibyte - 16).extent, kTebibyte - 32);
  EXPECT_EQ(detail::UsableRange::of(4096, kTebibyte).extent, kTebibyte - 16);
  EXPECT_EQ(detail::UsableRange::of(4096, kTebibyte + 16).extent, 0);
  EXPECT_EQ(detail::UsableRange::of(UINTPTR_MAX - 4095, 8192).extent, 0);
  for (const std::size_t bytes : {std::size_t{1}, kTebibyte + 16, SIZE_MAX}) {
    Heap heap({.bytes = bytes});
    EXPECT_EQ(heap.stats().capacity_bytes, 0);
    EXPECT_EQ(heap.allocate(1), nullptr);
  }
}

TEST_F(HeapRegions, GrowsInStepsUpToItsLimitAndTrimsBack) {
  Heap heap({.bytes = 64_KiB, .max_bytes = 640_KiB, .grow_by_bytes = 64_KiB});
  std::vector<void*> blocks;
  while (void* block = heap.allocate(30_KiB)) blocks.push_back(block);
  EXPECT_EQ(blocks.size(), 20);
  EXPECT_EQ(heap.stats().capacity_bytes, 640_KiB);
  EXPECT_EQ(heap.stats().growths, 9);

  for (void* block : std::span(blocks).first(19)) heap.deallocate(block);
  EXPECT_EQ(heap.trim(), 8 * 64_KiB);
  EXPECT_EQ(heap.stats().capacity_bytes, 128_KiB);
  EXPECT_TRUE(heap.verify());
}

TEST_F(HeapRegions, GrowsByMoreThanAStepForALargeRequest) {
  Heap heap({.max_bytes = kNoLimit, .grow_by_bytes = 4_KiB});
  void* block = std::memset(heap.allocate(1_MiB, std::align_val_t{64_KiB}), 4, 1_MiB);
  block = heap.reallocate(block, 3_MiB);
  ASSERT_NE(block, nullptr);
  EXPECT_EQ(address_of(block) % 64_KiB, 0);
  EXPECT_TRUE(is_filled_with(block, 1_MiB, 4));
  EXPECT_EQ(heap.stats().growths, 2);
}

TEST_F(HeapRegions, EmptyRegionsMakeWayForALargerOne) {
  Heap heap({.max_bytes = 256_KiB, .grow_by_bytes = 64_KiB});
  while (heap.allocate(60_KiB) != nullptr) {
  }
  heap.reset();
  EXPECT_NE(heap.allocate(200_KiB), nullptr);
}

#if defined(__linux__)
TEST_F(HeapRegions, APrefaultedHeapTakesNoPageFaults) {
  if (detail::kIsTraced || os::checker::is_present()) GTEST_SKIP() << "the checker takes faults of its own";
  const auto faults_to_fill = [](bool prefault) {
    Heap heap({.bytes = 1_MiB, .prefault = prefault});
    auto* block = static_cast<volatile char*>(heap.allocate(1000_KiB));
    rusage before{};
    rusage after{};
    getrusage(RUSAGE_THREAD, &before);
    for (std::size_t offset = 0; offset < 1000_KiB; offset += 4_KiB) block[offset] = 1;
    getrusage(RUSAGE_THREAD, &after);
    return after.ru_minflt - before.ru_minflt;
  };
#if defined(__SANITIZE_THREAD__)
  EXPECT_LT(faults_to_fill(true), faults_to_fill(false));
#else
  EXPECT_LT(faults_to_fill(true) * 10, faults_to_fill(false));
#endif
}
#endif

TEST_F(HeapRegions, CarvedMemoryIsUsedInTheParentAndCountedInTheChild) {
  Heap parent({.name = "parent", .bytes = 1_MiB});
  {
    Heap child({.name = "child", .bytes = 64_KiB, .parent = &parent, .max_bytes = 512_KiB});
    Pool<double> pool({.initial = 100, .parent = &parent});
    void* block = child.allocate(100_KiB);
    double* object = pool.borrow();
    EXPECT_TRUE(parent.owns(block) && parent.owns(object));
    EXPECT_EQ(child.stats().live_blocks, 1);
    EXPECT_EQ(parent.stats().live_blocks, 0);
    EXPECT_EQ(parent.stats().allocations, 0);
    EXPECT_GT(parent.stats().used_bytes, 164_KiB);
    EXPECT_FALSE(parent.reset());
    EXPECT_TRUE(parent.verify() && child.verify());
    child.deallocate(block);
    pool.release(object);
  }
  EXPECT_EQ(parent.stats().used_bytes, 0);
  EXPECT_TRUE(parent.reset());
}

TEST_F(HeapRegions, AChildTakesWhatItsParentHasLeft) {
  Heap parent({.bytes = 100_KiB});
  Heap child({.bytes = 64_KiB, .parent = &parent, .max_bytes = kNoLimit});
  int blocks = 0;
  while (child.allocate(1000) != nullptr) ++blocks;
  EXPECT_GT(blocks, 90);
  EXPECT_EQ(parent.stats().failures, 0);
  EXPECT_EQ(child.stats().failures, 1);
}

TEST_F(HeapShortage, WarnsOnceAtNinetyPercentAndAgainAfterRelief) {
  std::vector<std::size_t> used_at_warning;
  Heap heap({.bytes = 100'000,
             .on_usage_warning = [&](const HeapStats& stats) { used_at_warning.push_back(stats.used_bytes); }});
  void* most = heap.allocate(89'000);
  EXPECT_THAT(used_at_warning, testing::IsEmpty());
  for (int round = 0; round < 3; ++round) heap.deallocate(heap.allocate(2000));
  EXPECT_THAT(used_at_warning, testing::ElementsAre(testing::Gt(91'000)));

  heap.deallocate(most);
  heap.deallocate(heap.allocate(10));
  heap.deallocate(heap.allocate(95'000));
  EXPECT_EQ(heap.stats().usage_warnings, 2);
}

TEST_F(HeapShortage, AGrowingHeapWarnsByItsLimit) {
  Heap limited({.bytes = 64_KiB, .max_bytes = 1_MiB, .warn_at_percent = 50});
  Heap unlimited({.bytes = 64_KiB, .max_bytes = kNoLimit});
  Heap silent({.bytes = 64_KiB, .warn_at_percent = 0});
  for (Heap* heap : {&limited, &unlimited, &silent}) {
    EXPECT_NE(heap->allocate(63_KiB), nullptr);
    EXPECT_EQ(heap->stats().usage_warnings, 0);
  }
  EXPECT_NE(limited.allocate(500_KiB), nullptr);
  EXPECT_EQ(limited.stats().usage_warnings, 1);
}

TEST_F(HeapShortage, TellsExhaustionFromFragmentation) {
  std::optional<OutOfMemory> last;
  std::string message;
  Heap heap({.name = "level", .bytes = 64_KiB, .on_out_of_memory = [&](const OutOfMemory& report) {
               last = report;
               message = report.message;
               return false;
             }});
  std::vector<void*> blocks;
  while (void* block = heap.allocate(1000)) blocks.push_back(block);
  EXPECT_EQ(last->cause, OutOfMemory::Cause::exhaustion);
  EXPECT_THAT(message, testing::StartsWith("heap \"level\" is exhausted: 1000 bytes were requested"));
  EXPECT_EQ(message.find("guards") != std::string::npos, is_check_mode());

  for (std::size_t index = 0; index + 1 < blocks.size(); index += 2) heap.deallocate(blocks[index]);
  EXPECT_EQ(heap.allocate(5000), nullptr);
  EXPECT_EQ(last->cause, OutOfMemory::Cause::fragmentation);
  EXPECT_EQ(last->requested_bytes, 5000);
  EXPECT_THAT(last->largest_request_bytes, testing::AllOf(testing::Ge(1000), testing::Lt(1100)));
  EXPECT_GT(last->stats.free_bytes, 30'000);
  EXPECT_THAT(message, testing::HasSubstr("is fragmented"));
}

TEST_F(HeapShortage, AHandlerMayMakeRoomAndMayRunOutItself) {
  void* cache = nullptr;
  int calls = 0;
  Heap heap({.bytes = 64_KiB, .on_out_of_memory = [&](const OutOfMemory&) {
               ++calls;
               EXPECT_EQ(heap.allocate(1_MiB), nullptr);
               heap.deallocate(cache);
               return std::exchange(cache, nullptr) != nullptr;
             }});
  cache = heap.allocate(40_KiB);
  EXPECT_NE(heap.allocate(40_KiB), nullptr);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(heap.allocate(40_KiB), nullptr);
  EXPECT_EQ(calls, 2);
}

}  // namespace
}  // namespace heapwright::test
