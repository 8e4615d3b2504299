#include "viewer/state/map_viewport.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace heapwright::viewer {
namespace {

constexpr std::uint64_t kLeastRowBytes = 128;

/// Rounded up to five binary digits, so that the picture holds still while a heap grows a little.
std::uint64_t row_bytes_to_fit(std::uint64_t total_bytes, MapGrid grid) {
  const std::uint64_t rows = std::max(1, grid.rows);
  const std::uint64_t least = std::max(kLeastRowBytes, (total_bytes + rows - 1) / rows);
  const std::uint64_t step = std::max<std::uint64_t>(16, std::bit_floor(least) / 16);
  return (least + step - 1) / step * step;
}

}  // namespace

std::uint64_t MapViewport::offset_at(double column, double row, MapGrid grid) const {
  const double along = std::clamp(column / std::max(1, grid.columns), 0.0, 1.0) * static_cast<double>(row_bytes);
  return first + static_cast<std::uint64_t>(std::max(row, 0.0)) * row_bytes + static_cast<std::uint64_t>(along);
}

MapViewport MapViewport::fitted(std::uint64_t total_bytes, MapGrid grid) const {
  const std::uint64_t most = row_bytes_to_fit(total_bytes, grid);
  if (row_bytes == 0 || row_bytes >= most) return {0, most};
  const std::uint64_t shown = row_bytes * std::max(0, grid.rows / 2);
  const std::uint64_t last = total_bytes - std::min(total_bytes, shown);
  const std::uint64_t excess_rows = first > last ? (first - last + row_bytes - 1) / row_bytes : 0;
  return scrolled(-static_cast<std::int64_t>(excess_rows));
}

MapViewport MapViewport::zoomed(int steps, double column, double row, std::uint64_t total_bytes, MapGrid grid) const {
  // From a fitted size, the first step goes to the power of two below it.
  const double power = steps > 0 ? std::ceil(std::log2(row_bytes)) : std::floor(std::log2(row_bytes));
  const auto wanted = std::max(kLeastRowBytes, static_cast<std::uint64_t>(std::exp2(std::min(power - steps, 60.0))));
  if (wanted >= row_bytes_to_fit(total_bytes, grid)) return {};
  const std::uint64_t anchor = std::min(offset_at(column, row, grid), total_bytes);
  const std::uint64_t lead = MapViewport{0, wanted}.offset_at(column, row, grid);
  return MapViewport{anchor - std::min(anchor, lead), wanted}.fitted(total_bytes, grid);
}

MapViewport MapViewport::scrolled(std::int64_t rows) const {
  const std::uint64_t bytes = static_cast<std::uint64_t>(std::abs(rows)) * row_bytes;
  return {rows < 0 ? first - std::min(first, bytes) : first + bytes, row_bytes};
}

MapViewport MapViewport::around(std::uint64_t offset, std::uint64_t bytes, MapGrid grid) {
  const std::uint64_t row_bytes = std::bit_ceil(std::max<std::uint64_t>(1024, bytes / std::max(1, grid.rows / 4)));
  return MapViewport{offset / row_bytes * row_bytes, row_bytes}.scrolled(-grid.rows * 2 / 5);
}

}  // namespace heapwright::viewer
