// What a pool or a heap with many live blocks costs the game's thread. Built both plain and traced.
//
//   live_blocks pool      borrows and releases 1,000 tweens at a time
//   live_blocks N         keeps N blocks live in a heap, and replaces them in random order
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <heapwright/heapwright.hpp>
#include <random>
#include <string_view>
#include <vector>

namespace {

constexpr int kPairs = 2'000'000;

double thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

long resident_bytes() {
  long total_pages = 0;
  long resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

void measure_pool() {
  using Tween = std::array<float, 12>;
  std::array<Tween*, 1000> tweens{};
  heapwright::Pool<Tween> pool({.name = "tweens", .initial = tweens.size()});
  const double start_ns = thread_cpu_ns();
  for (std::size_t done = 0; done < kPairs; done += tweens.size()) {
    for (Tween*& tween : tweens) tween = pool.borrow();
    for (Tween* tween : tweens) pool.release(tween);
    heapwright::frame();
  }
  std::printf("RESULT thread_cpu_ns=%.1f\n", (thread_cpu_ns() - start_ns) / kPairs);
}

void measure_heap(std::size_t live_count) {
  std::vector<void*> blocks(live_count);
  // Touched in advance, so that all memory that becomes resident later is the tracer's.
  heapwright::Heap heap({.name = "blocks", .bytes = (live_count * 256) + (64 << 20), .prefault = true});
  const long resident_before = resident_bytes();

  std::minstd_rand random(1);
  for (void*& block : blocks) block = heap.allocate(16 + random() % 112);
  const double start_ns = thread_cpu_ns();
  for (int pair = 0; pair < kPairs; ++pair) {
    void*& block = blocks[random() % live_count];
    heap.deallocate(block);
    block = heap.allocate(16 + random() % 112);
  }
  const double pair_ns = (thread_cpu_ns() - start_ns) / kPairs;
  if (std::ranges::count(blocks, nullptr) != 0) std::abort();

  std::printf("RESULT thread_cpu_ns=%.1f outside_heap_bytes=%ld\n", pair_ns, resident_bytes() - resident_before);
  for (void* block : blocks) heap.deallocate(block);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "pool") {
    measure_pool();
  } else if (argc == 2 && std::atol(argv[1]) > 0) {
    measure_heap(static_cast<std::size_t>(std::atol(argv[1])));
  } else {
    std::fputs("usage: live_blocks pool|COUNT\n", stderr);
    return 2;
  }
}
