#pragma once

#include <span>
#include <string_view>

namespace heapwright::test {

struct StackScenario {
  std::string_view name;
  void (*run)();
};

/// Kinds of stack, and things that a process does around a capture.
std::span<const StackScenario> stack_scenarios();
std::span<const StackScenario> process_scenarios();

}  // namespace heapwright::test
