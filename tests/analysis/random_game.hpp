#pragma once

#include <map>
#include <random>
#include <vector>

#include "tests/support/capture_builder.hpp"

namespace heapwright::test {

/// Plays seeded random requests into a builder, and keeps its own plain account of them.
class RandomGame {
 public:
  struct Allocation {
    std::size_t allocator;
    std::uint64_t address;
    std::uint64_t size;
    format::StackId stack;
  };

  RandomGame(CaptureBuilder& builder, unsigned seed, bool holds_blocks)
      : builder_(builder), random_(seed), holds_blocks_(holds_blocks) {
    allocators = {builder.heap("level", 1 << 20), builder.heap("malloc", 1 << 20, format::AllocatorKind::malloc)};
    allocators.push_back(builder.further_arena(allocators[1], 1 << 20));
    for (std::uint64_t site = 1; site <= 6; ++site) stacks.push_back(builder.stack({site * 16, 0x1000}));
    tags = {format::NameId{}, builder.name("ai"), builder.name("ui")};
  }

  void play(int steps) {
    for (int step = 0; step < steps; ++step) {
      if (below(40) == 0) builder_.frame();
      const std::uint64_t choice = below(10);
      if (live.empty() || (choice < 5 && live.size() < 300)) {
        Allocation block{below(allocators.size()), 0, below(700), stacks[below(stacks.size())]};
        block.address = builder_.allocate(allocators[block.allocator], block.size, block.stack,
                                          {.tag = tags[below(tags.size())],
                                           .latency_ns = static_cast<std::uint32_t>(below(5000)),
                                           .alignment_log2 = static_cast<std::uint8_t>(below(10) == 0 ? 6 : 4)});
        live.push_back(block);
        continue;
      }
      Allocation& block = live[below(live.size())];
      if (choice == 5) {
        block.size = below(900);
        block.address = builder_.reallocate(allocators[block.allocator], block.address, block.size, block.stack);
        continue;
      }
      release(block);
      block = live.back();
      live.pop_back();
    }
  }

  /// Bytes by allocator and stack.
  [[nodiscard]] std::map<std::pair<format::AllocatorId, format::StackId>, std::uint64_t> live_bytes() const {
    std::map<std::pair<format::AllocatorId, format::StackId>, std::uint64_t> bytes;
    for (const Allocation& block : live) bytes[{allocators[block.allocator].id, block.stack}] += block.size;
    return bytes;
  }

  std::vector<CaptureBuilder::Allocator> allocators;
  std::vector<format::StackId> stacks;
  std::vector<format::NameId> tags;
  std::vector<Allocation> live;

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  void release(const Allocation& block) {
    const CaptureBuilder::Allocator allocator = allocators[block.allocator];
    if (!holds_blocks_) return builder_.release(allocator, block.address);
    builder_.hold(allocator, block.address);
    if (++held_[block.allocator] > 8) builder_.evict_oldest(allocator);
  }

  CaptureBuilder& builder_;
  std::mt19937 random_;
  bool holds_blocks_;
  std::map<std::size_t, int> held_;
};

}  // namespace heapwright::test
