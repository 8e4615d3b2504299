#include "analysis/model/event_loader.hpp"

#include <gmock/gmock.h>

#include "analysis/model/cursor.hpp"
#include "tests/support/capture_builder.hpp"

namespace heapwright::analysis {
namespace {

TEST(EventLoader, DecodingAheadChangesNoSeekAndFindsDamageInItsTurn) {
  constexpr std::uint64_t kBlocksAChunk = 9000;
  test::CaptureBuilder builder;
  const auto heap = builder.heap("heap", 1 << 22);
  for (std::uint64_t chunk = 1; chunk <= 4; ++chunk) {
    const StackId stack = builder.stack({chunk});
    for (std::uint64_t block = 0; block < kBlocksAChunk; ++block) builder.allocate(heap, chunk, stack);
    builder.flush();
  }
  std::string bytes = builder.bytes();
  const Capture whole = test::capture_of(bytes);
  Cursor cursor(whole);
  for (const std::uint64_t chunks : {3, 1, 2}) {
    const State& state = cursor.seek(whole.head().position() - (4 - chunks) * kBlocksAChunk);
    EXPECT_EQ(state.live_bytes(), chunks * (chunks + 1) / 2 * kBlocksAChunk);
  }

  bytes.back() ^= 1;
  const Capture damaged = test::capture_of(bytes);
  EXPECT_THAT(damaged.status().damage.value_or(""), testing::HasSubstr("unreadable"));
  EXPECT_EQ(damaged.head().live_bytes(), (1 + 2 + 3) * kBlocksAChunk);
}

}  // namespace
}  // namespace heapwright::analysis
