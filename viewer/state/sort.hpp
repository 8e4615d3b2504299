#pragma once

namespace heapwright::viewer {

/// The order of a table.
struct Sort {
  /// Negative for the order that the rows come in.
  int column = -1;
  /// Against the natural direction, which is largest first for numbers and alphabetical for text.
  bool is_reversed = false;

  void choose(int clicked) { *this = {clicked, clicked == column && !is_reversed}; }
  bool operator==(const Sort&) const = default;
};

}  // namespace heapwright::viewer
