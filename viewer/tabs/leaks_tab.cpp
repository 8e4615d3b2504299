#include "viewer/tabs/stack_view.hpp"

namespace heapwright::viewer {
namespace {

using Leak = LeaksScene::Leak;

auto identity_of(const Leak& leak) { return std::tuple(leak.stack->id, leak.allocator_id, leak.kind); }

void draw_no_leaks(const Ui& ui, Rect area) {
  const Summary& summary = ui.scene.summary;
  constexpr std::string_view kRangeHint =
      "Select a range on the timeline to list what it allocated and never released.";
  if (ui.has_range()) {
    empty_state(area, "Nothing outlives this range", "Every block that was allocated in it has been released since.");
  } else if (summary.has_shut_down) {
    empty_state(area, "No leaks",
                "Blocks that outlive their heap, pool or leak scope, or the program, are listed here.");
  } else if (summary.is_growing) {
    empty_state(area, "No leaks so far",
                "Leaks are found when a heap, pool or leak scope ends, and at exit. " + std::string(kRangeHint));
  } else {
    empty_state(area, "The leak check at exit did not run",
                "The capture ends before the program's normal exit. " + std::string(kRangeHint));
  }
}

const Leak& draw_leak_table(const Ui& ui, Rect area) {
  const LeaksScene& scene = *ui.scene.leaks;
  const std::vector<Leak>& leaks = scene.leaks;
  {
    const Panel totals(area.cut_top(px(60), gap()), "");
    Rect row = totals.body.inset(px(4), 0);
    for (const LeaksScene::Total& total : scene.totals) {
      figure(row, total.kind, bytes_of(total.bytes), total.is_finding ? color::kDanger : color::kText);
    }
  }
  Panel panel(area, ui.has_range() ? "Allocated in the range and never released" : "Leaks by stack");
  if (scene.count > leaks.size()) {
    label(panel.header, "the first " + count_of(leaks.size()) + " of " + count_of(scene.count), kCaption);
  }
  const auto cells = [&](std::size_t row) -> std::vector<Cell> {
    const Leak& leak = leaks[row];
    return {site_cell(*leak.stack),
            {.text = leak.kind, .color = leak.is_finding ? color::kDanger : color::kMuted},
            number(leak.bytes, Unit::bytes),
            number(leak.blocks),
            {.text = leak.allocator, .color = color::kMuted}};
  };
  const auto selected = row_where(leaks, [&](const Leak& leak) { return identity_of(leak) == ui.view.leak; });
  const Table table{{{"Site"}, {"Kind", 92}, {"Bytes", 80}, {"Blocks", 72}, {"From", 100}},
                    leaks.size(),
                    cells,
                    selected.value_or(0)};
  if (const auto click = draw_table("leaks", panel.body, table)) ui.view.leak = identity_of(leaks[click->row]);
  return leaks[*table.selected];
}

}  // namespace

void draw_leaks_tab(const Ui& ui, Rect area) {
  if (ui.scene.leaks->leaks.empty()) return draw_no_leaks(ui, Panel(area, "").body);
  const Rect side = split("side", area, Side::right, 0.44F);
  const Leak& leak = draw_leak_table(ui, area);
  Panel panel(side, "Allocated at");
  paragraph(panel.body, leak.headline, kMutedText);
  panel.body.cut_top(gap());
  draw_stack_and_source(ui, panel.header, panel.body, *leak.stack);
  if (button_right(panel.header, "Copy suppression", {leak.suppression})) ui.copy(leak.suppression, leak.suppression);
  if (button_right(panel.header, "Show in map", {"Go to when they were found, and highlight this site's blocks"})) {
    jump_to(ui.request, ui.scene, {.time_ns = leak.time_ns});
    show_site_in_map(ui.request, leak.allocator_id, leak.stack->id);
  }
}

}  // namespace heapwright::viewer
