#include "analysis/report/table.hpp"

#include <algorithm>

namespace heapwright::analysis {
namespace {

/// A cell that is wider pushes only its own row to the right.
constexpr std::size_t kMaxColumnWidth = 48;

std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; }));
}

}  // namespace

std::string table_text(std::string_view alignment, const std::vector<TableRow>& rows) {
  std::vector<std::size_t> widths(alignment.size());
  for (const TableRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::size_t width = character_count(row[column]);
      if (width <= kMaxColumnWidth) widths.at(column) = std::max(widths.at(column), width);
    }
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - std::min(widths[column], character_count(row[column])), ' ');
      if (widths[column] == 0 && row[column].empty()) continue;
      text.append("  ").append(alignment[column] == '>' ? padding + row[column] : row[column] + padding);
    }
    while (text.ends_with(' ')) text.pop_back();
    text += '\n';
  }
  return text;
}

}  // namespace heapwright::analysis
