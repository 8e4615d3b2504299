#include "viewer/state/syntax.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace heapwright::viewer {
namespace {

constexpr std::string_view kKeywords =
    " auto bool break case catch char class const constexpr continue default delete do double else enum explicit"
    " extern false float for foreach if inline int long namespace new noexcept null nullptr operator override private"
    " protected public reinterpret_cast return short sizeof static static_cast struct switch template this throw true"
    " try typedef typename union unsigned using var virtual void volatile while ";

bool is_word_character(unsigned char character) { return std::isalnum(character) != 0 || character == '_'; }

/// The first token of a text that is not empty.
SyntaxRun first_token(std::string_view text) {
  using enum SyntaxRun::Kind;
  if (text.starts_with("//")) return {comment, text.size()};
  if (text.starts_with("/*")) return {comment, std::min(text.find("*/", 2), text.size() - 2) + 2};
  std::size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    return {literal, std::min(end + 1, text.size())};
  }
  if (!is_word_character(text[0])) return {plain, 1};
  const bool is_number = text[0] >= '0' && text[0] <= '9';
  while (end < text.size() && (is_word_character(text[end]) || (is_number && (text[end] == '.' || text[end] == '\''))))
    ++end;
  if (is_number) return {literal, end};
  return {kKeywords.find(' ' + std::string(text.substr(0, end)) + ' ') != std::string::npos ? keyword : plain, end};
}

}  // namespace

std::vector<SyntaxRun> syntax_runs(std::string_view line) {
  const std::string_view trimmed = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  if (trimmed == "*" || trimmed.starts_with("* ") || trimmed.starts_with("*/")) {
    return {{SyntaxRun::Kind::comment, line.size()}};
  }
  std::vector<SyntaxRun> runs;
  for (std::size_t start = 0; start < line.size(); start = runs.back().end) {
    const SyntaxRun token = first_token(line.substr(start));
    if (runs.empty() || (runs.back().kind != token.kind && line[start] != ' ')) runs.push_back({token.kind});
    runs.back().end = start + token.end;
  }
  return runs;
}

}  // namespace heapwright::viewer
