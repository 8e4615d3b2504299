#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "format/definitions.hpp"

namespace heapwright::format {

constexpr std::size_t padded_record_bytes(std::size_t record_bytes) noexcept {
  return (record_bytes + 7) & ~std::size_t{7};
}

template <class Definition>
constexpr DefinitionHeader header_for(std::size_t tail_bytes) noexcept {
  static_assert(std::has_unique_object_representations_v<Definition>, "padding would reach the capture");
  return {static_cast<std::uint32_t>(sizeof(DefinitionHeader) + sizeof(Definition) + tail_bytes), Definition::kKind,
          sizeof(Definition)};
}

/// The struct that these bytes begin, with fields that an older writer did not have as 0. Enums are not validated.
template <class Struct>
Struct read_struct(std::span<const std::byte> bytes) noexcept {
  Struct value{};
  if (!bytes.empty()) std::memcpy(static_cast<void*>(&value), bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

struct DefinitionView {
  DefinitionKind kind;
  std::span<const std::byte> fields;
  std::span<const std::byte> tail;

  template <class Definition>
  [[nodiscard]] Definition as() const noexcept {
    return read_struct<Definition>(fields);
  }
  [[nodiscard]] std::string_view text() const noexcept {
    return {reinterpret_cast<const char*>(tail.data()), tail.size()};
  }
};

/// Takes the first record off `records`. Nothing, with `records` unchanged, at their end or at a malformed one.
inline std::optional<DefinitionView> take_definition(std::span<const std::byte>& records) noexcept {
  const auto header = read_struct<DefinitionHeader>(records);
  const std::size_t tail_start = sizeof header + header.struct_bytes;
  if (header.record_bytes < tail_start || header.record_bytes - tail_start > kMaxTailBytes ||
      padded_record_bytes(header.record_bytes) > records.size()) {
    return std::nullopt;
  }
  const DefinitionView view{header.kind, records.subspan(sizeof header, header.struct_bytes),
                            records.subspan(tail_start, header.record_bytes - tail_start)};
  records = records.subspan(padded_record_bytes(header.record_bytes));
  return view;
}

}  // namespace heapwright::format
