#pragma once

#include <cstdint>

#include "tracer/stream/session.hpp"

// How a process under `heapwright run` reaches its launcher: it connects, sends one request and hangs up.
namespace heapwright::tracer {

/// Holds the path of the launcher's socket.
inline constexpr const char* kLauncherVariable = "HEAPWRIGHT_LAUNCHER";
/// Set when forked children should ask for sessions of their own.
inline constexpr const char* kFollowVariable = "HEAPWRIGHT_LAUNCHER_FOLLOWS";

struct LauncherRequest {
  enum class Kind : std::uint32_t {
    /// Answered with the file of a Session, or by hanging up if the process is not to be recorded.
    session,
    /// From a process that is not recorded: it has heaps or pools of its own, or has found a fault. A file follows the
    /// latter, if one could be made: a capture of its definitions so far.
    unseen_allocators,
    unseen_fault,
    /// A program is starting, and should ask for a session. It starts in the process `child`, or else in the sender.
    program_starts,
    /// The sender's exec has failed.
    program_failed,
    /// The sender should have been followed, but was forked in the middle of another thread's allocation.
    unseen_fork,
  };

  std::uint32_t layout_version = Session::kLayoutVersion;
  Kind kind;
  std::uint32_t child = 0;
};

}  // namespace heapwright::tracer
