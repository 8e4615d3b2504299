#pragma once

#include <atomic>

#include "tracer/runtime/clock.hpp"
#include "tracer/runtime/settings.hpp"
#include "tracer/stream/session.hpp"

namespace heapwright::tracer {

enum class Role : std::uint8_t {
  unstarted,
  starting,
  /// A launcher drains the session and prints the reports.
  launched,
  /// The process does both itself.
  standalone,
  /// It inherited the preload from a launched process, and is not followed: its malloc is the C library's. It
  /// becomes standalone if it turns out to have heaps or pools of its own.
  bystander,
  /// The child of a fork that is not followed. It is checked and prints its faults, but has no stream.
  forked,
};

/// The tracer's one instance. Constant-initialised and never destroyed.
struct Runtime {
  /// Null in a bystander. Its address stays the same across a fork.
  Session* session = nullptr;
  Clock clock;
  std::atomic<Role> role = Role::unstarted;
  /// The preload serves malloc from instrumented arenas.
  bool traces_malloc = false;
  std::atomic<std::uint32_t> open_leak_scopes = 0;
  /// A heap that is to have guard pages has been allocated from.
  std::atomic<bool> has_met_guarded_heap = false;
  std::uint32_t pid = 0;
  Settings settings;

  [[nodiscard]] std::uint64_t now_ns() const noexcept { return os::monotonic_ns() - session->start_ns; }
  [[nodiscard]] std::uint64_t frame() const noexcept { return session->frame.load(std::memory_order_relaxed); }
};

extern constinit Runtime runtime;

}  // namespace heapwright::tracer
