#pragma once

#include <array>
#include <atomic>
#include <cstddef>

namespace heapwright::os {

/// In shared memory, tells other processes whether one thread still lives, even across pid namespaces.
class Lifeline {
 public:
  /// Once, by that thread, which calls release() before it unmaps the memory.
  void hold() noexcept;
  void release() noexcept;
  [[nodiscard]] bool is_broken() noexcept;

 private:
  alignas(8) std::array<std::byte, 64> mutex_;
  std::atomic<bool> is_broken_;
};

}  // namespace heapwright::os
