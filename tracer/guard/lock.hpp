#pragma once

#include <atomic>
#include <cstdint>

#include "tracer/runtime/entry.hpp"

namespace heapwright::tracer {

/// A lock that knows its owner, so that a signal handler can tell that waiting would be for ever.
///
/// Unlocking is a plain store, which does not wait for the poison and the ring records to reach the cache. It can
/// therefore miss a thread that is just going to sleep, so sleepers also wake by themselves.
class Lock {
 public:
  [[gnu::always_inline]] bool try_lock() noexcept {
    const ThreadState* nobody = nullptr;
    return owner_.compare_exchange_strong(nobody, &this_thread, std::memory_order_acquire, std::memory_order_relaxed);
  }

  /// Returns the ticks that it had to wait.
  [[gnu::always_inline]] std::uint64_t lock() noexcept { return try_lock() ? 0 : wait_to_lock(); }

  /// False at once if this thread holds it.
  bool try_lock_for(std::uint64_t timeout_ns) noexcept;

  [[gnu::always_inline]] void unlock() noexcept {
    owner_.store(nullptr, std::memory_order_release);
    if (has_sleepers_.load(std::memory_order_relaxed) != 0) [[unlikely]] {
      wake_sleepers();
    }
  }

  /// In the child of a fork, whose other threads are gone. Whether one of those held it.
  bool take_from_the_dead() noexcept { return owner_.exchange(nullptr) != nullptr; }

  [[nodiscard]] bool is_held_by_this_thread() const noexcept {
    return owner_.load(std::memory_order_relaxed) == &this_thread;
  }

 private:
  std::uint64_t wait_to_lock() noexcept;
  bool spin_or_sleep() noexcept;
  void wake_sleepers() noexcept;

  std::atomic<const ThreadState*> owner_ = nullptr;
  std::atomic<std::uint32_t> has_sleepers_ = 0;
};

class Locked {
 public:
  [[gnu::always_inline]] explicit Locked(Lock& lock) noexcept : lock_(lock), wait_ticks_(lock.lock()) {}
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  [[gnu::always_inline]] ~Locked() { lock_.unlock(); }

  [[nodiscard]] std::uint64_t wait_ticks() const noexcept { return wait_ticks_; }

 private:
  Lock& lock_;
  std::uint64_t wait_ticks_;
};

}  // namespace heapwright::tracer
