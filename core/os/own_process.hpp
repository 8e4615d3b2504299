#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "os/text.hpp"

namespace heapwright::os {

std::uint32_t this_process_id() noexcept;

/// The words of the command line, each ended by a zero byte, as far as they fit.
std::string_view read_command_line(std::span<char> into) noexcept;

/// The absolute path of the folder of the module that holds this address; empty if it is unknown.
Path folder_of_module(const void* address) noexcept;

/// Whether the C library or the loader called from here for a need of its own, such as a stream's buffer.
bool is_c_library_internal(std::uintptr_t return_address) noexcept;

/// The definition of a function that the tracer's own stands in front of.
void* next_definition(const char* name) noexcept;
/// Whether calls of this function go to a module other than the one that holds `own`.
bool is_defined_ahead_of(const void* own, const char* name) noexcept;
/// A function of the C++ runtime that is loaded, even if only for a plugin; null if there is none.
void* cxx_runtime_function(const char* name) noexcept;

/// Registers with the C library itself, past any function that stands in front of it.
int on_fork(void (*before)(), void (*in_parent)(), void (*in_child)(), void* module = nullptr) noexcept;

/// Has the system zero the page that holds this byte in every child that gets a copy of the process, however it was
/// made. The page holds nothing else, and is not backed by a file.
void zero_in_children(void* byte) noexcept;

/// fork() takes the lock of the list of streams after its handlers, and a thread that holds it may be in malloc.
/// So a handler that stops malloc takes this first. It is recursive.
void lock_streams() noexcept;
void unlock_streams(bool is_in_child) noexcept;

void add_to_environment(const char* name, const char* value) noexcept;

/// When this is called from a library's destructor, `run` comes after every other destructor.
void on_exit(void (*run)(int status, void*)) noexcept;

[[noreturn]] void end_process_now(int status) noexcept;
void trap_into_debugger() noexcept;

}  // namespace heapwright::os
