#pragma once

#include <atomic>
#include <cstdint>

namespace heapwright::os {

/// Sleeps while `word` holds `expected`, for at most `timeout_ns`. May return early. Works across processes.
void wait_on(const std::atomic<std::uint32_t>& word, std::uint32_t expected, std::uint64_t timeout_ns) noexcept;

void wake_one(const std::atomic<std::uint32_t>& word) noexcept;
void wake_all(const std::atomic<std::uint32_t>& word) noexcept;

void sleep_for(std::uint64_t duration_ns) noexcept;
void yield_thread() noexcept;

/// One step of a spin loop.
inline void relax() noexcept {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace heapwright::os
