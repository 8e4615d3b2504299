#include "viewer/worker/map_painter.hpp"

#include <cmath>

namespace heapwright::viewer {
namespace {

constexpr std::size_t kMostRegionMarks = 400;
/// From this width on, in pixels, a block ends in a darker seam.
constexpr double kSeamWidth = 4;

/// What has been painted into one pixel, weighted by the share of it that each colour covers.
struct Pixel {
  std::array<float, 3> sum{};
  float covered = 0;
  /// The Boyer-Moore majority vote.
  Color leader = 0;
  float lead = 0;
  Color outstanding = 0;
  bool is_seam = false;

  void add(Color color, float share) {
    for (unsigned channel = 0; channel < 3; ++channel) {
      sum[channel] += static_cast<float>(color >> channel * 8 & 0xFF) * share;
    }
    covered += share;
    lead += color == leader ? share : -share;
    if (lead < 0) {
      leader = color;
      lead = -lead;
    }
  }

  [[nodiscard]] Color result(bool blends) const {
    if (covered <= 0) return color::kFree;
    if (outstanding != 0) return outstanding;
    Color mean = 0xFF000000;
    for (unsigned channel = 0; channel < 3; ++channel) {
      mean |= std::min(255U, static_cast<Color>(std::lround(sum[channel] / covered))) << channel * 8;
    }
    // The least block must show in a hole, and the least hole among blocks.
    const float strength = is_seam ? 0.55F : covered > 0.9995F ? 1 : 0.45F + 0.45F * covered;
    return mix(color::kFree, blends ? mean : leader, strength);
  }
};

/// The map's rows as one line of pixels.
class Canvas {
 public:
  Canvas(MapGrid grid, MapViewport viewport)
      : pixels(static_cast<std::size_t>(grid.columns) * grid.rows),
        first_(viewport.first),
        pixels_per_byte_(grid.columns / static_cast<double>(viewport.row_bytes)) {}

  [[nodiscard]] double position_of(std::uint64_t offset) const {
    const double position = static_cast<double>(offset - std::min(offset, first_)) * pixels_per_byte_;
    return std::min(position, static_cast<double>(pixels.size()));
  }

  void paint_block(std::uint64_t offset, const analysis::PlacedBlock& block, const BlockPaint& paint) {
    const double start = position_of(offset);
    const double end = position_of(offset + block.extent);
    const double payload_start = std::min(end, position_of(offset + block.lead));
    const double payload_end = std::clamp(position_of(offset + block.lead + block.size), payload_start, end);
    paint_run(start, payload_start, paint.overhead, paint.stands_out);
    paint_run(payload_start, payload_end, paint.payload, paint.stands_out);
    paint_run(payload_end, end, paint.overhead, paint.stands_out);
    if (end - start >= kSeamWidth && end < static_cast<double>(pixels.size())) {
      pixels[static_cast<std::size_t>(end) - 1].is_seam = true;
    }
  }

  std::vector<Pixel> pixels;

 private:
  void paint_run(double from, double to, Color color, bool stands_out) {
    for (auto index = static_cast<std::size_t>(from); from < to; ++index) {
      const double until = std::min(to, static_cast<double>(index + 1));
      pixels[index].add(color, static_cast<float>(until - from));
      if (stands_out) pixels[index].outstanding = color;
      from = until;
    }
  }

  std::uint64_t first_;
  double pixels_per_byte_;
};

}  // namespace

MapPicture paint_map(const analysis::Layout& layout, const MapLine& line, MapGrid grid, MapViewport viewport,
                     const MapPaint& paint) {
  MapPicture picture{.grid = grid, .viewport = viewport};
  Canvas canvas(grid, viewport);
  const std::uint64_t last = viewport.first + viewport.row_bytes * grid.rows;
  for (const MapLine::Piece& piece : line.pieces()) {
    if (piece.offset + piece.bytes <= viewport.first || piece.offset >= last) continue;
    if (piece.offset > viewport.first) picture.region_offsets.push_back(piece.offset);
    const std::uint64_t from = piece.address + (std::max(viewport.first, piece.offset) - piece.offset);
    const std::uint64_t to = piece.address + std::min(piece.bytes, last - piece.offset);
    for (auto block = std::ranges::upper_bound(layout.blocks, from, {}, &analysis::PlacedBlock::end);
         block != layout.blocks.end() && block->start() < to; ++block) {
      canvas.paint_block(piece.offset + (block->start() - piece.address), *block, paint.of_block(*block));
    }
  }
  if (picture.region_offsets.size() > kMostRegionMarks) picture.region_offsets.clear();

  picture.pixels.resize(canvas.pixels.size());
  const auto inside = static_cast<std::size_t>(std::ceil(canvas.position_of(line.total_bytes())));
  for (std::size_t index = 0; index < inside; ++index)
    picture.pixels[index] = canvas.pixels[index].result(paint.blends);
  for (std::uint64_t offset = viewport.first; offset < std::min(last, line.total_bytes());
       offset += viewport.row_bytes) {
    picture.row_addresses.push_back(*line.address_of(offset));
  }
  return picture;
}

}  // namespace heapwright::viewer
