#include "viewer/worker/map_painter.hpp"

#include <gtest/gtest.h>

#include <random>

namespace heapwright::viewer {
namespace {

analysis::PlacedBlock placed(std::uint64_t start, std::uint32_t lead, std::uint64_t size, std::uint64_t extent) {
  return {{.size = size, .extent = extent, .lead = lead}, start + lead};
}

const MapPaint kPlainPaint{[](const analysis::PlacedBlock&) { return BlockPaint{color::kUsed, color::kGuard}; }};

TEST(ViewerMapPainter, TellsPayloadGuardAndFreeBytesApart) {
  MapLine line;
  line.append(0x1000, 100);
  const MapPicture picture =
      paint_map({.blocks = {placed(0x1000 + 16, 8, 20, 40)}}, line, {64, 2}, {0, 64}, kPlainPaint);
  const auto all_are = [&](std::size_t from, std::size_t to, Color expected) {
    return std::count(&picture.pixels[from], &picture.pixels[to - 1] + 1, expected) == std::ptrdiff_t(to - from);
  };
  EXPECT_TRUE(all_are(0, 16, color::kFree));
  EXPECT_TRUE(all_are(16, 24, color::kGuard));
  EXPECT_TRUE(all_are(24, 44, color::kUsed));
  EXPECT_TRUE(all_are(44, 55, color::kGuard));
  EXPECT_TRUE(all_are(56, 100, color::kFree));
  EXPECT_TRUE(all_are(100, 128, 0));
  EXPECT_EQ(picture.row_addresses, (std::vector<std::uint64_t>{0x1000, 0x1040}));
}

TEST(ViewerMapPainter, OneSmallBlockShowsInGigabytes) {
  MapLine line;
  line.append(0, std::uint64_t{8} << 30);
  const MapPicture picture =
      paint_map({.blocks = {placed(std::uint64_t{5} << 30, 8, 8, 32)}}, line, {512, 32}, {0, 1 << 28}, kPlainPaint);
  EXPECT_EQ(std::ranges::count(picture.pixels, color::kFree), 512 * 32 - 1);
  EXPECT_NE(picture.pixels[512 * 20], color::kFree);
}

TEST(ViewerMapPainter, APixelIsFreeExactlyWhenAllItsBytesAre) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 30; ++round) {
    MapLine line;
    analysis::Layout layout;
    std::vector<bool> is_used;
    for (std::uint64_t region = 1; region <= 3; ++region) {
      const std::size_t first = is_used.size();
      for (int block = 0; block < 20; ++block) {
        is_used.resize(is_used.size() + random() % 3 * (random() % 400), false);
        const std::uint64_t extent = 16 + random() % 200;
        layout.blocks.push_back(placed((region << 40) + is_used.size() - first, 8, extent - 8, extent));
        is_used.resize(is_used.size() + extent, true);
      }
      line.append(region << 40, is_used.size() - first);
    }
    const std::uint64_t pixel_bytes = std::uint64_t{1} << random() % 7;
    const MapViewport viewport{random() % 5000, 32 * pixel_bytes};
    const MapPicture picture = paint_map(layout, line, {32, 8}, viewport, kPlainPaint);
    for (std::size_t pixel = 0; pixel < 256 && viewport.first + (pixel + 1) * pixel_bytes <= is_used.size(); ++pixel) {
      bool holds_a_block = false;
      for (std::uint64_t byte = 0; byte < pixel_bytes; ++byte) {
        holds_a_block |= is_used[viewport.first + pixel * pixel_bytes + byte];
      }
      ASSERT_EQ(picture.pixels[pixel] != color::kFree, holds_a_block) << "round " << round << ", pixel " << pixel;
    }
  }
}

}  // namespace
}  // namespace heapwright::viewer
