#pragma once

#include <cstddef>

namespace heapwright::os {

std::size_t page_bytes() noexcept;

/// Zeroed private pages, or null. `alignment` is a power of two; up to a page it costs nothing.
void* map_pages(std::size_t bytes, std::size_t alignment = 1) noexcept;

/// As map_pages, for large tables of which little is used: nothing is charged until it is touched.
void* map_sparse_pages(std::size_t bytes) noexcept;

void unmap_pages(void* base, std::size_t bytes) noexcept;

/// Changes a mapping's size, keeping its contents. Null on failure, with the old mapping intact.
void* remap_pages(void* base, std::size_t old_bytes, std::size_t new_bytes, bool may_move) noexcept;

/// Puts the mapping at `from` in place of the one at `to`.
bool move_pages(void* from, void* to, std::size_t bytes) noexcept;

/// Gives the memory back to the system. The range stays mapped and reads as zero.
void discard_pages(void* base, std::size_t bytes) noexcept;

/// Whether all of the range, which may start anywhere, is mapped.
bool is_mapped(const void* start, std::size_t bytes) noexcept;

bool protect_pages(void* base, std::size_t bytes, bool accessible) noexcept;

}  // namespace heapwright::os
