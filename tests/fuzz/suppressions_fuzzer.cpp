// Rule files must be parsed or refused, and nothing else. A rule that is written out must read back the same, and
// patterns must match as their definition says.
#include <algorithm>
#include <cstdlib>
#include <vector>

#include "analysis/gate/budgets.hpp"
#include "analysis/gate/suppressions.hpp"
#include "analysis/symbols/names.hpp"

namespace heapwright::analysis {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

/// The slow and plain way: keep every place in the text that the pattern so far can reach.
bool matches_by_definition(std::string_view pattern, std::string_view text) {
  std::vector<char> reached(text.size() + 1, pattern.starts_with('^') ? 0 : 1);
  reached[0] = 1;
  for (const char c : pattern.substr(pattern.starts_with('^') ? 1 : 0)) {
    if (c == '$') return !text.empty() && reached.back() != 0;
    std::vector<char> next(reached.size(), 0);
    if (c == '*') next[0] = reached[0];
    for (std::size_t at = 1; at < next.size(); ++at) {
      const bool is_reached =
          c == '*' ? reached[at] != 0 || next[at - 1] != 0 : reached[at - 1] != 0 && text[at - 1] == c;
      next[at] = is_reached ? 1 : 0;
    }
    reached = std::move(next);
  }
  return !text.empty() && std::find(reached.begin(), reached.end(), 1) != reached.end();
}

void try_suppressions(const std::string& text) {
  std::vector<Suppression> rules;
  try {
    rules = parse_suppressions(text, "fuzz.supp");
  } catch (const std::runtime_error&) {
    return;
  }
  for (const Suppression& rule : rules) require(parse_suppressions(rule.text(), "again").at(0).text() == rule.text());
}

void try_patterns(std::string_view input) {
  // Few letters, so that patterns often match.
  std::string pattern;
  std::string text;
  for (const unsigned char byte : input.substr(0, 24)) {
    if (byte < 96) pattern += "ab*a^*b$"[byte % 8];
    if (byte >= 96) text += "ab"[byte % 2];
    require(matches_pattern(pattern, text) == matches_by_definition(pattern, text));
  }
}

void try_budgets(const std::string& text) {
  try {
    for (const Budget& budget : parse_budgets(text, "fuzz.json").budgets) require(budget.limit >= 0);
  } catch (const std::runtime_error&) {
  }
}

}  // namespace
}  // namespace heapwright::analysis

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace heapwright::analysis;
  const std::string input(data, data + size);
  try_suppressions(input);
  try_suppressions("leak:" + input);
  try_patterns(input);
  try_budgets(input);
  try_budgets(R"({"heaps": {"a": {"peak_bytes": )" + input + "}}}");
  function_of(input);
  return 0;
}
