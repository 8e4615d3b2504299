#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heapwright::analysis {

using TableRow = std::vector<std::string>;

/// Rows in columns, indented by two spaces. `alignment` has a '<' or '>' for each column. Cells must be printable.
std::string table_text(std::string_view alignment, const std::vector<TableRow>& rows);

}  // namespace heapwright::analysis
