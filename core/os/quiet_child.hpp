#pragma once

#include <span>

#include "os/file.hpp"

namespace heapwright::os {

/// Runs a program, looked up in PATH if it has no slash, with `input` as its standard input, and waits for it.
/// True if it exited with 0. The game gets no SIGCHLD and its wait() sees no child; the program inherits no preload
/// and no variable that starts with `hidden_prefix`. `arguments` ends with a null. Never calls malloc.
bool run_quietly(std::span<const char* const> arguments, const File& input, std::string_view hidden_prefix) noexcept;

}  // namespace heapwright::os
