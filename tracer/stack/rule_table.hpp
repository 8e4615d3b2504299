#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "tracer/stack/growing_table.hpp"
#include "tracer/stack/unwind_rule.hpp"

namespace heapwright::tracer::stacks {

/// The unwind rule of every return address seen so far. All threads share it, and none takes a lock.
class RuleTable {
 public:
  [[nodiscard]] bool start() noexcept { return table_.start(); }

  /// Of kind `unknown` for a new address. A plugin's rule may be out of date.
  [[nodiscard]] UnwindRule find(std::uintptr_t return_address) const noexcept {
    const std::span<const Slot> slots = table_.slots();
    for (std::size_t index = home_of(return_address);; ++index) {
      const Slot& slot = slots[index & (slots.size() - 1)];
      const std::uintptr_t key = slot.return_address.load(std::memory_order_relaxed);
      if (key == 0) return {};
      if (key == return_address) return std::bit_cast<UnwindRule>(slot.rule.load(std::memory_order_acquire));
    }
  }

  /// Reads the rule from what is loaded at the address now, and keeps it.
  UnwindRule learn(std::uintptr_t return_address) noexcept;

  void restart_after_fork() noexcept { table_.restart_after_fork(); }

 private:
  /// Claimed by setting the address. The rule is `unknown` until it is stored.
  struct Slot {
    std::atomic<std::uintptr_t> return_address;
    std::atomic<std::uint64_t> rule;
  };

  static std::size_t home_of(std::uintptr_t return_address) noexcept {
    return return_address * 0x9e3779b97f4a7c15 >> 36;
  }
  /// Whether the address had a slot or, with `may_claim`, got one.
  static bool store(std::span<Slot> slots, std::uintptr_t return_address, std::uint64_t rule, bool may_claim) noexcept;

  GrowingTable<Slot> table_;
};

}  // namespace heapwright::tracer::stacks
