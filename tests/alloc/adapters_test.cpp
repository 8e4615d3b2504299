#include <array>
#include <map>
#include <stdexcept>

#include "tests/alloc/fixture.hpp"

namespace heapwright::test {
namespace {

class Adapters : public AllocatorTest {
 protected:
  ~Adapters() override { EXPECT_EQ(heap.stats().live_blocks, 0); }
  Heap heap{{.bytes = 256_KiB}};
};

struct alignas(128) CacheLines {
  int value;
};

TEST_F(Adapters, StandardContainersLiveInTheHeap) {
  std::vector<CacheLines, Allocator<CacheLines>> lines(10, heap);
  std::map<int, int, std::less<>, Allocator<std::pair<const int, int>>> numbers(heap);
  numbers[1] = 2;
  const auto shared = std::allocate_shared<int>(Allocator<int>(heap), 3);
  EXPECT_TRUE(heap.owns(lines.data()) && heap.owns(&numbers[1]) && heap.owns(shared.get()));
  EXPECT_EQ(address_of(lines.data()) % 128, 0);
  EXPECT_THROW(lines.reserve(1_MiB), std::bad_alloc);
  EXPECT_THROW(static_cast<void>(lines.get_allocator().allocate(SIZE_MAX / 128 + 2)), std::bad_alloc);
}

TEST_F(Adapters, SwappedContainersReleaseIntoTheRightHeap) {
  Heap other({.bytes = 4_KiB});
  {
    std::vector<int, Allocator<int>> ours(10, heap);
    std::vector<int, Allocator<int>> theirs(10, other);
    EXPECT_NE(ours.get_allocator(), theirs.get_allocator());
    ours.swap(theirs);
  }
  EXPECT_EQ(other.stats().live_blocks, 0);
}

TEST_F(Adapters, PmrContainersLiveInTheHeap) {
  MemoryResource resource(heap);
  std::pmr::vector<std::pmr::string> names(&resource);
  names.emplace_back(100, 'x');
  EXPECT_TRUE(heap.owns(names.data()) && heap.owns(names[0].data()));
  EXPECT_THROW(static_cast<void>(resource.allocate(1_MiB)), std::bad_alloc);
}

TEST_F(Adapters, CreatesAggregatesAndGivesNullWhenFull) {
  auto* lines = create<CacheLines>(heap, 7);
  EXPECT_EQ(lines->value, 7);
  EXPECT_EQ(address_of(lines) % 128, 0);
  destroy(heap, lines);
  EXPECT_EQ((create_unique<std::array<char, 1_MiB>>(heap)), nullptr);
}

TEST_F(Adapters, AThrowingConstructorLeaksNothing) {
  EXPECT_THROW(static_cast<void>(create<std::vector<int>>(heap, SIZE_MAX)), std::length_error);
  EXPECT_EQ(heap.stats().releases, 1);
}

TEST_F(Adapters, DestroysThroughASecondBaseClass) {
  struct First {
    virtual ~First() = default;
  };
  struct Second {
    virtual ~Second() = default;
  };
  struct Both : First, Second {
    explicit Both(std::shared_ptr<int> held) : token(std::move(held)) {}
    std::shared_ptr<int> token;
  };
  const auto token = std::make_shared<int>();
  UniquePtr<Second> owner = create_unique<Both>(heap, token);
  EXPECT_EQ(token.use_count(), 2);
  owner.reset();
  EXPECT_EQ(token.use_count(), 1);
  EXPECT_TRUE(heap.verify());
}

}  // namespace
}  // namespace heapwright::test
