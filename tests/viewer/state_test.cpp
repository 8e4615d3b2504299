#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "tests/support/process/sandbox.hpp"
#include "viewer/state/folder.hpp"
#include "viewer/state/map_line.hpp"
#include "viewer/state/map_viewport.hpp"
#include "viewer/state/settings.hpp"
#include "viewer/state/syntax.hpp"
#include "viewer/state/time_span.hpp"
#include "viewer/state/units.hpp"

namespace heapwright::viewer {
namespace {

using testing::ElementsAre;

std::vector<std::string> texts_of(const std::vector<Tick>& ticks) {
  std::vector<std::string> texts(ticks.size());
  std::ranges::transform(ticks, texts.begin(), &Tick::text);
  return texts;
}

TEST(ViewerUnits, DifferencesShowTheirSign) {
  EXPECT_EQ(quantity(1536, Unit::bytes_change), "+1.50 KiB");
  EXPECT_EQ(quantity(-1204, Unit::count_change), "−1,204");
  EXPECT_EQ(quantity(0, Unit::count_change), "0");
  EXPECT_EQ(quantity(1200, Unit::nanoseconds), "1.20 µs");
}

TEST(ViewerUnits, TicksAreRoundInTheirOwnUnit) {
  EXPECT_THAT(texts_of(linear_ticks(0, 13 << 20, 5, Unit::bytes)), ElementsAre("0", "4 MiB", "8 MiB", "12 MiB"));
  EXPECT_THAT(texts_of(linear_ticks(0, 1, 3, Unit::fraction)), ElementsAre("0", "50%", "100%"));
  EXPECT_THAT(texts_of(linear_ticks(0, 2.2, 9, Unit::count)), ElementsAre("0", "1", "2"));
  EXPECT_THAT(texts_of(logarithmic_ticks(0.7, 2000, 9, Unit::nanoseconds)),
              ElementsAre("1 ns", "10 ns", "100 ns", "1 µs"));
}

TEST(ViewerUnits, TicksStayApartWhenZoomedIntoALongRun) {
  EXPECT_THAT(texts_of(linear_ticks(3600e9, 3600e9 + 100e3, 3, Unit::moment)),
              ElementsAre("3600 s", "3600.00005 s", "3600.0001 s"));
}

TEST(ViewerTimeSpan, ZoomingKeepsTheAnchorAndStaysInside) {
  EXPECT_EQ((TimeSpan{0, 8e9}.zoomed(4, 2e9)), (TimeSpan{1.5e9, 3.5e9}));
  EXPECT_EQ((TimeSpan{0, 8e9}.zoomed(1e12, 0).length()), TimeSpan::kShortest);
  EXPECT_EQ((TimeSpan{7, 12}.within({0, 10})), (TimeSpan{5, 10}));
  EXPECT_EQ((TimeSpan{-5, 50}.within({0, 10})), (TimeSpan{0, 10}));
}

TEST(ViewerMapViewport, ZoomsFromGigabytesToBytesAroundThePointer) {
  constexpr MapGrid kGrid{600, 40};
  std::mt19937_64 random(1);
  for (int round = 0; round < 200; ++round) {
    const std::uint64_t total = (1 << 20) + random() % (std::uint64_t{64} << 30);
    MapViewport viewport = MapViewport{}.fitted(total, kGrid);
    ASSERT_GE(viewport.row_bytes * kGrid.rows, total);
    ASSERT_LT(viewport.row_bytes * kGrid.rows, total + total / 8);

    const auto column = static_cast<double>(random() % 600);
    const auto row = static_cast<double>(random() % 30);
    const std::uint64_t anchor = viewport.offset_at(column, row, kGrid);
    for (int step = 0; step < 40; ++step) {
      viewport = viewport.zoomed(1, column, row, total, kGrid);
      ASSERT_EQ(viewport.offset_at(column, row, kGrid), anchor);
    }
    EXPECT_LT(viewport.row_bytes, 600U) << "a byte is wider than a pixel";
    EXPECT_EQ(viewport.zoomed(-40, column, row, total, kGrid), MapViewport{});
  }
}

TEST(ViewerMapViewport, ScrollingStopsAtBothEnds) {
  EXPECT_EQ((MapViewport{2048, 1024}.scrolled(-9).first), 0U);
  const MapViewport last = MapViewport{0, 1024}.scrolled(5000).fitted(1 << 20, {600, 40});
  EXPECT_GE(last.first + 21 * 1024, 1U << 20);
  EXPECT_LE(last.first + 20 * 1024, 1U << 20);
}

TEST(ViewerMapLine, JoinsRegionsThatAreFarApart) {
  MapLine line;
  line.append(0x1000, 100);
  line.append(0x7F0000000000, 50);
  EXPECT_EQ(line.address_of(99), 0x1000U + 99);
  EXPECT_EQ(line.address_of(100), 0x7F0000000000U);
  EXPECT_EQ(line.address_of(150), std::nullopt);
  EXPECT_EQ(line.offset_of(0x7F0000000000 + 49), 149U);
  EXPECT_EQ(line.offset_of(0x1000 + 100), std::nullopt);
  EXPECT_EQ(line.offset_of(0xFFF), std::nullopt);
}

TEST(ViewerSettings, SurviveARestart) {
  const test::Sandbox box;
  Settings settings{.width = 1500, .text_scale = 1.5F, .address = "devkit:7000", .splits = {{"pools/side", 0.4F}}};
  for (int index = 0; index < 20; ++index) settings.remember("/captures/" + std::to_string(index % 10) + ".hwcap");
  settings.remember("/captures/./5.hwcap");
  ASSERT_EQ(settings.recent.size(), Settings::kMostRecent);
  EXPECT_EQ(settings.recent[0], "/captures/5.hwcap");
  EXPECT_EQ(std::ranges::count(settings.recent, "/captures/5.hwcap"), 1);

  save_settings(settings, box.path("new/folder/viewer.json"));
  EXPECT_EQ(load_settings(box.path("new/folder/viewer.json")), settings);
  EXPECT_EQ(load_settings(box.path("missing.json")), Settings{});
}

TEST(ViewerSettings, AnEditedFileIsReadOrNamedInTheError) {
  const test::Sandbox box;
  const Settings edited = load_settings(box.write("a.json", "\xEF\xBB\xBF{\r\n\"width\": 3, \"text_scale\": 99}\r\n"));
  EXPECT_EQ(edited, (Settings{.width = Settings::kLeastWidth, .text_scale = 3}));
  EXPECT_THAT([&] { load_settings(box.write("b.json", R"({"width": "wide"})")); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("b.json")));
}

TEST(ViewerSyntax, TellsKeywordsLiteralsAndCommentsApart) {
  using enum SyntaxRun::Kind;
  EXPECT_THAT(syntax_runs(R"(return f("a\"//", 1'000); // if)"),
              ElementsAre(SyntaxRun{keyword, 7}, SyntaxRun{plain, 9}, SyntaxRun{literal, 16}, SyntaxRun{plain, 18},
                          SyntaxRun{literal, 23}, SyntaxRun{plain, 26}, SyntaxRun{comment, 31}));
  for (const std::string_view unfinished : {"\"a\\", "/*", "/*/", "'", "interval"}) {
    EXPECT_THAT(syntax_runs(unfinished), ElementsAre(testing::Field(&SyntaxRun::end, unfinished.size())));
  }
}

TEST(ViewerFolder, ListsCapturesAndFolders) {
  const test::Sandbox box;
  box.write("b.HWCAP", "12345");
  box.write("notes.txt", "");
  std::filesystem::create_directory(box.path("a"));
  std::vector<std::string> names;
  for (const Folder::Entry& entry : read_folder(box.path("a/..")).entries) names.push_back(entry.name);
  EXPECT_THAT(names, ElementsAre("..", "b.HWCAP", "a"));
  EXPECT_NE(read_folder(box.path("missing")).error, "");
  EXPECT_EQ(typed_path(" x.hwcap ", "/here"), "/here/x.hwcap");
}

}  // namespace
}  // namespace heapwright::viewer
