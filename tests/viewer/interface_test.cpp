#include <gmock/gmock.h>

#include "tests/support/process/sandbox.hpp"
#include "tests/viewer/headless.hpp"
#include "tests/viewer/sample_captures.hpp"

namespace heapwright::viewer {
namespace {

using testing::HasSubstr;
using testing::Not;

class ViewerInterface : public testing::Test {
 protected:
  void open(void (*write)(test::CaptureBuilder&)) { viewer.open(test::saved_game(write, box.path("game.hwcap"))); }

  void expect_nothing_clipped_or_overlapping() const {
    const std::vector<ShownText>& shown = viewer.shown();
    for (auto one = shown.begin(); one != shown.end(); ++one) {
      const Rect a = one->area;
      EXPECT_TRUE(a.left >= 0 && a.top >= 0 && a.right <= 1280 && a.bottom <= 720) << one->text;
      for (auto other = one + 1; other != shown.end(); ++other) {
        const Rect b = other->area.inset(1, 3);
        EXPECT_FALSE(a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
            << one->text << " runs into " << other->text;
      }
    }
  }

  test::Sandbox box;
  test::HeadlessViewer viewer{1280, 720};
};

TEST_F(ViewerInterface, LongNamesAndTwoHundredPoolsFitAt1280By720) {
  open(test::write_crowded_game);
  for (const bool has_range : {false, true}) {
    if (has_range) viewer.app().request().time.range_start = Moment{.point = "start"};
    for (char32_t tab = '1'; tab <= '8'; ++tab) {
      SCOPED_TRACE(kTabNames[tab - '1']);
      viewer.press(tab);
      EXPECT_GT(viewer.shown().size(), 30U);
      expect_nothing_clipped_or_overlapping();
    }
  }
}

TEST_F(ViewerInterface, NamesAreNeverMarkup) {
  open(test::write_crowded_game);
  const std::string name(test::kMarkupName);
  for (const char32_t tab : {'1', '2', '7', '8'}) {
    viewer.press(tab);
    EXPECT_THAT(viewer.text(), HasSubstr(name)) << kTabNames[tab - '1'];
  }
}

TEST_F(ViewerInterface, AFaultShowsItsDamageAndLeadsToItsBlock) {
  open(test::write_crowded_game);
  viewer.click("Faults");
  EXPECT_THAT(viewer.text(), HasSubstr("| +480 | expected | 41 | ee | 42 | ee | ee | ee |"));
  EXPECT_THAT(viewer.text(), testing::ContainsRegex("Allocated .*game\\+0x10.* Detected .*game\\+0x18"));
  viewer.click("Copy suppression");
  EXPECT_THAT(ImGui::GetClipboardText(), testing::StartsWith("overflow:"));
  viewer.click("Show in map");
  EXPECT_THAT(viewer.text(), HasSubstr("| Block of 480 B |"));
}

TEST_F(ViewerInterface, ALeakLeadsToItsBlocksAndItsStackCanBeCopied) {
  open(test::write_level_game);
  viewer.click("Leaks");
  EXPECT_THAT(viewer.text(), HasSubstr("| game+0x20 | unreleased | 6.25 KiB | 100 | level |"));
  viewer.click("Copy stack");
  EXPECT_THAT(ImGui::GetClipboardText(), testing::ContainsRegex("game\\+0x20.*game\\+0x100"));
  viewer.click("Show in map");
  EXPECT_THAT(viewer.text(), HasSubstr("| Highlighted site |"));
  EXPECT_GE(std::ranges::count(viewer.app().report().scene->map->picture->pixels, color::kHighlight), 100);
}

TEST_F(ViewerInterface, TablesSortOnAClick) {
  open(test::write_level_game);
  viewer.press('5');
  viewer.click("Bottom-up");
  EXPECT_THAT(viewer.text(), HasSubstr("| Churn | game+0x20 |"));
  viewer.click("Function");
  EXPECT_THAT(viewer.text(), HasSubstr("| Churn | game+0x10 |"));
  viewer.click("Churn");
  EXPECT_THAT(viewer.text(), HasSubstr("| Churn | game+0x40 |"));

  viewer.press('6');
  EXPECT_THAT(viewer.text(), HasSubstr("| Duration | 5 | 503 |"));
  viewer.click("Bytes");
  EXPECT_THAT(viewer.text(), HasSubstr("| Duration | 0 | 200 |"));
}

TEST_F(ViewerInterface, AnEmptyTabSaysWhatWouldFillIt) {
  open([](test::CaptureBuilder& game) { game.end(); });
  const std::array hints{"heapwright::Tag", "heapwright run",      "heapwright::Pool", "is timed",
                         "Stacks that",     "heapwright::frame()", "outlive",          "double release"};
  for (char32_t tab = '1'; const char* hint : hints) {
    viewer.press(tab++);
    EXPECT_THAT(viewer.text(), HasSubstr(hint));
  }
}

TEST_F(ViewerInterface, ABadFileLeavesItsErrorOnTheStartScreen) {
  viewer.open(box.write("notes.txt", "these are not the bytes of a capture"));
  EXPECT_THAT(viewer.text(), testing::AllOf(HasSubstr("notes.txt"), HasSubstr("Running games")));
  expect_nothing_clipped_or_overlapping();
}

TEST_F(ViewerInterface, ARecentCaptureOpensAgain) {
  open(test::write_level_game);
  viewer.press('w', true);
  EXPECT_THAT(viewer.text(), Not(HasSubstr("Exited")));
  viewer.click("game.hwcap");
  EXPECT_THAT(viewer.text(), HasSubstr("Exited with status 0"));
}

TEST_F(ViewerInterface, HelpListsEveryShortcutWhole) {
  viewer.press('?');
  for (const Shortcut& shortcut : kShortcuts) {
    EXPECT_THAT(viewer.text(), HasSubstr(std::string(shortcut.keys) + " | " + std::string(shortcut.effect)));
  }
  viewer.press(key::kEscape);
  EXPECT_THAT(viewer.text(), Not(HasSubstr("Keys and mouse")));
}

}  // namespace
}  // namespace heapwright::viewer
