#include <fmt/core.h>

#include "viewer/tabs/stack_view.hpp"

namespace heapwright::viewer {
namespace {

const FaultRow& draw_fault_list(const Ui& ui, Rect area) {
  const std::vector<FaultRow>& faults = *ui.scene.faults;
  Panel panel(area, "Faults");
  if (ui.has_range()) label(panel.header, "first found in the range", kCaption);
  const std::size_t selected =
      row_where(faults, [&](const FaultRow& fault) { return fault.id == ui.view.fault; }).value_or(0);
  const ScrolledRows rows("faults", panel.body.inset(-px(5), 0), faults.size(), px(46));
  rows.reveal(selected);
  for (std::size_t index = rows.first(); index < rows.end(); ++index) {
    const FaultRow& fault = faults[index];
    if (rows.selectable(index, index == selected).is_clicked) {
      ui.view.fault = fault.id;
      ui.view.stack_frame = {};
    }
    Rect card = rows.row(index).inset(px(7), px(4));
    Rect first = card.cut_top(px(20));
    label_right(first, (fault.count > 1 ? count_of(fault.count) + " times, from " : "") + moment_of(fault.time_ns),
                kCaption);
    label(first, fault.kind, {color::kDanger, Font::strong});
    label(card, fault.stacks.empty() ? fault.allocator : fault.stacks.front().stack->site().function,
          {.font = Font::small});
  }
  return faults[selected];
}

/// Sixteen bytes a line: what was found, above what should have been there.
void draw_damage(Rect area, const FaultRow& fault) {
  fill(area, color::kWindow, px(4));
  area = area.inset(px(8), px(5));
  const float pitch = text_width("00", Font::mono) + px(6);
  for (std::size_t start = 0; start < fault.found.size(); start += 16) {
    Rect found = area.cut_top(px(18));
    Rect expected = area.cut_top(px(18), px(2));
    draw_text(found.cut_left(px(62)), fmt::format("{:+}", fault.offset + static_cast<std::int64_t>(start)), kCaption);
    draw_text(expected.cut_left(px(62)), "expected", {color::kFaint, Font::small});
    const Rect text{found.left + 16 * pitch + px(12), found.top, found.right, found.bottom};
    std::string characters;
    for (std::size_t index = start; index < std::min(start + 16, fault.found.size()); ++index) {
      const std::uint8_t byte = fault.found[index];
      const bool is_damaged = byte != fault.expected[index];
      const Rect cell = found.cut_left(pitch);
      if (is_damaged) fill(cell, with_alpha(color::kDanger, 0.25F));
      draw_text(cell, fmt::format("{:02x}", byte),
                {is_damaged ? color::kDanger : color::kMuted, Font::mono, Align::centre});
      draw_text(expected.cut_left(pitch), fmt::format("{:02x}", fault.expected[index]),
                {color::kFaint, Font::mono, Align::centre});
      characters += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '.';
    }
    if (text.width() > 0) draw_text(text, characters, {color::kMuted, Font::mono});
  }
}

void draw_fault_summary(const Ui& ui, Rect& area, const FaultRow& fault) {
  const std::size_t hex_lines = (fault.found.size() + 15) / 16;
  const float hex_height = hex_lines == 0 ? 0 : static_cast<float>(hex_lines) * px(38) + px(8);
  const std::size_t fact_lines = hex_lines == 0 ? (fault.facts.size() + 2) / 3 : fault.facts.size();
  const float details_height = std::max(hex_height, static_cast<float>(fact_lines) * px(20));
  const std::string_view sentence = std::string_view(fault.headline).substr(fault.kind.size() + 2);
  const float headline_height = paragraph_height(sentence, area.width() - px(20));
  Panel panel(area.cut_top(px(46) + headline_height + details_height, gap()), fault.kind);

  if (button_right(panel.header, "Copy report")) {
    std::string report = fault.headline + '\n';
    for (const auto& [title, stack] : fault.stacks) report += title + ":\n" + stack_as_text(*stack);
    ui.copy(report, "the fault and its stacks");
  }
  if (button_right(panel.header, "Copy suppression", {fault.suppression}))
    ui.copy(fault.suppression, fault.suppression);
  if (button_right(panel.header, "Show in map", {"Go to that moment, and to that block"})) {
    jump_to(ui.request, ui.scene, {.time_ns = fault.time_ns});
    show_block_in_map(ui.request, fault.allocator_id, fault.address);
  }
  paragraph(panel.body, sentence);
  panel.body.cut_top(gap());

  if (hex_lines > 0) {
    Rect hex = panel.body.cut_right(std::min(px(600), panel.body.width() * 0.66F), px(24));
    draw_damage(hex.cut_top(hex_height), fault);
  }
  const float column_width = hex_lines == 0 ? (panel.body.width() - px(48)) / 3 : panel.body.width();
  Rect column;
  for (std::size_t index = 0; const auto& [name, value] : fault.facts) {
    if (index++ % fact_lines == 0) column = panel.body.cut_left(column_width, px(24));
    property(column, name, value);
  }
}

void draw_fault_stacks(const Ui& ui, Rect area, const FaultRow& fault) {
  const auto count = static_cast<float>(fault.stacks.size());
  const float width = (area.width() - gap() * (count - 1)) / count;
  for (const auto& [title, stack] : fault.stacks) draw_stack_panel(ui, area.cut_left(width, gap()), title, stack, {});
}

}  // namespace

void draw_faults_tab(const Ui& ui, Rect area) {
  if (ui.scene.faults->empty()) {
    const Panel panel(area, "");
    if (!ui.scene.summary.is_check_mode) {
      return empty_state(
          panel.body, "Corruption was not checked",
          "This capture is in profile mode. Run the game in check mode to find overflows and late writes.");
    }
    return empty_state(panel.body, ui.has_range() ? "No faults in this range" : "No faults were found",
                       "An overflow, a double release or a write after release appears here as soon as it is found, "
                       "with its stacks and the damaged bytes.");
  }
  const FaultRow& fault = draw_fault_list(ui, split("list", area, Side::left, 0.21F));
  draw_fault_summary(ui, area, fault);
  if (!fault.stacks.empty()) draw_fault_stacks(ui, area, fault);
}

}  // namespace heapwright::viewer
