#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "os/file.hpp"
#include "os/metadata_pages.hpp"

// What is mapped in this process. Nothing here faults or allocates.
namespace heapwright::os {

/// Whether the aligned word at the address can be read. One system call, which keeps errno.
bool is_readable(std::uintptr_t address) noexcept;

struct Mapping {
  AddressRange range;
  bool is_readable;
  bool is_writable;
  bool is_shared;
  /// The absolute path of a file, a name in brackets such as "[stack]", or empty.
  std::string_view name;
};

/// Lists the mappings in the order of their addresses.
class MappingReader {
 public:
  static constexpr std::size_t kBufferBytes = 16384;

  explicit MappingReader(std::span<char, kBufferBytes> buffer) noexcept;

  /// The name lives until the next call.
  std::optional<Mapping> next() noexcept;
  [[nodiscard]] bool has_failed() const noexcept { return has_failed_; }

 private:
  std::optional<std::string_view> next_line() noexcept;

  File file_;
  std::span<char> buffer_;
  std::string_view unread_;
  bool has_failed_ = false;
};

}  // namespace heapwright::os
