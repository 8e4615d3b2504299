#pragma once

#include <cstdint>
#include <string_view>

#include "format/ids.hpp"

namespace heapwright::tracer {

constexpr std::uint64_t hash_text(std::string_view text) noexcept {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return hash ^ hash >> 32;
}

/// The text cut to kMaxNameBytes, between two UTF-8 characters.
std::string_view shortened_name(std::string_view text) noexcept;

/// The id of a tag's, mark's or scope's text, defined in the catalog at first sight. Takes no lock.
format::NameId intern_name(std::string_view text) noexcept;

}  // namespace heapwright::tracer
