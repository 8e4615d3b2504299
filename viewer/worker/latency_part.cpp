#include "analysis/questions/slow_operations.hpp"
#include "analysis/text.hpp"
#include "viewer/state/units.hpp"
#include "viewer/worker/parts.hpp"

namespace heapwright::viewer {
namespace {

analysis::LatencyHistogram histogram_of(const Context& context, AllocatorId allocator, Operation operation) {
  const analysis::LatencyHistogram whole = context.state.latency(allocator, operation);
  const bool has_start = context.before != nullptr && context.before->allocator(allocator) != nullptr;
  return has_start ? whole.since(context.before->latency(allocator, operation)) : whole;
}

std::vector<analysis::SlowOperation> slow_operations(const Context& context, AllocatorId allocator,
                                                     const LatencyQuery& query) {
  if (query.operation == Operation::none && !context.range_start) return context.state.allocator(allocator)->slowest;
  analysis::SlowQuery slow{.filter = {.allocator = std::string(context.definitions.allocator_name(allocator))},
                           .operation = query.operation,
                           .count = 100};
  if (query.operation != Operation::none) {
    slow.max_ns = static_cast<std::uint32_t>(format::latency_bucket_floor_ns(query.bucket + 1) - 1);
  }
  return analysis::slowest_operations(context.capture, context.range(), slow, context.progress);
}

/// The game keeps the histograms, so they also count operations whose events the capture missed.
std::string unlisted_operations(const Context& context) {
  const std::uint64_t from_ns = context.range_start ? context.range_start->time_ns : 0;
  std::string text;
  for (const analysis::GapSpan& gap : context.capture.status().gaps) {
    const std::uint64_t to_ns = gap.to_ns.value_or(context.capture.end_ns());
    if (to_ns <= from_ns || gap.from_ns > context.cursor.time_ns) continue;
    if (gap.from_ns != 0) return "Operations in gaps are counted in the histograms, but not listed";
    text = "Only since attaching at " + moment_of(to_ns) + "; the histograms count from the start";
  }
  return text;
}

}  // namespace

LatencyScene make_latency(const Context& context, const LatencyQuery& query,
                          const std::vector<AllocatorRow>& allocators) {
  const AllocatorRow* row =
      chosen_row(allocators, query.allocator, [](const AllocatorRow& any) { return !any.is_annotated; });
  if (row == nullptr && !allocators.empty()) row = allocators.data();
  if (row == nullptr) return {};
  LatencyScene scene{.allocator = row->id, .unlisted = unlisted_operations(context)};
  for (const AllocatorRow& each : allocators) {
    scene.p99_ns.push_back(histogram_of(context, each.id, Operation::allocate).percentile_ns(0.99));
  }
  for (const Operation operation :
       {Operation::allocate, Operation::release, Operation::reallocate, Operation::grow, Operation::lock_wait}) {
    const analysis::LatencyHistogram histogram = histogram_of(context, row->id, operation);
    if (histogram.count() == 0) continue;
    scene.histograms.push_back({operation,
                                {histogram.buckets().begin(), histogram.buckets().end()},
                                histogram.count(),
                                histogram.percentile_ns(0.5),
                                histogram.percentile_ns(0.99),
                                histogram.percentile_ns(0.999),
                                histogram.max_ns()});
  }
  for (const analysis::SlowOperation& slow : slow_operations(context, row->id, query)) {
    scene.slowest.push_back({{slow.position, slow.time_ns, slow.frame},
                             slow.operation,
                             slow.latency_ns,
                             slow.size,
                             analysis::printable(context.definitions.thread_name(slow.thread)),
                             context.stacks.get(slow.stack),
                             slow.is_allocation_stack});
  }
  return scene;
}

}  // namespace heapwright::viewer
