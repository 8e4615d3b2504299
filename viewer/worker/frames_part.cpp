#include <bit>

#include "analysis/questions/sites.hpp"
#include "viewer/worker/parts.hpp"

namespace heapwright::viewer {
namespace {

bool touches(TimeSpan span, std::uint64_t start_ns, std::uint64_t end_ns) {
  return static_cast<double>(end_ns) > span.from && static_cast<double>(start_ns) < span.to;
}

/// A few hundred equal slices. Their length is a multiple of the timeline's own step, so that its counts are exact for
/// them. Their positions are not set.
std::vector<FrameBar> slices_of(const analysis::Capture& capture, TimeSpan span) {
  const std::uint64_t step_ns = std::max(capture.timelines().resolution_ns(analysis::Timelines::kAll, 0),
                                         std::bit_ceil(whole_ns(span.length() / 400)));
  std::vector<FrameBar> slices;
  analysis::Sample last;
  for (const analysis::Sample& sample : capture.timelines().samples(analysis::Timelines::kAll)) {
    const std::uint64_t start_ns = sample.time_ns / step_ns * step_ns;
    if (touches(span, start_ns, start_ns + step_ns) && sample.allocations > 0) {
      if (slices.empty() || slices.back().start.time_ns != start_ns) {
        slices.push_back({.start = {.time_ns = start_ns}, .end = {.time_ns = start_ns + step_ns}});
      }
      slices.back().allocations += sample.allocations - last.allocations;
      slices.back().releases += sample.releases - last.releases;
    }
    last = sample;
  }
  return slices;
}

}  // namespace

std::vector<FrameBar> frame_bars(const analysis::Capture& capture, TimeSpan span) {
  if (capture.frames().entries.empty()) return slices_of(capture, span);
  std::vector<FrameBar> bars;
  for (const analysis::FrameTotals& frame : capture.frames().entries) {
    if (frame.is_partial || !touches(span, frame.start_ns, frame.end_ns)) continue;
    bars.push_back({frame.frame,
                    {frame.range.from, frame.start_ns, frame.frame},
                    {frame.range.to, frame.end_ns, frame.frame},
                    frame.allocations,
                    frame.releases,
                    frame.bytes});
  }
  return bars;
}

FramesScene make_frames(const Context& context, TimeSpan window, const FramesQuery& query) {
  const std::vector<FrameBar> shown = frame_bars(context.capture, window);
  std::vector<FrameBar> bars = shown;
  if (context.range_start) {
    const TimeSpan range{static_cast<double>(context.range_start->time_ns),
                         static_cast<double>(context.cursor.time_ns)};
    if (!context.capture.frames().entries.empty()) bars = frame_bars(context.capture, range);
    std::erase_if(bars, [&](const FrameBar& bar) { return !touches(range, bar.start.time_ns, bar.end.time_ns); });
  }
  FramesScene scene{.count = bars.size(), .frames_per_entry = context.capture.frames().frames_per_entry};
  if (bars.empty()) return scene;

  std::ranges::stable_sort(bars, std::greater{}, &FrameBar::allocations);
  scene.median_allocations = bars[bars.size() / 2].allocations;
  scene.selected = bars.front();
  for (const FrameBar& bar : shown) {
    if (query.time_ns > bar.start.time_ns && query.time_ns <= bar.end.time_ns) scene.selected = bar;
  }
  if (!scene.selected->bytes) {
    const std::uint64_t start_ns = scene.selected->start.time_ns;
    scene.selected->start.position = start_ns == 0 ? 0 : context.capture.position_at_time(start_ns - 1);
    scene.selected->end.position = context.capture.position_at_time(scene.selected->end.time_ns - 1);
  }
  bars.resize(std::min(bars.size(), kMostRows));
  scene.busiest = std::move(bars);
  return scene;
}

std::vector<SiteRow> make_frame_sites(const Context& context, const FrameBar& frame) {
  std::vector<SiteCount> sites;
  for (const analysis::SiteTotals& site :
       analysis::site_totals(context.capture, {frame.start.position, frame.end.position}, {}, context.progress)) {
    if (site.allocations <= 0) continue;
    sites.push_back({site.allocator, site.stack, static_cast<std::uint64_t>(site.allocations),
                     static_cast<std::uint64_t>(site.allocated_bytes)});
  }
  std::vector<SiteRow> rows;
  for (const SiteCount& site : merged_sites(context, sites, &SiteCount::blocks))
    rows.push_back(site_row(context, site));
  return rows;
}

}  // namespace heapwright::viewer
