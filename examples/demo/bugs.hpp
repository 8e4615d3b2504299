#pragma once

#include <cstdint>

#include <string_view>
#include <vector>

#include "memory.hpp"
#include "options.hpp"

namespace demo {

/// Early, so that a short run has it too.
inline constexpr std::uint64_t kBugFrame = 3;

std::vector<BugDescription> describe_bugs();

/// Does nothing for an empty name. In the plain build, most of these are undefined behaviour.
void plant_bug(std::string_view name, Memory& memory);

}  // namespace demo
