#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <filesystem>

#include "os/socket.hpp"
#include "tests/tracer/process/traced_test.hpp"

namespace heapwright::test {
namespace {

/// A viewer that reads only when it is told to.
class ManualViewer {
 public:
  ManualViewer(os::File socket, std::string spool_path, const format::Hello& hello = {})
      : socket_(std::move(socket)), path_(std::move(spool_path)), spool_(os::File::create(path_.c_str())) {
    EXPECT_EQ(os::send_some(socket_, format::bytes_of(hello)), sizeof hello);
  }

  /// False if the game hangs up first.
  bool read_until(const std::function<bool(const analysis::Capture&)>& is_enough) {
    std::vector<std::byte> bytes(1 << 20);
    while (!capture_ || !is_enough(*capture_)) {
      const std::size_t count = os::wait_readable(socket_, 60'000) ? socket_.read_some(bytes).value_or(0) : 0;
      if (count == 0 || !spool_.write_all(std::span(bytes).first(count))) return false;
      if (!capture_) capture_.emplace(path_);
      capture_->read();
      if (capture_->status().damage) ADD_FAILURE() << *capture_->status().damage;
      if (capture_->status().damage) return false;
    }
    return true;
  }
  bool read_until_synced(std::uint64_t gaps = 1) {
    return read_until(
        [=](const auto& capture) { return capture.status().gap_count >= gaps && capture.head().is_known(); });
  }

  [[nodiscard]] const analysis::Capture& capture() const { return *capture_; }

 private:
  os::File socket_;
  std::string path_;
  os::File spool_;
  std::optional<analysis::Capture> capture_;
};

sockaddr_in loopback(std::uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

std::uint16_t unused_port() {
  const os::File probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe.descriptor(), reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(probe.descriptor(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

os::File connect_to_loopback(std::uint16_t port) {
  os::File client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = loopback(port);
  EXPECT_EQ(connect(client.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  return client;
}

class Viewers : public TracedTest {
 protected:
  [[nodiscard]] os::File connect_to(const Process& game) const {
    return os::connect_local(box.socket_path(game.pid()).c_str());
  }
};

TEST_F(Viewers, EachOf200AttachesToAChurningGameEndsInItsTrueState) {
  Process game = box.start(linked("churn"));
  ASSERT_TRUE(game.wait_for_output("ready"));
  // Four at a time, so that syncs overlap with attaching and leaving.
  for (int round = 0; round < 50; ++round) {
    std::vector<ManualViewer> viewers;
    viewers.reserve(4);
    for (const char* name : {"a", "b", "c", "d"}) viewers.emplace_back(connect_to(game), box.path(name));
    for (ManualViewer& viewer : viewers) ASSERT_TRUE(viewer.read_until_synced()) << round;
  }
  ManualViewer last(connect_to(game), box.path("last"));
  ASSERT_TRUE(last.read_until_synced());
  game.signal(SIGUSR1);
  ASSERT_TRUE(game.wait_for_output("."));
  EXPECT_TRUE(last.read_until([&](const analysis::Capture& capture) {
    const analysis::Totals heap = totals_of(capture, "global");
    return game.out().ends_with("live " + std::to_string(heap.live_blocks) + " of " + std::to_string(heap.allocations) +
                                ".\n");
  }));
  EXPECT_THAT(game.stop(SIGUSR1).err, HasSubstr("no leaks"));
}

TEST_F(Viewers, AStoppedViewerGetsAGapAndRecoversWhileTheFileStaysComplete) {
  Process game = box.start(linked("flood"), {{"HEAPWRIGHT_CAPTURE", "run.hwcap"}, {"HEAPWRIGHT_MODE", "profile"}});
  ASSERT_TRUE(game.wait_for_output("ready"));
  ManualViewer stopped(connect_to(game), box.path("stopped"));
  ASSERT_TRUE(stopped.read_until_synced());
  ASSERT_TRUE(ManualViewer(connect_to(game), box.path("killed")).read_until_synced());
  game.signal(SIGUSR1);
  ASSERT_TRUE(game.wait_for_output("flooded"));
  ASSERT_TRUE(stopped.read_until_synced(2));
  EXPECT_EQ(totals_of(stopped.capture(), "global").allocations, 3'000'001);
  EXPECT_EQ(game.stop(SIGUSR1).status, 0);
  EXPECT_TRUE(analysis::read_outline(format::ChunkReader(box.path("run.hwcap"))).status.is_complete());
}

TEST_F(Viewers, GarbageAndSilentConnectionsKeepNoViewerOut) {
  Process game = box.start(linked("wait_for_viewers"));
  ASSERT_TRUE(game.wait_for_output("ready"));
  std::vector<os::File> silent(40);
  for (os::File& client : silent) client = connect_to(game);
  EXPECT_FALSE(
      ManualViewer(connect_to(game), box.path("garbage"), {.version = {.magic = {'G', 'E', 'T'}}}).read_until_synced());
  EXPECT_TRUE(ManualViewer(connect_to(game), box.path("viewer")).read_until_synced());
  EXPECT_EQ(game.stop(SIGUSR1).status, 0);
  EXPECT_FALSE(std::filesystem::exists(box.socket_path(game.pid())));
}

TEST_F(Viewers, TcpNeedsTheTokenWhereOneIsSet) {
  const std::uint16_t port = unused_port();
  Process game =
      box.start(linked("wait_for_viewers"), {{"HEAPWRIGHT_TCP", std::to_string(port)}, {"HEAPWRIGHT_TOKEN", "ab"}});
  ASSERT_TRUE(game.wait_for_output("ready"));
  ASSERT_EQ(game.err(), "");
  EXPECT_FALSE(ManualViewer(connect_to_loopback(port), box.path("wrong"), {.token = {'a'}}).read_until_synced());
  EXPECT_TRUE(ManualViewer(connect_to_loopback(port), box.path("right"), {.token = {'a', 'b'}}).read_until_synced());
}

TEST_F(Viewers, TheGameListensNowhereThatOthersCouldReach) {
  EXPECT_THAT(expect_status(0, linked("do_nothing"), {{"HEAPWRIGHT_TCP", "0.0.0.0:7000"}}).err,
              HasSubstr("not listening on 0.0.0.0:7000: an address other than loopback needs HEAPWRIGHT_TOKEN"));
  chmod(box.runtime_folder().c_str(), 0755);
  EXPECT_THAT(expect_status(0, linked("do_nothing")).err, HasSubstr("only this user can enter"));
}

}  // namespace
}  // namespace heapwright::test
