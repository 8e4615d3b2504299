#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace heapwright::tracer {

/// Tells the child of a fork that ran no handlers, as after _Fork or clone, that its session is still its parent's.
struct ForkWitness {
  enum class Sight : std::uint8_t { parents_session, moving, own_session };
  static constexpr std::size_t kLargestPageBytes = 64 << 10;

  std::array<std::byte, kLargestPageBytes> room_before;
  /// Alone in its page, which the system zeroes in a child.
  std::atomic<Sight> sight;
  std::array<std::byte, kLargestPageBytes> room_after;
};
extern constinit ForkWitness fork_witness [[gnu::visibility("hidden")]];

/// When the process gets its first session.
void watch_for_raw_forks() noexcept;

[[gnu::always_inline]] inline bool is_in_parents_session() noexcept {
  return fork_witness.sight.load(std::memory_order_acquire) != ForkWitness::Sight::own_session;
}
/// Does what the fork's handlers would have done. The thread is inside the tracer and holds no lock.
[[gnu::cold]] void leave_parents_session() noexcept;

/// Holds every lock of the tracer across a fork, and gives the child a session of its own. It is called before any
/// other handler is registered, so that the locks are taken after the game's and released before them.
void handle_forks() noexcept;

}  // namespace heapwright::tracer
