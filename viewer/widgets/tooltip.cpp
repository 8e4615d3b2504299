#include "viewer/widgets/tooltip.hpp"

#include <utility>

#include "viewer/widgets/controls.hpp"

namespace heapwright::viewer {
namespace {

std::vector<Tooltip::Line> pending_tooltip;

float tooltip_line_height(const Tooltip::Line& line, float width) {
  return line.value.empty() ? std::min(px(240), paragraph_height(line.text, width, line.style.font)) : px(19);
}

}  // namespace

bool is_pointed_at(Rect area) {
  return ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) &&
         ImGui::IsMouseHoveringRect(area.min(), area.max());
}

Tooltip::~Tooltip() { pending_tooltip = std::move(lines_); }

Tooltip& Tooltip::note(std::string_view text, const TextStyle& style) {
  lines_.push_back({.text = std::string(text), .style = style});
  return *this;
}

Tooltip& Tooltip::value(std::string_view name, std::string_view value, Color swatch) {
  lines_.push_back({std::string(name), std::string(value), kMutedText, swatch});
  return *this;
}

void draw_tooltip() {
  const std::vector<Tooltip::Line> lines = std::exchange(pending_tooltip, {});
  if (lines.empty()) return;
  float width = 0;
  for (const auto& line : lines) {
    const float value_width = line.value.empty() ? px(2) : text_width(line.value) + px(40);
    width = std::max(width, std::min(px(480), text_width(line.text, line.style.font) + value_width));
  }
  float height = 0;
  for (const auto& line : lines) height += tooltip_line_height(line, width);

  // Left to itself, ImGui would use the size of the last frame's tooltip.
  const ImVec2 padding = ImGui::GetStyle().WindowPadding;
  ImGui::SetNextWindowSize({width + 2 * padding.x, height + 2 * padding.y});
  ImGui::BeginTooltip();
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  ImGui::Dummy({width, height});
  Rect area{corner.x, corner.y, corner.x + width, corner.y + height};
  for (const auto& line : lines) {
    Rect row = area.cut_top(tooltip_line_height(line, width));
    if (line.value.empty()) {
      paragraph(row, line.text, line.style);
      continue;
    }
    if (line.swatch != 0) swatch(row, line.swatch);
    draw_text(row.cut_right(std::min(text_width(line.value), width * 0.75F), px(10)), line.value);
    draw_text(row, line.text, line.style);
  }
  ImGui::EndTooltip();
}

}  // namespace heapwright::viewer
