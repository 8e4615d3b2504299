#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

// The sections .eh_frame_hdr and .eh_frame of a loaded object, as the Linux Standard Base describes them.
namespace heapwright::tracer::stacks {

/// Takes values off a run of bytes. Past its end they are 0, and it has failed.
class DwarfReader {
 public:
  DwarfReader() noexcept = default;
  DwarfReader(const std::byte* first, std::size_t count) noexcept : rest_(first, count) {}

  [[nodiscard]] bool at_end() const noexcept { return rest_.empty(); }
  [[nodiscard]] bool has_failed() const noexcept { return has_failed_; }
  [[nodiscard]] const std::byte* position() const noexcept { return rest_.data(); }

  template <class Value>
  Value fixed() noexcept {
    Value value{};
    if (const DwarfReader bytes = block(sizeof value); !has_failed_)
      std::memcpy(&value, bytes.position(), sizeof value);
    return value;
  }
  std::uint8_t byte() noexcept { return fixed<std::uint8_t>(); }
  std::uint64_t unsigned_leb() noexcept { return leb(false); }
  std::int64_t signed_leb() noexcept { return static_cast<std::int64_t>(leb(true)); }
  /// A pointer in one of the DW_EH_PE encodings.
  std::uintptr_t encoded(std::uint8_t encoding) noexcept;
  DwarfReader block(std::uint64_t count) noexcept;

 private:
  std::uint64_t leb(bool is_signed) noexcept;

  std::span<const std::byte> rest_;
  bool has_failed_ = false;
};

/// A row of the sorted table in .eh_frame_hdr. Both are offsets from the start of that section.
struct IndexRow {
  std::int32_t function;
  std::int32_t description;
};

/// Empty if the section is null, or not of the one form that linkers write.
std::span<const IndexRow> rows_of_index(const std::byte* unwind_index) noexcept;

/// A function's frame description entry, with what it needs of its common information entry.
struct FrameDescription {
  /// False for signal frames, and for whatever else is left to libunwind.
  bool is_ordinary;
  std::uintptr_t function_start;
  std::uint64_t code_alignment;
  std::int64_t data_alignment;
  std::uint64_t return_address_register;
  DwarfReader initial_instructions;
  DwarfReader instructions;
};

std::optional<FrameDescription> find_description(const std::byte* unwind_index, std::uintptr_t address) noexcept;

}  // namespace heapwright::tracer::stacks
