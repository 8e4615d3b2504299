#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "os/file.hpp"

// For the tools only: these may allocate and throw.
namespace heapwright::os {

/// Never blocks, not even on a listener whose process is stopped. False only if nothing listens there.
bool has_listener(const char* path) noexcept;

/// A connected socket. Throws std::runtime_error with the cause, also when `is_cancelled` is set.
File connect_tcp(const std::string& host, const std::string& port, std::uint32_t timeout_ms,
                 const std::atomic<bool>& is_cancelled);

}  // namespace heapwright::os
