#pragma once

#include "tracer/stream/launcher_protocol.hpp"

// The game's side of the launcher's protocol. No descriptor stays open.
namespace heapwright::tracer::launcher {

/// Whether the process descends from `heapwright run` or `check`. The first call fixes the answer.
bool is_named() noexcept;
bool follows_forks() noexcept;

/// Null if the launcher does not want this process recorded, or is gone.
Session* request_session() noexcept;

/// `program_starts` or `program_failed`. Safe in the child of a vfork.
void tell_of_program(LauncherRequest::Kind what, std::uint32_t child = 0) noexcept;

/// Does nothing in a process that is recorded, or has no launcher.
void tell_of_unseen(LauncherRequest::Kind what) noexcept;

}  // namespace heapwright::tracer::launcher
