#pragma once

#include <cstdint>
#include <utility>

#include "tracer/runtime/fork.hpp"
#include "tracer/stack/capture.hpp"
#include "tracer/stream/ring_record.hpp"

namespace heapwright::tracer {

class HeapArena;

struct ThreadState {
  ring::Label label{};
  HeapArena* malloc_arena = nullptr;
  /// Calls left until the thread's name is read again; a thread is often named after its first allocation.
  std::uint32_t calls_until_refresh = 1;
  std::uint32_t refresh_period = 0;
  std::uint32_t name_hash = 0;
  /// What a nested call gets for its stack: none, but in a SourceScope.
  format::StackId nested_stack{};
  std::uint16_t no_allocation_scopes = 0;
  /// The tracer is running on this thread, so a malloc now is the loader's, libunwind's or a signal handler's.
  bool is_inside = false;
  /// Something waits for the thread to hold no lock: faults to deliver, or blocks to release.
  bool has_chores = false;
  bool is_delivering = false;
};

extern constinit thread_local ThreadState this_thread [[gnu::tls_model("initial-exec")]];

/// Defines the thread in the catalog, or renames it.
void refresh_this_thread() noexcept;
void do_chores() noexcept;
void create_thread_exit_hook() noexcept;
/// For the main thread, whose end matters even if it never allocates.
void arm_thread_exit_hook() noexcept;

/// One call from the game into the tracer, which has started and has a session.
class Entry {
 public:
  [[gnu::always_inline]] Entry() noexcept : is_nested_(this_thread.is_inside) {
    this_thread.is_inside = true;
    if (is_in_parents_session() && !is_nested_) [[unlikely]] {
      leave_parents_session();
    }
    if (--this_thread.calls_until_refresh == 0) [[unlikely]] {
      refresh_this_thread();
    }
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  [[gnu::always_inline]] ~Entry() {
    this_thread.is_inside = is_nested_;
    if (this_thread.has_chores && !is_nested_) [[unlikely]] {
      do_chores();
    }
  }

  /// Before any lock is taken. A nested call gets none, because the outer one may hold a lock or be unwinding.
  [[gnu::always_inline]] format::StackId stack(CallSite site) const noexcept {
    return is_nested_ ? this_thread.nested_stack : stacks::capture(site);
  }

 private:
  bool is_nested_;
};

}  // namespace heapwright::tracer
