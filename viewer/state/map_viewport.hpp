#pragma once

#include <cstdint>

namespace heapwright::viewer {

/// The size of the heap map. It lays a heap's regions end to end, and wraps that line of bytes into rows.
/// An "offset" is a place on that line.
struct MapGrid {
  int columns = 0;
  int rows = 0;

  bool operator==(const MapGrid&) const = default;
};

/// The part of the line that is shown.
struct MapViewport {
  std::uint64_t first = 0;
  /// 0 for as few as show the whole heap.
  std::uint64_t row_bytes = 0;

  /// `column` and `row` count from the top left, and may have fractions.
  [[nodiscard]] std::uint64_t offset_at(double column, double row, MapGrid grid) const;

  /// With `row_bytes` set and at least half of the rows filled.
  [[nodiscard]] MapViewport fitted(std::uint64_t total_bytes, MapGrid grid) const;
  /// Each step halves the bytes in a row, and the byte at the given place stays there. Takes a fitted viewport.
  [[nodiscard]] MapViewport zoomed(int steps, double column, double row, std::uint64_t total_bytes, MapGrid grid) const;
  [[nodiscard]] MapViewport scrolled(std::int64_t rows) const;
  /// Shows `bytes` at `offset` in the middle, large enough to tell from their neighbours.
  static MapViewport around(std::uint64_t offset, std::uint64_t bytes, MapGrid grid);

  bool operator==(const MapViewport&) const = default;
};

}  // namespace heapwright::viewer
