#include "viewer/worker/worker.hpp"

#include <gmock/gmock.h>

#include <atomic>

#include "tests/support/process/sandbox.hpp"
#include "tests/viewer/sample_captures.hpp"

namespace heapwright::viewer {
namespace {

TEST(ViewerWorker, AnswersTheLatestOfManyRequests) {
  const test::Sandbox box;
  std::atomic<int> wakes = 0;
  Worker worker({.file = test::saved_game(test::write_level_game, box.path("level.hwcap"))}, {});
  worker.set_listener([&] { ++wakes; });
  Request request;
  for (int step = 0; step <= 200; ++step) {
    request = {.time = {Moment::at_time(step * 1e5)}, .tab = static_cast<Tab>(step % 8)};
    worker.ask(request);
  }
  ASSERT_TRUE(test::wait_until([&] { return worker.report().scene && worker.report().scene->request == request; }));
  EXPECT_EQ(worker.report().scene->overview->live_bytes, 6400U);
  EXPECT_GT(wakes, 0);
}

TEST(ViewerWorker, NamesAFileThatIsNoCapture) {
  const test::Sandbox box;
  for (const std::string& path :
       {box.path("missing"), box.write("empty", ""), box.write("text", "not a capture at all")}) {
    const Worker::Report report = Worker({.file = path}, {}).wait_until_open();
    EXPECT_EQ(report.phase, Worker::Phase::failed);
    EXPECT_THAT(report.error, testing::HasSubstr(path));
  }
}

TEST(ViewerWorker, ShowsEveryTabOfACaptureCutAnywhere) {
  const test::Sandbox box;
  const std::string whole = test::read_file(test::saved_game(test::write_level_game, box.path("level.hwcap")));
  for (const std::size_t bytes : {sizeof(format::FileHeader), whole.size() / 3, whole.size() - 3}) {
    Worker worker({.file = box.write("cut.hwcap", whole.substr(0, bytes))}, {});
    for (std::size_t tab = 0; tab < kTabNames.size(); ++tab) {
      const Request request{.tab = static_cast<Tab>(tab), .map = {.grid = {100, 10}}};
      worker.ask(request);
      ASSERT_TRUE(test::wait_until([&] { return worker.report().scene && worker.report().scene->request == request; }));
      EXPECT_EQ(worker.report().scene->summary.status, "Cut short");
    }
  }
}

}  // namespace
}  // namespace heapwright::viewer
