#include "tracer/stack/eh_frame.hpp"

#include <algorithm>
#include <string_view>

namespace heapwright::tracer::stacks {
namespace {

/// DW_EH_PE: a format in the low four bits, and what the value is relative to above them.
enum PointerEncoding : std::uint8_t {
  kNative = 0x00,
  kUnsignedLeb = 0x01,
  kUnsigned4 = 0x03,
  kUnsigned8 = 0x04,
  kSignedLeb = 0x09,
  kSigned4 = 0x0b,
  kSigned8 = 0x0c,
  kFormatMask = 0x0f,
  kRelativeToItself = 0x10,
  kRelativeToSection = 0x30,
};

/// The contents of the entry that starts here with its length. Empty for the 64-bit form, which no linker writes.
DwarfReader entry_at(const std::byte* start) noexcept {
  const auto length = DwarfReader(start, sizeof(std::uint32_t)).fixed<std::uint32_t>();
  return {start + sizeof length, length == UINT32_MAX ? 0 : length};
}

struct Augmentation {
  bool has_data = false;
  std::uint8_t address_encoding = kNative;
};

Augmentation read_common_entry(DwarfReader entry, FrameDescription& description) noexcept {
  entry.fixed<std::uint32_t>();
  const std::uint8_t version = entry.byte();
  const auto* text = reinterpret_cast<const char*>(entry.position());
  std::size_t length = 0;
  while (entry.byte() != 0) ++length;
  description.code_alignment = entry.unsigned_leb();
  description.data_alignment = entry.signed_leb();
  description.return_address_register = version == 1 ? entry.byte() : entry.unsigned_leb();
  description.is_ordinary = version == 1 || version == 3;

  Augmentation augmentation;
  DwarfReader data;
  for (const char letter : std::string_view(text, length)) {
    switch (letter) {
      case 'z':
        augmentation.has_data = true;
        data = entry.block(entry.unsigned_leb());
        break;
      case 'R': augmentation.address_encoding = data.byte(); break;
      case 'P': data.encoded(data.byte() & kFormatMask); break;
      case 'L': data.byte(); break;
      default: description.is_ordinary = false;
    }
  }
  if (entry.has_failed() || data.has_failed()) description.is_ordinary = false;
  description.initial_instructions = entry;
  return augmentation;
}

}  // namespace

DwarfReader DwarfReader::block(std::uint64_t count) noexcept {
  has_failed_ = has_failed_ || count > rest_.size();
  const DwarfReader taken(rest_.data(), has_failed_ ? 0 : count);
  rest_ = rest_.subspan(has_failed_ ? rest_.size() : count);
  return taken;
}

std::uint64_t DwarfReader::leb(bool is_signed) noexcept {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t part = byte();
    value |= (part & 0x7f) << shift;
    if (part < 0x80) return is_signed && part >= 0x40 ? value | ~std::uint64_t{0x7f} << shift : value;
  }
  has_failed_ = true;
  return 0;
}

std::uintptr_t DwarfReader::encoded(std::uint8_t encoding) noexcept {
  const int relation = encoding & ~kFormatMask;
  if (relation != 0 && relation != kRelativeToItself) has_failed_ = true;
  const std::uintptr_t base = relation == 0 ? 0 : reinterpret_cast<std::uintptr_t>(position());
  switch (encoding & kFormatMask) {
    case kNative:
    case kUnsigned8:
    case kSigned8: return base + fixed<std::uint64_t>();
    case kUnsigned4: return base + fixed<std::uint32_t>();
    case kSigned4: return base + fixed<std::int32_t>();
    case kUnsignedLeb: return base + unsigned_leb();
    case kSignedLeb: return base + signed_leb();
    default: has_failed_ = true; return 0;
  }
}

std::span<const IndexRow> rows_of_index(const std::byte* unwind_index) noexcept {
  constexpr std::size_t kMaxHeaderBytes = 20;
  if (unwind_index == nullptr) return {};
  DwarfReader header(unwind_index, kMaxHeaderBytes);
  const std::uint8_t version = header.byte();
  const std::uint8_t section_encoding = header.byte();
  const std::uint8_t count_encoding = header.byte();
  if (version != 1 || header.byte() != (kRelativeToSection | kSigned4)) return {};
  header.encoded(section_encoding);
  const std::size_t count = header.encoded(count_encoding);
  return {reinterpret_cast<const IndexRow*>(header.position()), header.has_failed() ? 0 : count};
}

std::optional<FrameDescription> find_description(const std::byte* unwind_index, std::uintptr_t address) noexcept {
  const std::span<const IndexRow> rows = rows_of_index(unwind_index);
  const auto offset = static_cast<std::intptr_t>(address - reinterpret_cast<std::uintptr_t>(unwind_index));
  const auto after = std::ranges::upper_bound(rows, offset, {}, &IndexRow::function);
  if (after == rows.begin()) return std::nullopt;

  FrameDescription description{};
  DwarfReader entry = entry_at(unwind_index + std::prev(after)->description);
  if (entry.at_end()) return description;
  const std::byte* common_entry = entry.position();
  common_entry -= entry.fixed<std::uint32_t>();
  const Augmentation augmentation = read_common_entry(entry_at(common_entry), description);
  description.function_start = entry.encoded(augmentation.address_encoding);
  const std::uintptr_t function_bytes = entry.encoded(augmentation.address_encoding & kFormatMask);
  if (augmentation.has_data) entry.block(entry.unsigned_leb());
  description.instructions = entry;
  if (entry.has_failed()) description.is_ordinary = false;
  if (description.is_ordinary && address - description.function_start >= function_bytes) return std::nullopt;
  return description;
}

}  // namespace heapwright::tracer::stacks
