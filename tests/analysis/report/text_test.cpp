#include "analysis/report/stack_text.hpp"

#include <gtest/gtest.h>

namespace heapwright::analysis {
namespace {

TEST(Text, NumbersHaveGroupsOrThreeDigits) {
  EXPECT_EQ(count_text(999), "999");
  EXPECT_EQ(count_text(1234567), "1,234,567");
  EXPECT_EQ(counted(1, "block"), "1 block");
  EXPECT_EQ(bytes_text(1023), "1023 B");
  EXPECT_EQ(bytes_text(1536), "1.50 KiB");
  EXPECT_EQ(bytes_text((1 << 20) - 1), "1.00 MiB");
  EXPECT_EQ(bytes_text(UINT64_MAX), "16.0 EiB");
  EXPECT_EQ(duration_text(999), "999 ns");
  EXPECT_EQ(duration_text(16'666'667), "16.7 ms");
  EXPECT_EQ(duration_text(999'999'999), "1.00 s");
}

TEST(Text, UsersTextCannotDriveTheTerminalOrBreakALine) {
  EXPECT_EQ(printable("Größe 音 🎮"), "Größe 音 🎮");
  EXPECT_EQ(printable("a\x1b[2J\nb"), "a\\x1b[2J\\x0ab");
  EXPECT_EQ(printable("\xc2\x9b \xff \xc0\x80 \xed\xa0\x80 \xe9"), "\\xc2\\x9b \\xff \\xc0\\x80 \\xed\\xa0\\x80 \\xe9");
}

TEST(Text, AStackHasClickableLinesOrElseOffsets) {
  const std::string long_name = "Table<" + std::string(60, 'T') + ">::operator<<";
  const SourceFrame frames[] = {{.function = long_name, .file = "/src/table.hpp", .line = 88},
                                {.module = "/lib/libz.so.1", .offset = 0x1f2e},
                                {.function = "a"},
                                {.function = "b"}};
  EXPECT_EQ(stack_text("allocated", frames, 2),
            "  allocated  Table<...>::operator<<  /src/table.hpp:88\n"
            "             ??                      libz.so.1+0x1f2e\n"
            "             ... 2 more\n");
  EXPECT_EQ(stack_text("allocated", {}, 2), "");
}

}  // namespace
}  // namespace heapwright::analysis
