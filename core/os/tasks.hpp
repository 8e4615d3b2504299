#pragma once

namespace heapwright::os {

/// A thread, as the kernel numbers it.
struct Task {
  int process;
  int thread;
};

Task current_task() noexcept;

/// Keeps errno.
bool has_ended(Task task) noexcept;

}  // namespace heapwright::os
