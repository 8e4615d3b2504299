#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace heapwright::viewer {

/// A heap's regions laid end to end, however far apart their addresses are.
class MapLine {
 public:
  /// In address order.
  void append(std::uint64_t address, std::uint64_t bytes);

  struct Piece {
    std::uint64_t offset;
    std::uint64_t address;
    std::uint64_t bytes;
  };

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] std::uint64_t total_bytes() const { return total_bytes_; }
  /// Nothing past the end, or outside every region.
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t offset) const;
  [[nodiscard]] std::optional<std::uint64_t> offset_of(std::uint64_t address) const;

 private:
  std::vector<Piece> pieces_;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace heapwright::viewer
