#pragma once

#include "heapwright/heap.hpp"

namespace heapwright {
inline namespace HEAPWRIGHT_BUILD {

/// The heap behind `new`, in a program that has included heapwright/adapters/global_new.hpp. It is made by the first
/// call and never destroyed, so it serves static constructors and destructors too.
Heap& global_heap() noexcept;

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright
