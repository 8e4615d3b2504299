#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <new>
#include <thread>
#include <vector>

#include "tests/tracer/process/scenario.hpp"

// What malloc and new promise, and the ways to break one's side of it.
// NOLINTBEGIN(bugprone-*)
namespace {

bool is_aligned(const void* block, std::size_t alignment) {
  return block != nullptr && reinterpret_cast<std::uintptr_t>(block) % alignment == 0;
}

bool holds(const void* block, std::size_t size, char value) {
  for (std::size_t index = 0; index < size; ++index) {
    if (static_cast<const char*>(block)[index] != value) return false;
  }
  return true;
}

bool is_still_mapped(void* block) {
  const auto page = reinterpret_cast<std::uintptr_t>(block) & -static_cast<std::uintptr_t>(getpagesize());
  return msync(reinterpret_cast<void*>(page), 1, MS_ASYNC) == 0;
}

SCENARIO(malloc_contract) {
  errno = EDOM;
  void* empty = std::malloc(0);
  void* other = std::malloc(0);
  REQUIRE(empty != nullptr && empty != other);
  std::free(empty);
  std::free(nullptr);
  REQUIRE(std::realloc(other, 0) == nullptr);

  char* grown = nullptr;
  for (std::size_t size = 1, kept = 0; size < 40'000'000; kept = size, size = size * 3 + 1) {
    grown = static_cast<char*>(std::realloc(grown, size));
    REQUIRE(is_aligned(grown, 16) && holds(grown, kept, 'g') && malloc_usable_size(grown) >= size);
    std::memset(grown, 'g', malloc_usable_size(grown));
  }
  grown = static_cast<char*>(reallocarray(grown, 10, 10));
  REQUIRE(holds(grown, 100, 'g'));

  for (std::size_t alignment = 8; alignment <= 1 << 26; alignment *= 4) {
    void* block = nullptr;
    REQUIRE(posix_memalign(&block, alignment, 100) == 0 && is_aligned(block, alignment));
    std::memset(block, 'a', 100);
    block = std::realloc(block, 3'000'000);
    REQUIRE(holds(block, 100, 'a'));
    std::free(block);
  }
  for (void* block : {valloc(1), pvalloc(1), aligned_alloc(4096, 4096), memalign(3000, 1)}) {
    REQUIRE(is_aligned(block, 4096));
    std::free(block);
  }
  for (int round = 0; round < 200; ++round) {
    const std::size_t size = round % 50 == 0 ? 1'500'000 : 50'000;
    void* zeroed = std::calloc(size, 1);
    REQUIRE(holds(zeroed, size, 0));
    std::free(std::memset(zeroed, 1, size));
  }
  REQUIRE(errno == EDOM && mallinfo2().arena + mallinfo2().hblkhd > 0);

  for (std::size_t less = 0; less < 8192; less += 8) {
    REQUIRE(std::malloc(SIZE_MAX - less) == nullptr && errno == ENOMEM);
    REQUIRE(memalign(4096, SIZE_MAX - less) == nullptr && pvalloc(SIZE_MAX - less) == nullptr);
    REQUIRE(std::realloc(grown, SIZE_MAX - less) == nullptr);
  }
  REQUIRE(std::calloc(SIZE_MAX / 2 + 2, 2) == nullptr && memalign(SIZE_MAX / 2 + 1, 1) == nullptr);
  REQUIRE(posix_memalign(&empty, 24, 1) == EINVAL && holds(grown, 100, 'g'));
  std::free(grown);
}

SCENARIO(new_contract) {
  struct alignas(256) Wide {
    ~Wide() { bytes[0] = 0; }
    char bytes[300];
  };
  for (Wide* one : {new Wide, new (std::nothrow) Wide}) {
    REQUIRE(is_aligned(one, 256));
    delete one;
  }
  for (Wide* many : {new Wide[3], new (std::nothrow) Wide[3]}) delete[] many;
  delete new (std::nothrow) int;
  delete[] new (std::nothrow) int[0];

  static int handler_calls = 0;
  const volatile std::size_t too_much = SIZE_MAX / 4;
  REQUIRE(new (std::nothrow) char[too_much] == nullptr);
  std::set_new_handler([] {
    if (++handler_calls % 2 == 0) throw std::bad_alloc();
  });
  REQUIRE(new (std::nothrow) char[too_much] == nullptr&& handler_calls == 2);
  std::set_new_handler(nullptr);
  try {
    REQUIRE(new char[too_much] == nullptr && false);
  } catch (const std::bad_alloc&) {
    std::puts("thrown");
  }
}

SCENARIO(memory_goes_back) {
  void* large = std::malloc(64 << 20);
  std::free(large);
  REQUIRE(!is_still_mapped(large));

  std::vector<void*> blocks(2000);
  for (void*& block : blocks) block = std::malloc(100'000);
  for (void* block : blocks) std::free(block);
  std::size_t mapped = 0;
  for (void* block : blocks) mapped += is_still_mapped(block) ? 1 : 0;
  REQUIRE(mapped < blocks.size() / 2);
}

SCENARIO(threads_trade_blocks) {
  static std::array<std::atomic<void*>, 64> shared{};
  std::vector<std::jthread> threads(8);
  for (std::size_t index = 0; index < threads.size(); ++index) {
    threads[index] = std::jthread([seed = index]() mutable {
      for (int step = 0; step < 20'000; ++step) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        const std::size_t size = step % 1000 == 0 ? 3'000'000 : (seed >> 40) % 700 + 1;
        void* mine = std::realloc(shared[(seed >> 20) % 64].exchange(nullptr), size);
        std::free(shared[(seed >> 30) % 64].exchange(mine));
      }
    });
  }
  threads.clear();
  for (std::atomic<void*>& block : shared) std::free(block);
}

SCENARIO(threads_take_turns) {
  for (int turn = 0; turn < 50; ++turn) {
    std::free(std::malloc(500'000));
    std::jthread([] { std::free(std::malloc(500'000)); });
  }
}

SCENARIO(mismatches) {
  std::free(new int);
  delete static_cast<int*>(std::malloc(4));
  delete new int[1];
  delete[] new int;
  ::operator delete(::operator new(40), 24);
  struct Counted {
    ~Counted() { value = 0; }
    int value = 1;
  };
  delete new Counted[3];
}

SCENARIO(malloc_misuse) {
  auto* overflowed = static_cast<char*>(std::malloc(2'000'000));
  overflowed[2'000'000] = 0;
  std::free(overflowed);
  void* large = std::malloc(64 << 20);
  std::free(large);
  std::free(large);
  std::free(reinterpret_cast<void*>(UINTPTR_MAX - 15));
  auto* stale = static_cast<char*>(std::malloc(32));
  std::free(stale);
  stale[8] = 1;
}

SCENARIO(read_past_end) { std::printf("%d\n", static_cast<char*>(std::calloc(4800, 1))[4800]); }
SCENARIO(read_before_start) { std::printf("%d\n", static_cast<char*>(std::calloc(4800, 1))[-1]); }
SCENARIO(read_after_free) {
  auto* block = static_cast<char*>(std::malloc(4800));
  std::free(block);
  std::printf("%d\n", block[10]);
}
SCENARIO(write_to_freed_large_block) {
  auto* block = static_cast<char*>(std::malloc(64 << 20));
  std::free(block);
  block[5000] = 1;
}

}  // namespace
// NOLINTEND(bugprone-*)
