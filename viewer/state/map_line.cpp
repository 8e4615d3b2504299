#include "viewer/state/map_line.hpp"

#include <algorithm>

namespace heapwright::viewer {

void MapLine::append(std::uint64_t address, std::uint64_t bytes) {
  pieces_.push_back({total_bytes_, address, bytes});
  total_bytes_ += bytes;
}

std::optional<std::uint64_t> MapLine::address_of(std::uint64_t offset) const {
  if (offset >= total_bytes_) return std::nullopt;
  const Piece& piece = *std::prev(std::ranges::upper_bound(pieces_, offset, {}, &Piece::offset));
  return piece.address + (offset - piece.offset);
}

std::optional<std::uint64_t> MapLine::offset_of(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(pieces_, address, {}, &Piece::address);
  if (after == pieces_.begin() || address - after[-1].address >= after[-1].bytes) return std::nullopt;
  return after[-1].offset + (address - after[-1].address);
}

}  // namespace heapwright::viewer
