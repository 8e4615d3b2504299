#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <heapwright/heapwright.hpp>
#include <string>
#include <thread>
#include <vector>

#include "tests/tracer/process/scenario.hpp"

// A game that links the tracer.
namespace {

namespace hw = heapwright;
using hw::test::pause_at;

hw::Heap global_heap({.name = "global", .bytes = 64 << 20});

struct FreedByDestructor {
  ~FreedByDestructor() { global_heap.deallocate(block); }
  void* block = global_heap.allocate(99);
} freed_by_destructor;

void overflow_a_block() {
  auto* block = static_cast<char*>(global_heap.allocate(480));
  block[480] = 0;
  global_heap.deallocate(block);
}

SCENARIO(do_nothing) {}

SCENARIO(wait_for_viewers) { pause_at("ready"); }

SCENARIO(overflow_and_leak) {
  for (int repeat = 0; repeat < 3; ++repeat) overflow_a_block();
  REQUIRE(global_heap.allocate(1234) != nullptr);
  std::puts("survived");
  REQUIRE(wait(nullptr) == -1 && errno == ECHILD);
}

SCENARIO(overflow_in_a_known_frame) {
  pthread_setname_np(pthread_self(), "mixer");
  hw::configure({.sweep_blocks_per_frame = 0});
  const hw::Tag tag("voices");
  auto* block = static_cast<char*>(global_heap.allocate(480));
  for (int frame = 0; frame < 10; ++frame) {
    if (frame == 4) hw::sweep();
    if (frame == 6) block[480] = block[481] = block[482] = 'x';
    hw::frame();
  }
  global_heap.deallocate(block);
}

SCENARIO(child_without_handlers_tags) {
  const pid_t child = _Fork();
  if (child == 0) {
    const hw::Tag tag("child's");
    _exit(0);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  const hw::Tag tag("parent's");
  global_heap.deallocate(global_heap.allocate(16));
}

SCENARIO(reset_a_frame_arena) {
  hw::Heap scratch({.name = "scratch", .bytes = 1 << 20});
  for (int frame = 0; frame < 3; ++frame) {
    for (int block = 0; block < 1000; ++block) REQUIRE(scratch.allocate(100) != nullptr);
    scratch.reset();
  }
}

SCENARIO(overflow_then_crash) {
  static_cast<char*>(global_heap.allocate(480))[480] = 0;
  *static_cast<volatile int*>(nullptr) = 1;
}

SCENARIO(capture_from_main) {
  REQUIRE(hw::configure({.capture_path = "configured.hwcap"}));
  REQUIRE(!hw::configure({.capture_path = "missing/folder.hwcap"}));
  global_heap.deallocate(global_heap.allocate(5));
}

SCENARIO(overflow_then_start_again) {
  overflow_a_block();
  execl("/proc/self/exe", "game", "do_nothing", nullptr);
}

SCENARIO(reuse_every_descriptor) {
  closefrom(0);
  for (int descriptor = 0; descriptor < 32; ++descriptor) open("victim", O_RDWR | O_CREAT | O_APPEND, 0600);
  overflow_a_block();
}

SCENARIO(level_leaks_through_malloc) {
  static void* kept = nullptr;
  void* earlier = std::malloc(2 << 20);
  hw::LeakScope level("level1");
  // The stream's buffer and the time zone are the C library's own business.
  std::fclose(std::tmpfile());
  tzset();
  kept = std::malloc(321);
  earlier = std::realloc(earlier, 4 << 20);  // NOLINT(bugprone-suspicious-realloc-usage)
  REQUIRE(level.close().bytes == 321);
  std::free(earlier);
}

/// Eight threads trade blocks until the first signal. Then it prints the heap's own count and waits for a second.
SCENARIO(churn) {
  static std::array<std::atomic<void*>, 4096> shared{};
  hw::Pool<std::array<char, 48>> pool({.name = "pool"});
  std::vector<std::jthread> threads(8);
  for (std::size_t index = 0; index < threads.size(); ++index) {
    threads[index] = std::jthread([&pool, seed = index](const std::stop_token& stop) mutable {
      for (; !stop.stop_requested(); usleep(2000)) {
        for (int step = 0; step < 50; ++step) {
          seed = seed * 6364136223846793005 + 1442695040888963407;
          void* block = global_heap.reallocate(global_heap.allocate((seed >> 50) % 300), (seed >> 40) % 300);
          global_heap.deallocate(shared[(seed >> 20) % shared.size()].exchange(block));
        }
        pool.release(pool.borrow());
        if (seed >> 58 != 0) continue;
        const hw::Heap brief({.name = "brief", .bytes = 4096});
        hw::frame();
      }
    });
  }
  pause_at("ready");
  threads.clear();
  const hw::HeapStats stats = global_heap.stats();
  pause_at(("live " + std::to_string(stats.live_blocks) + " of " + std::to_string(stats.allocations) + ".").c_str());
  for (std::atomic<void*>& block : shared) global_heap.deallocate(block);
}

/// Between two signals, makes far more events than a viewer's queue holds.
SCENARIO(flood) {
  std::vector<void*> blocks(1 << 15);
  pause_at("ready");
  std::uint64_t seed = 1;
  for (int step = 0; step < 3'000'000; ++step) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    global_heap.deallocate(std::exchange(blocks[seed >> 49], global_heap.allocate((seed >> 30) % 1000)));
  }
  pause_at("flooded");
  for (void* block : blocks) global_heap.deallocate(block);
}

}  // namespace
