#include "reports.hpp"

namespace heapwright::test {
namespace {

class RealProgram : public testing::Test {
 protected:
  /// Plays it with and without the tracer, and checks what must hold for any correct program.
  void play(const std::string& name, std::uint64_t least_allocations) {
    constexpr int kNoNetworkNamespace = 77;
    const std::string runner = source_path("tests/workloads/real-program");
    const Outcome native = box.run({runner, name});
    if (native.status == kNoNetworkNamespace) GTEST_SKIP() << native.err;
    ASSERT_EQ(native.status, 0) << native;

    for (const std::string mode : {"profile", "check"}) {
      const Outcome traced =
          box.run({runner, name, cli_program(), "run", "--mode", mode, "-o", box.path("game.hwcap"), "--"});
      ASSERT_EQ(traced.status, 0) << traced;
      EXPECT_EQ(traced.out, native.out) << mode;
      checked = check(box, {"game.hwcap"});
      EXPECT_EQ(checked.report.at("complete"), true) << checked.outcome;
      EXPECT_THAT(checked.report.at("faults"), testing::IsEmpty()) << checked.outcome;
      EXPECT_GT(sum_of(entries_with(checked.report.at("heaps"), "name", "malloc"), "allocations"), least_allocations);
    }
    if (HAS_VIEWER) expect_heap_in_viewer();
  }

  void expect_heap_in_viewer() const {
    const VirtualDisplay display;
    const Outcome viewed = box.heapwright({"view", "game.hwcap", "--tab", "heap-map", "--at", "peak", "--screenshot",
                                           "map.png", "--dump-text", "map.txt"},
                                          {{"DISPLAY", display.name()}});
    ASSERT_EQ(viewed.status, 0) << viewed;
    EXPECT_THAT(box.read("map.png"), testing::StartsWith("\x89PNG"));
    const std::string shown = box.read("map.txt");
    EXPECT_THAT(shown, testing::HasSubstr("malloc"));
    // The map labels its rows with addresses.
    EXPECT_THAT(shown, testing::ContainsRegex("\t[0-9a-f]{10,}\n"));
    EXPECT_THAT(shown, testing::ContainsRegex("\t[1-9][0-9.]* [KM]iB\n"));
  }

  [[nodiscard]] std::vector<Json> leaks(const std::string& kind) const {
    return entries_with(checked.report.at("leaks"), "kind", kind);
  }

  const Sandbox box;
  Checked checked;
};

TEST_F(RealProgram, DoomIsUnchangedAndLeaksWhatValgrindFinds) {
  play("doom", 1000);
  if (IsSkipped() || HasFatalFailure()) return;
  // From Valgrind 3.19 on dsda-doom 0.25.6: "definitely lost: 3,795 bytes in 627 blocks".
  EXPECT_EQ(checked.outcome.status, 1) << checked.outcome;
  EXPECT_NEAR(static_cast<double>(sum_of(leaks("lost"), "bytes")), 3795, 3795 * 0.02) << checked.outcome;
  EXPECT_NEAR(static_cast<double>(sum_of(leaks("lost"), "blocks")), 627, 627 * 0.02);
  EXPECT_EQ(leaks("lost").size(), 3U);
}

TEST_F(RealProgram, OpenTtdIsUnchangedAndLosesNothingButAnAbortedJob) {
  play("openttd", 100'000);
  if (IsSkipped() || HasFatalFailure()) return;
  // If its link-graph job is still running at exit, OpenTTD does lose that job's paths: LeakSanitizer and
  // `valgrind --fair-sched=yes` agree.
  box.write("openttd.supp", "leak:MCF1stPass\nleak:MCF2ndPass\n");
  checked = check(box, {"--suppressions", "openttd.supp", "game.hwcap"});
  EXPECT_EQ(checked.outcome.status, 0) << checked.outcome;
  EXPECT_THAT(leaks("reachable"), testing::Not(testing::IsEmpty()));
}

TEST_F(RealProgram, LuaIsUnchangedAndLosesNothing) {
  play("lua", 1'000'000);
  if (IsSkipped() || HasFatalFailure()) return;
  EXPECT_EQ(checked.outcome.status, 0) << checked.outcome;
}

}  // namespace
}  // namespace heapwright::test
