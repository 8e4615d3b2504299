#include "analysis/gate/budgets.hpp"

#include <gmock/gmock.h>

#include "tests/support/capture_builder.hpp"

namespace heapwright::analysis {
namespace {

using testing::HasSubstr;

std::optional<Measurement> measure_one(std::string_view json, const Capture& capture) {
  return measure_budgets(parse_budgets(json, "b.json"), capture).at(0);
}

TEST(Budgets, LimitsCanHaveUnitsAndComments) {
  const BudgetFile file = parse_budgets(R"({ // per level
    "Heaps": {"Level": {"Peak_Bytes": " 1.5\u00a0MiB ", "fragmentation": "40%"}}, "peak_bytes": 1e6 })",
                                        "b.json");
  ASSERT_EQ(file.budgets.size(), 3U);
  EXPECT_EQ(file.budgets[0].name, "Level");
  EXPECT_EQ(file.budgets[0].limit, 1572864);
  EXPECT_EQ(file.budgets[1].limit, 0.4);
  EXPECT_EQ(file.budgets[2].limit, 1000000);
}

TEST(Budgets, ABadFileIsRefusedWithThePlace) {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"heap": {}})", "b.json: heap: unknown key"},
      {R"({"heaps": {"audio": {"peak_byte": 1}}})", "heaps.audio.peak_byte: unknown key; the keys here are"},
      {R"({"pools": {"p": {"peak_bytes": 1}}})", "pools.p.peak_bytes: unknown key"},
      {R"({"heaps": {"audio": 5}})", "heaps.audio: must be an object with a limit"},
      {R"({"heaps": {"audio": {}}})", "heaps.audio: must be an object with a limit"},
      {R"({"heaps": {"a": {"peak_bytes": 1}, "a": {"peak_bytes": 9}}})", "heaps.a: appears twice"},
      {R"({"peak_bytes": 1, "PEAK_BYTES": 9})", "appears twice"},
      {R"({"peak_bytes": -1})", "peak_bytes: is -1"},
      {R"({"peak_bytes": 1.5})", "whole number"},
      {R"({"peak_bytes": null})", "is null"},
      {R"({"peak_bytes": "64 MB"})", "KiB, MiB or GiB"},
      {R"({"peak_bytes": "1,024"})", "whole number"},
      {R"({"peak_bytes": "inf"})", "whole number"},
      {R"({"heaps": {"a": {"fragmentation": 40}}})", "from 0 to 1"},
      {R"({"heaps": {"a": {"peak_bytes": {"max": 1}}}})", "heaps.a.peak_bytes: must be a number"},
      {"{\n\"peak_bytes\": 1,\n}", "line 3"},
      {"", "b.json: parse error"},
      {"7", "must be an object"},
      {std::string(500'000, '['), "no lists"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse_budgets(each.first, "b.json"); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(each.second)));
  }
}

TEST(Budgets, PeaksAreThoseOfTheWholeRunAndOfTheFullestHeapOfAName) {
  test::CaptureBuilder builder;
  const NameId tag = builder.name("fx");
  const auto first = builder.heap("level", 1 << 16);
  builder.release(first, builder.allocate(first, 700, {}, {.tag = tag}));
  builder.close(first);
  builder.allocate(builder.heap("level", 1 << 16), 300);
  const auto pool = builder.pool("bullets", 16, 8);
  builder.allocate(pool, 16);
  builder.release(pool, builder.allocate(pool, 16));
  const Capture capture = builder.load();
  EXPECT_EQ(measure_one(R"({"heaps": {"level": {"peak_bytes": 0}}})", capture)->value, 700);
  EXPECT_EQ(measure_one(R"({"tags": {"fx": {"peak_bytes": 0}}})", capture)->value, 700);
  EXPECT_EQ(measure_one(R"({"pools": {"bullets": {"peak_active": 0}}})", capture)->value, 2);
  EXPECT_FALSE(measure_one(R"({"heaps": {"bullets": {"peak_bytes": 0}}})", capture));
  EXPECT_FALSE(measure_one(R"({"tags": {"other": {"peak_bytes": 0}}})", capture));
  EXPECT_FALSE(measure_one(R"({"allocations_per_frame": 0})", capture));
}

TEST(Budgets, AFrameCountsNeitherWarmUpNorShutdownNorBorrows) {
  test::CaptureBuilder builder;
  const auto game = builder.heap("game", 1 << 16);
  const auto audio = builder.heap("audio", 1 << 16);
  const auto pool = builder.pool("bullets", 16, 64);
  const NameId tag = builder.name("fx");
  for (const int count : {50, 2, 7, 3}) {
    for (int made = 0; made < count; ++made) builder.release(game, builder.allocate(game, 8));
    builder.allocate(audio, 8, {}, {.tag = tag});
    builder.allocate(pool, 16);
    builder.frame();
  }
  for (int made = 0; made < 90; ++made) builder.allocate(game, 8);
  const Capture capture = builder.load();
  EXPECT_EQ(measure_one(R"({"allocations_per_frame": 0})", capture)->value, 8);
  EXPECT_EQ(measure_one(R"({"allocations_per_frame": 0})", capture)->when, "in frame 2");
  EXPECT_EQ(measure_one(R"({"allocations_per_frame": 0, "warm_up_frames": 0})", capture)->value, 51);
  EXPECT_EQ(measure_one(R"({"heaps": {"game": {"allocations_per_frame": 0}}, "warm_up_frames": 3})", capture)->value,
            3);
  EXPECT_EQ(measure_one(R"({"tags": {"fx": {"allocations_per_frame": 0}}})", capture)->value, 1);
}

TEST(Budgets, FragmentationIsTheWorstOfTheMarksAndTheEnd) {
  test::CaptureBuilder builder;
  const auto heap = builder.heap("level", 1 << 20);
  const auto half = builder.allocate(heap, 1 << 19);
  const auto pin = builder.allocate(heap, 16);
  builder.release(heap, half);
  builder.mark("unloaded");
  builder.release(heap, pin);
  const auto worst = measure_one(R"({"heaps": {"level": {"fragmentation": 0}}})", builder.load());
  EXPECT_NEAR(worst->value, 0.5, 0.01);
  EXPECT_EQ(worst->when, "at mark \"unloaded\"");
}

TEST(Budgets, FragmentationIsMeasuredAtMarksThatTheCaptureDoesNotKeep) {
  test::CaptureBuilder builder;
  const auto heap = builder.heap("level", 1 << 20);
  const NameId tick = builder.name("tick");
  for (int mark = 0; mark < 65'536; ++mark) builder.add({.kind = EventKind::mark, .tag = tick});
  const auto half = builder.allocate(heap, 1 << 19);
  const auto pin = builder.allocate(heap, 16);
  builder.release(heap, half);
  builder.add({.kind = EventKind::mark, .tag = tick});
  builder.release(heap, pin);
  const Capture capture = builder.load();
  ASSERT_TRUE(capture.has_dropped_marks());
  EXPECT_NEAR(measure_one(R"({"heaps": {"level": {"fragmentation": 0}}})", capture)->value, 0.5, 0.01);
}

TEST(Budgets, FragmentationIsMeasuredOfAHeapThatWasDestroyedLongBeforeAnyMark) {
  test::CaptureBuilder builder;
  const auto heap = builder.heap("level", 1 << 20);
  const auto half = builder.allocate(heap, 1 << 19);
  builder.allocate(heap, 16);
  builder.release(heap, half);
  builder.close(heap);
  for (int later = 0; later < 1100; ++later) builder.close(builder.heap("level", 4096));
  const auto worst = measure_one(R"({"heaps": {"level": {"fragmentation": 0}}})", builder.load());
  EXPECT_NEAR(worst->value, 0.5, 0.01);
  EXPECT_EQ(worst->when, "when it was destroyed");
}

}  // namespace
}  // namespace heapwright::analysis
