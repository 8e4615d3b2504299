#include "analysis/questions/slow_operations.hpp"

#include "analysis/model/cursor.hpp"

namespace heapwright::analysis {
namespace {

void keep_slowest(std::vector<SlowOperation>& operations, std::size_t count) {
  std::ranges::sort(operations, {}, [](const SlowOperation& operation) {
    return std::pair(~operation.latency_ns, operation.position);
  });
  operations.resize(std::min(count, operations.size()));
}

}  // namespace

std::vector<SlowOperation> slowest_operations(const Capture& capture, Range range, const SlowQuery& query,
                                              const Progress& progress) {
  const Matcher matcher(query.filter, capture.definitions());
  const auto takes_allocator = [&](AllocatorId id) {
    return matcher.takes_allocator(id) && (query.allocators.empty() || query.allocators.contains(id));
  };
  Cursor cursor(capture);
  std::vector<SlowOperation> slowest;
  if (query.count == 0) return slowest;
  if (range.from == 0 && query.operation == Operation::none && query.max_ns == UINT32_MAX &&
      query.count <= AllocatorState::kSlowestKept && !matcher.looks_at_blocks()) {
    bool is_whole = true;
    for (const AllocatorState& allocator : cursor.seek(range.to, progress).allocators()) {
      if (!takes_allocator(allocator.id)) continue;
      is_whole = is_whole && !allocator.is_summary;
      slowest.insert(slowest.end(), allocator.slowest.begin(), allocator.slowest.end());
    }
    keep_slowest(slowest, query.count);
    if (is_whole) return slowest;
    slowest.clear();
  }

  const bool wants_waits = query.operation == Operation::lock_wait;
  std::uint32_t threshold_ns = 0;
  const auto visit = [&](const Event& event, const State& before) {
    const std::uint32_t ns = wants_waits ? event.wait_ns : event.latency_ns;
    if (ns <= threshold_ns || ns > query.max_ns || event.kind > EventKind::timing) return;
    if (!wants_waits && query.operation != Operation::none && query.operation != event.operation) return;
    const AllocatorState* allocator = before.allocator_of(event.arena);
    if (allocator == nullptr || !takes_allocator(allocator->id)) return;
    const bool is_release = event.kind == EventKind::release || event.kind == EventKind::hold;
    const Block* released = is_release ? before.block(event.arena, event.address) : nullptr;
    if (!matcher.takes_block(released != nullptr ? released->tag : event.tag, event.thread)) return;
    slowest.push_back(before.operation_of(event));
    slowest.back().latency_ns = ns;
    if (slowest.size() / 2 < query.count) return;
    keep_slowest(slowest, query.count);
    threshold_ns = slowest.back().latency_ns;
  };
  cursor.replay(range, visit, progress);
  keep_slowest(slowest, query.count);
  return slowest;
}

}  // namespace heapwright::analysis
