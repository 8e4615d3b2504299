#pragma once

#include <cstddef>

// Tells AddressSanitizer and Valgrind what an allocator does with its memory. Both are found at run time, so one
// build of the library serves a game with or without them. An `allocator` is any address that identifies one.
namespace heapwright::os::checker {

bool is_present() noexcept;

void open_allocator(const void* allocator) noexcept;
/// Forgets its blocks.
void close_allocator(const void* allocator) noexcept;

/// The block becomes accessible and uninitialised.
void allocated(const void* allocator, const void* block, std::size_t bytes) noexcept;
void resized(const void* allocator, const void* block, std::size_t old_bytes, std::size_t new_bytes) noexcept;
void released(const void* allocator, const void* block, std::size_t bytes) noexcept;
void report_bad_release(const void* allocator, const void* block) noexcept;

void forbid(const void* memory, std::size_t bytes) noexcept;
/// The memory becomes accessible, and counts as initialised.
void allow(const void* memory, std::size_t bytes) noexcept;

/// Mapped memory that may hold the only pointer to a block of malloc's, which LeakSanitizer would call a leak.
void add_roots(const void* memory, std::size_t bytes) noexcept;
void remove_roots(const void* memory, std::size_t bytes) noexcept;

/// Between these Valgrind lets this thread touch forbidden memory. They nest.
void begin_own_access() noexcept;
void end_own_access() noexcept;

}  // namespace heapwright::os::checker
