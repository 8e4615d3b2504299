#pragma once

#include <cstdint>
#include <filesystem>

namespace heapwright::os {

/// The machine's memory, or less if a control group or resource limit holds this process to less. 0 if the system
/// does not say. `root` is the folder that holds proc and sys.
std::uint64_t usable_memory_bytes(const std::filesystem::path& root = "/");

}  // namespace heapwright::os
