#pragma once

namespace heapwright::os {

/// Runs `run(argument)` among this thread's thread_local destructors. At most once a thread.
/// `run` must use no thread_local variable, because MinGW has freed them all by then.
void at_thread_exit(void (*run)(void*), void* argument) noexcept;

}  // namespace heapwright::os
