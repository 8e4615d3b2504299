#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace heapwright::viewer {

/// A stretch of a line of source that has one colour. It starts where the one before it ends.
struct SyntaxRun {
  enum class Kind : std::uint8_t { plain, keyword, literal, comment };

  Kind kind = Kind::plain;
  std::size_t end = 0;

  bool operator==(const SyntaxRun&) const = default;
};

/// For C, C++ and C#. It sees one line alone, so it knows the inside of a block comment only by a leading star.
std::vector<SyntaxRun> syntax_runs(std::string_view line);

}  // namespace heapwright::viewer
