#pragma once

#include <cstdint>
#include <string_view>

#include "format/ids.hpp"

namespace heapwright::tracer {
class Catalog;
}

namespace heapwright::tracer::stacks {

/// Defines a line of source, and a stack whose one frame it is. None if there is no room.
format::StackId define_source_site(Catalog& catalog, std::string_view function, std::string_view file,
                                   std::uint32_t line) noexcept;

}  // namespace heapwright::tracer::stacks
