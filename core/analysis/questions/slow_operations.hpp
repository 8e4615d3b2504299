#pragma once

#include <vector>

#include "analysis/model/capture.hpp"
#include "analysis/questions/filter.hpp"

namespace heapwright::analysis {

struct SlowQuery {
  Filter filter;
  /// `none` for every kind but lock_wait. For lock_wait the results' latency is the wait.
  Operation operation = Operation::none;
  /// Leaves out slower ones, to look into a bar of a histogram.
  std::uint32_t max_ns = UINT32_MAX;
  std::size_t count = 10;
  /// If there are any, only these of the filter's allocators.
  absl::flat_hash_set<AllocatorId> allocators;
};

/// Slowest first. Costs a seek if the range starts at 0 and AllocatorState::slowest can answer, else a replay.
std::vector<SlowOperation> slowest_operations(const Capture& capture, Range range, const SlowQuery& query,
                                              const Progress& progress = {});

}  // namespace heapwright::analysis
