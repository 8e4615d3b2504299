#pragma once

#include "os/file.hpp"

// Reports of a game that has no launcher. The installed `heapwright` resolves and prints them; without it they are
// printed here, as module+offset. One thread prints at a time.
namespace heapwright::tracer::printing {

/// At the start, before the game can change its folder or its standard error.
void locate_command() noexcept;

void print_new_findings() noexcept;
/// The rest of them and, if the game got to its exit, the leak report.
void print_last_report() noexcept;

/// Prints from a thread of the game, unless its standard error has become some other file.
void print_directly(void (*print)()) noexcept;

/// A file in memory: a capture that has the definitions so far, and no events. Any thread may ask.
os::File capture_of_findings() noexcept;

/// In the child of a fork.
void restart() noexcept;

}  // namespace heapwright::tracer::printing
