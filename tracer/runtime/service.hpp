#pragma once

#include <string_view>

#include "format/chunk.hpp"

// The tracer's threads. The service thread sends syncs, prints and watches the launcher; it may wait for an arena or
// for ring space. The drain thread, which only a standalone game has, makes that space and so waits for neither.
// Both have descriptors of their own, so they print to the standard error that the game started with.
namespace heapwright::tracer::service {

void start() noexcept;
/// In the child of a fork, which has no threads.
void forget_threads() noexcept;

/// The kernel refuses some namespace calls to a process with several threads. Only a launched game can pause.
void pause() noexcept;
void resume() noexcept;

/// As the main thread ends by pthread_exit: ends the process when the game's last thread has.
void outlive_main_thread() noexcept;

/// Where the game prints for itself.
void print_new_findings(bool waits) noexcept;

/// Starts a capture file, or applies the settings on viewers and the flight recorder. False if that cannot be done.
bool write_capture_to(std::string_view path) noexcept;
bool apply_settings() noexcept;

/// Where the game drains and prints for itself: ends the capture and prints the last report.
void finish(format::End end) noexcept;

}  // namespace heapwright::tracer::service
