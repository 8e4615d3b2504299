#include "analysis/gate/suppressions.hpp"

#include <gmock/gmock.h>

#include "tests/support/named_capture.hpp"

namespace heapwright::analysis {
namespace {

using testing::HasSubstr;

TEST(Suppressions, LineEndsSpacesCommentsAndTheCaseOfKindsDoNotMatter) {
  const auto rules = parse_suppressions("# note\r\n\r\n  LEAK : Foo::bar \t\rDouble_Release:a#b\nfault:x", "s");
  ASSERT_EQ(rules.size(), 3U);
  EXPECT_EQ(rules[0].text(), "leak:Foo::bar");
  EXPECT_EQ(rules[1].text(), "double-release:a#b");
  EXPECT_EQ(rules[0].line, 3U);
  EXPECT_EQ(rules[2].line, 5U);
}

TEST(Suppressions, ABadLineIsRefusedWithItsPlace) {
  const std::pair<std::string, const char*> cases[] = {
      {"\nrace:foo", "known.supp:2: unknown kind \"race\""},
      {"load_texture", "known.supp:1: \"load_texture\" is not KIND:PATTERN"},
      {"leak:", "the pattern is empty"},
      {"leak:@^", "the pattern is empty"},
      {"leak:" + std::string(9000, 'x'), "longer than 8192"}};
  for (const auto& each : cases) {
    EXPECT_THAT([&] { parse_suppressions(each.first, "known.supp"); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr(each.second)));
  }
}

TEST(Suppressions, APatternMatchesTheFunctionSignatureFileOrModuleOfAnyFrame) {
  test::NamedCapture source;
  const format::Leak leak{.stack = source.named({{"xmalloc"}, {"Cache::add(int)", "/src/cache.cpp"}, {"main"}})};
  test::OpenedCapture opened(source);
  const auto matches = [&](const char* line) {
    return find_suppression(parse_suppressions(line, "s"), leak, opened.symbols).has_value();
  };
  for (const char* line : {"leak:^Cache::add$", "leak:Cache::add(int)", "leak:cache.cpp", "leak:/synthetic/game$",
                           "leak:^main$", "leak:@Cache::*", "leak:@xmalloc"}) {
    EXPECT_TRUE(matches(line)) << line;
  }
  for (const char* line : {"leak:Cache::remove", "leak:@^main$", "fault:Cache", "overflow:*"})
    EXPECT_FALSE(matches(line)) << line;
}

TEST(Suppressions, AFaultIsMatchedByItsKindInAnyOfItsStacks) {
  test::NamedCapture source;
  const FaultInfo fault{{.kind = format::FaultKind::double_release,
                         .allocated = source.named({{"spawn()"}}),
                         .released = source.named({{"hit()"}}),
                         .detected = source.named({{"expire()"}})}};
  test::OpenedCapture opened(source);
  const auto find = [&](const char* text) {
    return find_suppression(parse_suppressions(text, "s"), fault, opened.symbols);
  };
  EXPECT_EQ(find("leak:*\noverflow:*\ndouble-release:hit"), 2U);
  EXPECT_EQ(find("fault:expire"), 0U);
  EXPECT_EQ(find("double-release:other"), std::nullopt);
}

TEST(Suppressions, AGeneratedLineMatchesItsOwnSiteAndNothingThatTheSiteCalls) {
  test::NamedCapture source;
  const std::vector<StackId> stacks{source.named({{"main"}}),
                                    source.named({{"load()"}, {"main"}}),
                                    source.named({{"main::$_0::operator()()"}, {"main"}}),
                                    source.named({{"bad\nname\xff"}}),
                                    source.stack({0x10}),
                                    source.stack({0x100}),
                                    StackId{}};
  test::OpenedCapture opened(source);
  for (const StackId generator : stacks) {
    const std::string line = suppression_for(format::Leak{.stack = generator}, opened.symbols);
    for (const StackId stack : stacks) {
      EXPECT_EQ(
          find_suppression(parse_suppressions(line, "s"), format::Leak{.stack = stack}, opened.symbols).has_value(),
          stack == generator)
          << line;
    }
  }
}

}  // namespace
}  // namespace heapwright::analysis
