#include "viewer/tabs/stack_view.hpp"
#include "viewer/tabs/time_chart.hpp"

namespace heapwright::viewer {
namespace {

void draw_pool_list(const Ui& ui, Rect area) {
  const Panel panel(area, "Pools");
  std::vector<const AllocatorRow*> pools;
  for (const AllocatorRow& row : *ui.scene.allocators) {
    if (row.is_pool) pools.push_back(&row);
  }
  const auto cells = [&](std::size_t index) {
    const AllocatorRow& row = *pools[index];
    Cell name = name_cell(row);
    name.swatch = 0;
    return if_known(
        row, {name, number(row.allocations), number(row.releases), number(row.live_blocks), number(row.idle_objects),
              ui.has_range() ? number(row.change, Unit::count_change) : number(row.peak), number(row.capacity),
              number(row.growths)});
  };
  const Table table{{{"Name"},
                     {"Borrowed", 80},
                     {"Returned", 80},
                     {"Active", 60},
                     {"Idle", 56},
                     {ui.has_range() ? "Change" : "Peak", 60},
                     {"Capacity", 68},
                     {"Growths", 66}},
                    pools.size(),
                    cells,
                    row_where(pools, [&](const AllocatorRow* row) { return row->id == ui.scene.pool->pool; })};
  if (const auto click = draw_table("pools", panel.body, table)) ui.request.pool = {pools[click->row]->id};
}

Color slot_color(const PoolScene::Cell& cell) {
  if (cell.of_site > 0) return color::kHighlight;
  if (cell.active + cell.pending == 0) return color::kFree;
  const float share = static_cast<float>(cell.active + cell.pending) / static_cast<float>(cell.slots);
  return mix(color::kFree, cell.active >= cell.pending ? color::kUsed : color::kHeld, 0.4F + 0.6F * share);
}

void draw_slots(const Ui& ui, Rect area) {
  const PoolScene& pool = *ui.scene.pool;
  Panel panel(area, "Slots");
  legend_entry(panel.header, color::kUsed, "active");
  legend_entry(panel.header, color::kHeld, "pending");
  legend_entry(panel.header, color::kFree, "unused");
  if (pool.cells.empty()) return empty_state(panel.body, "No slots at this moment");
  std::string caption = count_of(pool.slots) + " slots";
  if (const std::uint64_t capacity = ui.allocator(pool.pool)->capacity; pool.slots > capacity)
    caption += ", " + count_of(pool.slots - capacity) + " kept for growth";
  if (pool.slots_per_cell > 1) caption += "; " + count_of(pool.slots_per_cell) + " a square";
  label(panel.body.cut_bottom(px(16), px(2)), caption, kCaption);
  const Rect grid = panel.body;
  float pitch = px(22);
  const auto across = [&] { return static_cast<std::size_t>(std::max(1.0F, grid.width() / pitch)); };
  while (pitch > 2 && across() * static_cast<std::size_t>(grid.height() / pitch) < pool.cells.size()) --pitch;
  for (std::size_t index = 0; index < pool.cells.size(); ++index) {
    const std::size_t line = index / across();
    const ImVec2 corner{grid.left + static_cast<float>(index % across()) * pitch,
                        grid.top + static_cast<float>(line) * pitch};
    const float side = pitch - (pitch > px(10) ? px(2) : 1);
    const Rect square{corner.x, corner.y, corner.x + side, corner.y + side};
    if (square.bottom > grid.bottom) break;
    const PoolScene::Cell& cell = pool.cells[index];
    fill(square, slot_color(cell));
    if (!square.contains(ImGui::GetMousePos()) || !is_pointed_at(square)) continue;
    Tooltip()
        .title((cell.slots > 1 ? "From slot " : "Slot ") + count_of(index * pool.slots_per_cell))
        .value("Active", count_of(cell.active))
        .value("Pending", count_of(cell.pending))
        .value("Unused", count_of(cell.slots - std::min(cell.slots, cell.active + cell.pending)));
  }
}

struct PoolSeries {
  std::string_view name;
  Color color;
  const std::vector<double>& values;
  /// Drawn as a band that hangs from this, and not as a line.
  const std::vector<double>* below = nullptr;
};

/// The first series is filled.
void draw_pool_chart(const Ui& ui, Panel& panel, std::initializer_list<PoolSeries> all,
                     std::span<const double> growths = {}) {
  double largest = 0;
  for (const PoolSeries& series : all) {
    legend_entry(panel.header, series.color, series.name);
    largest = std::max(largest, largest_of(series.values));
  }
  if (!growths.empty()) legend_entry(panel.header, color::kWarning, "growth");
  Chart chart(panel.body, time_axis(ui), axis_up_to(largest, Unit::count));
  const Chart::Samples first = over_time(ui, all.begin()->values);

  chart.area(first, with_alpha(all.begin()->color, 0.35F));
  for (const PoolSeries& series : all) {
    if (series.below == nullptr) {
      chart.line(over_time(ui, series.values), series.color);
      continue;
    }
    std::vector<double> floor(series.values.size());
    std::ranges::transform(*series.below, series.values, floor.begin(), std::minus{});
    chart.area(over_time(ui, *series.below), series.color, floor);
  }
  for (const double time : growths) chart.marker(time, with_alpha(color::kWarning, 0.7F));
  draw_time_overlay(ui, chart);
  if (const auto column = chart.hovered_sample(first); column && !std::isnan(first.values[*column])) {
    Tooltip tooltip;
    tooltip.title(moment_of(chart.pointer_value()));
    for (const PoolSeries& series : all) tooltip.value(series.name, count_of(series.values[*column]), series.color);
  }
  scrub_with(ui, chart, chart.plot());
}

void draw_advice(const Ui& ui, Rect area) {
  Panel panel(area, "");
  const PoolScene::Advice& advice = ui.scene.pool->advice;
  Rect row = panel.body.inset(0, 0);
  row.bottom += px(3);
  label_left(row, "Recommended size", kStrongText);
  const std::string options = ".initial = " + std::to_string(advice.initial) +
                              ", .grow_by = " + std::to_string(advice.grow_by) +
                              ", .max = " + std::to_string(advice.max);
  label_left(row, options, {color::kAccent, Font::mono});
  if (button_right(row, "Copy")) ui.copy(options, "the options");
  if (advice.only_rises) {
    label(row, "Its balance only rises: look for a missing release", {color::kDanger, Font::small});
  } else if (advice.is_lower_bound) {
    label(row, "At least: the real demand may have been higher", {color::kWarning, Font::small});
  } else {
    label(row, "from the whole run's peak, with 25% headroom", kCaption);
  }
}

StackRef draw_borrowers(const Ui& ui, Rect area) {
  Panel panel(area, "Outstanding objects");
  if (ui.has_range()) label(panel.header, "borrowed in the range", kCaption);
  const std::vector<PoolScene::Borrower>& borrowers = ui.scene.pool->borrowers;
  if (borrowers.empty()) {
    empty_state(panel.body, "Nothing is out", "Borrowed objects are listed by the stack that borrowed them.");
    return nullptr;
  }
  const auto cells = [&](std::size_t row) -> std::vector<Cell> {
    return {site_cell(*borrowers[row].stack), number(borrowers[row].blocks),
            number(borrowers[row].oldest_age_ns, Unit::nanoseconds)};
  };
  const auto selected = row_where(borrowers, [&](const auto& row) { return row.stack->id == ui.request.pool.site; });
  const Table table{{{"Borrowed by"}, {"Objects", 62}, {"Oldest", 68}}, borrowers.size(), cells, selected.value_or(0)};
  if (const auto click = draw_table("borrowers", panel.body, table)) {
    ui.request.pool = {ui.scene.pool->pool, borrowers[click->row].stack->id};
  }
  return borrowers[*table.selected].stack;
}

}  // namespace

void draw_pools_tab(const Ui& ui, Rect area) {
  const PoolScene& pool = *ui.scene.pool;
  if (pool.pool == AllocatorId{}) {
    return empty_state(Panel(area, "").body, "No pool exists at this moment",
                       "Each heapwright::Pool shows its borrows, returns and slots here, and the size that it needs.");
  }
  Rect side = split("side", area, Side::right, 0.28F);
  const StackRef stack = draw_borrowers(ui, split("borrowers", side, Side::top, 0.38F));
  draw_stack_panel(ui, side, "Borrow stack", stack, "The stack of an outstanding object is shown here.");

  Rect top = split("top", area, Side::top, 0.38F);
  draw_slots(ui, split("slots", top, Side::right, 0.31F));
  draw_pool_list(ui, top);
  draw_advice(ui, area.cut_bottom(px(38), gap()));
  {
    Panel totals(split("totals", area, Side::right, 0.38F), "Totals");
    draw_pool_chart(ui, totals,
                    {{"borrowed", color::kAccent, pool.borrowed}, {"returned", color::kPurple, pool.returned}});
  }
  Panel balance(area, "Balance");
  draw_pool_chart(ui, balance,
                  {{"active", color::kAccent, pool.active},
                   {"idle", with_alpha(color::kGood, 0.3F), pool.idle, &pool.capacity},
                   {"capacity", color::kMuted, pool.capacity}},
                  pool.growth_times_ns);
}

}  // namespace heapwright::viewer
