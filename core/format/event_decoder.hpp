#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "format/event.hpp"

namespace heapwright::format {

/// Replaces `events` with those of an events chunk. False, with none, if the payload is malformed. Every enum in
/// the result is valid; ids, addresses and sizes are whatever the file says.
[[nodiscard]] bool decode_events(std::span<const std::byte> payload, std::vector<Event>& events);

}  // namespace heapwright::format
