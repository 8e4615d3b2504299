#pragma once

namespace heapwright::os {

/// Runs `work` in another process that shares this one's memory and may stop its threads, while the caller waits. It
/// has a stack and descriptors of its own and gets no signal, and if it crashes, this process goes on. Where no such
/// process can be made, `work` runs on the calling thread. Emulators may give it only a copy of the memory.
void run_in_helper_task(void (*work)(void*), void* argument) noexcept;

}  // namespace heapwright::os
