#pragma once

#include "format/definitions.hpp"

namespace heapwright::tracer {

/// A module can have a new and a delete of its own that no preload replaces, as -static-libstdc++ gives it. Those call
/// malloc and free, so a block that passes between it and another module only seems to change its form.
/// Whether that explains these two forms. The caller holds an arena's lock.
bool may_be_private_operator(format::Form allocated_as, format::StackId allocated, format::Form released_as) noexcept;

}  // namespace heapwright::tracer
