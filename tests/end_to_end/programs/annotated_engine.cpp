// An engine with allocators of its own. Its argument names what it does.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <heapwright/heapwright.hpp>
#include <map>
#include <random>
#include <string_view>
#include <thread>
#include <vector>

namespace {

namespace hw = heapwright;

/// First fit, in memory from malloc, with a header of 8 bytes and a granule of 16.
class LevelAllocator {
 public:
  static constexpr std::size_t kBytes = 1 << 20;

  LevelAllocator() { annotation.add_region(memory_.data(), kBytes); }

  [[gnu::noinline]] void* allocate(std::size_t size) {
    const std::size_t extent = (size + 8 + 15) / 16 * 16;
    std::size_t start = 0;
    for (auto used = extents_.begin(); used != extents_.end() && used->first - start < extent; ++used) {
      start = used->first + used->second;
    }
    void* block = start + extent <= kBytes ? &memory_[start + 8] : nullptr;
    if (block != nullptr) extents_[start] = extent;
    annotation.note_allocation(block, size);  // the allocator's note
    return block;
  }

  [[gnu::noinline]] void release(void* block) {
    if (annotation.note_release(block)) extents_.erase(static_cast<char*>(block) - memory_.data() - 8);
  }

 private:
  std::vector<char> memory_ = std::vector<char>(kBytes);
  std::map<std::size_t, std::size_t> extents_;

 public:
  hw::AnnotatedHeap annotation{{.name = "level", .header_bytes = 8, .granule_bytes = 16}};
};

/// Leaves 100 journal entries between 100 holes of 1,008 bytes, and 40 of 64 actors out.
void play(bool has_bugs) {
  LevelAllocator level;
  hw::AnnotatedHeap wrapper({.name = "wrapper"});
  hw::AnnotatedPool actors({.name = "actors", .object_bytes = 40, .stride_bytes = 48});
  std::vector<char> slots(64 * 48);
  std::vector<void*> assets;
  std::vector<void*> journal;
  for (std::size_t index = 0; index < 100; ++index) {
    assets.push_back(level.allocate(1000));
    journal.push_back(level.allocate(24));  // the journal
    if (index == 0 || index == 32) actors.add_chunk(&slots[index * 48], 32);
    if (index < 40) actors.note_borrow(&slots[index * 48]);
    hw::frame();
  }
  wrapper.note_allocation(&level, 77);
  level.allocate(LevelAllocator::kBytes);
  for (void* asset : assets) level.release(asset);
  hw::mark("unloaded");
  if (has_bugs) level.release(assets[0]);  // the second release
  if (!has_bugs) level.annotation.note_reset();
  wrapper.note_release(&level);
  actors.note_reset();
}

void report_nonsense() {
  hw::AnnotatedHeap heap({.name = "muddled", .header_bytes = SIZE_MAX, .granule_bytes = 0});
  hw::AnnotatedPool pool({.name = "sizeless"});
  const auto at = [](std::uintptr_t address) { return reinterpret_cast<const void*>(address); };
  heap.add_region(at(1 << 20), 1 << 20);
  for (const std::uintptr_t address : {0x100000UL, 0x100000UL, 0x100010UL, 0x1UL, UINTPTR_MAX}) {
    heap.note_allocation(at(address), 100, SIZE_MAX);
    pool.note_borrow(at(address));
  }
  heap.note_allocation(at(0x200000), SIZE_MAX);
  heap.note_resize(at(0x100000), SIZE_MAX);
  pool.add_chunk(at(1 << 20), SIZE_MAX);
  pool.set_capacity(SIZE_MAX);
  hw::mark("muddled");
  heap.note_reset();
  pool.note_reset();
}

/// The address is an offset into the memory of a device.
void crash_at_a_released_address() {
  hw::AnnotatedHeap video({.name = "video"});
  auto* volatile offset = reinterpret_cast<volatile char*>(0x10000);
  video.note_allocation(const_cast<char*>(offset), 256);
  video.note_release(const_cast<char*>(offset));
  *offset = 1;
}

/// Keeps 5,000 blocks of 11 bytes, while two threads allocate, release and reset until SIGUSR1 comes.
void churn() {
  sigset_t go_on;
  sigemptyset(&go_on);
  sigaddset(&go_on, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &go_on, nullptr);
  hw::AnnotatedHeap kept({.name = "kept"});
  hw::AnnotatedHeap scratch({.name = "scratch"});
  std::vector<char> memory(1 << 20);
  kept.add_region(memory.data(), memory.size());
  for (std::size_t index = 0; index < 5000; ++index) kept.note_allocation(&memory[index * 16], 11);  // kept early

  std::atomic<bool> is_over = false;
  const auto work = [&](hw::AnnotatedHeap& heap, bool resets) {
    for (std::mt19937 random(1); !is_over; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      const std::size_t count = random() % 1000;
      for (std::size_t index = 0; index < count; ++index) heap.note_allocation(&memory[100'000 + index * 16], 16);
      resets ? heap.note_reset() : heap.note_reset(&memory[100'000], 16'000);
    }
  };
  std::thread first(work, std::ref(kept), false);
  std::thread second(work, std::ref(scratch), true);
  std::puts("ready");
  std::fflush(stdout);
  int signal = 0;
  sigwait(&go_on, &signal);
  is_over = true;
  first.join();
  second.join();
  hw::mark("over");
  kept.note_reset();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view scenario = argc == 2 ? argv[1] : "";
  if (scenario == "clean" || scenario == "bugs") {
    play(scenario == "bugs");
  } else if (scenario == "nonsense") {
    report_nonsense();
  } else if (scenario == "crash") {
    crash_at_a_released_address();
  } else if (scenario == "churn") {
    churn();
  } else {
    return 2;
  }
}
