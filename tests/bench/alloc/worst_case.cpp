#include <valgrind/callgrind.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <heapwright/heapwright.hpp>
#include <map>
#include <stdexcept>

#include "tests/bench/alloc/race.hpp"
#include "tests/bench/alloc/workloads.hpp"
#include "tests/support/process/sandbox.hpp"

// Callgrind counts inside these functions only, and writes a total after each call.
extern "C" {
[[gnu::noinline]] void* counted_allocate(heapwright::Heap& heap, std::size_t size) { return heap.allocate(size); }
[[gnu::noinline]] void counted_deallocate(heapwright::Heap& heap, void* block) { heap.deallocate(block); }
[[gnu::noinline]] double* counted_borrow(heapwright::Pool<double>& pool) { return pool.borrow(); }
[[gnu::noinline]] void counted_release(heapwright::Pool<double>& pool, double* object) { pool.release(object); }
}

namespace heapwright::bench {
namespace {

constexpr std::size_t kCountedSteps = 10'000;
constexpr std::array kCountedOperations{"allocate", "deallocate", "borrow", "release"};

/// The most instructions that one call of each operation took.
std::map<std::string, long> worst_instructions(std::size_t live_blocks) {
  const test::Sandbox box;
  std::vector<std::string> command{
      "valgrind",       "--tool=callgrind",           "--instr-atstart=no",         "--combine-dumps=yes",
      "--dump-line=no", "--toggle-collect=counted_*", "--callgrind-out-file=counts"};
  for (const std::string operation : kCountedOperations) command.push_back("--dump-after=counted_" + operation);
  command.insert(command.end(),
                 {std::filesystem::read_symlink("/proc/self/exe"), "count", std::to_string(live_blocks)});
  const test::Outcome outcome = box.run(command);
  if (outcome.status != 0) throw std::runtime_error("Callgrind failed:\n" + outcome.err);

  const std::string trigger = "desc: Trigger: --dump-after=counted_";
  const std::string totals = "totals: ";
  std::map<std::string, long> worst;
  std::string operation;
  std::ifstream counts(box.path("counts"));
  for (std::string line; std::getline(counts, line);) {
    if (line.starts_with(trigger)) operation = line.substr(trigger.size());
    if (line.starts_with(totals)) worst[operation] = std::max(worst[operation], std::stol(line.substr(totals.size())));
  }
  return worst;
}

}  // namespace

void run_counted_operations(std::size_t live_blocks) {
  Heap heap({.bytes = live_blocks * 2048, .threading = Threading::none});
  Pool<double> pool({.initial = live_blocks, .thread_safe = false});
  std::mt19937 random(3);
  std::vector<void*> blocks(live_blocks);
  std::vector<double*> objects(live_blocks);
  for (void*& block : blocks) block = heap.allocate(mixed_size(random));
  for (double*& object : objects) object = pool.borrow();
  // Holes first, so that releases merge on both sides and the lists are in use.
  for (std::size_t step = 0; step < live_blocks; ++step) {
    heap.deallocate(std::exchange(blocks[random() % live_blocks], heap.allocate(mixed_size(random))));
  }

  CALLGRIND_START_INSTRUMENTATION;
  for (std::size_t step = 0; step < kCountedSteps; ++step) {
    const std::size_t victim = random() % live_blocks;
    counted_deallocate(heap, blocks[victim]);
    blocks[victim] = counted_allocate(heap, mixed_size(random));
    counted_release(pool, objects[victim]);
    objects[victim] = counted_borrow(pool);
    if (blocks[victim] == nullptr || objects[victim] == nullptr) throw std::runtime_error("out of memory");
  }
  CALLGRIND_STOP_INSTRUMENTATION;
}

void print_worst_case() {
  const auto few = worst_instructions(1000);
  const auto many = worst_instructions(1'000'000);
  std::printf("### The most instructions in one of %zu calls (Callgrind)\n\n", kCountedSteps);
  std::printf("| Operation | 1,000 live | 1,000,000 live |\n|---|--:|--:|\n");
  for (const char* operation : kCountedOperations) {
    std::printf("| `%s` | %ld | %ld |\n", operation, few.at(operation), many.at(operation));
  }
}

}  // namespace heapwright::bench
