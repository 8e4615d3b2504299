#pragma once

#include <atomic>
#include <cstdint>

#include "heapwright/detail/compiler.hpp"

namespace heapwright::detail {

/// Spins briefly, then sleeps. Uncontended it costs one atomic exchange, half of what a mutex does: unlock() is a
/// plain store, so it can miss a thread that is just falling asleep, and sleepers look again after a short time.
class Lock {
 public:
  HEAPWRIGHT_INLINE bool try_lock() noexcept { return is_held_.exchange(1, std::memory_order_acquire) == 0; }

  HEAPWRIGHT_INLINE void lock() noexcept {
    if (!try_lock()) [[unlikely]] {
      wait();
    }
  }

  HEAPWRIGHT_INLINE void unlock() noexcept {
    is_held_.store(0, std::memory_order_release);
    if (has_sleeper_.load(std::memory_order_relaxed)) [[unlikely]] {
      wake();
    }
  }

 private:
  void wait() noexcept;
  void wake() noexcept;

  std::atomic<std::uint32_t> is_held_{0};
  std::atomic<bool> has_sleeper_{false};
};

/// Holds a lock for a scope, if it is needed.
class Hold {
 public:
  HEAPWRIGHT_INLINE explicit Hold(Lock& lock, bool is_needed = true) noexcept : lock_(is_needed ? &lock : nullptr) {
    if (is_needed) lock.lock();
  }
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  HEAPWRIGHT_INLINE ~Hold() {
    if (lock_ != nullptr) lock_->unlock();
  }

 private:
  Lock* lock_;
};

}  // namespace heapwright::detail
