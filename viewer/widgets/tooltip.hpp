#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "viewer/widgets/text.hpp"

namespace heapwright::viewer {

/// Whether the pointer is on a visible part of `area`, with nothing in front of it.
bool is_pointed_at(Rect area);

/// Collects lines, and shows them beside the pointer when it is destroyed. It replaces an earlier one of the frame.
class Tooltip {
 public:
  Tooltip() = default;
  Tooltip(const Tooltip&) = delete;
  Tooltip& operator=(const Tooltip&) = delete;
  ~Tooltip();

  Tooltip& title(std::string_view text) { return note(text, kStrongText); }
  /// Wrapped text.
  Tooltip& note(std::string_view text, const TextStyle& style = {});
  Tooltip& value(std::string_view name, std::string_view value, Color swatch = 0);

  struct Line {
    std::string text;
    std::string value;
    TextStyle style;
    Color swatch = 0;
  };

 private:
  std::vector<Line> lines_;
};

/// Draws the frame's tooltip above everything else.
void draw_tooltip();

}  // namespace heapwright::viewer
