#include "analysis/model/slices.hpp"

namespace heapwright::analysis {

// A frame's worth at 60 a second, or shorter by tens until the capture has a fair number of them.
std::uint64_t slice_ns_for(std::uint64_t length_ns) noexcept {
  std::uint64_t slice_ns = 16'000'000;
  while (slice_ns > 160'000 && length_ns < 20 * slice_ns) slice_ns /= 10;
  return slice_ns;
}

void SliceLog::advance(const State& state, std::uint64_t time_ns) {
  const Totals& all = state.all();
  open_.allocations += all.allocations - counted_.allocations;
  open_.bytes += all.allocated_bytes - counted_.allocated_bytes;
  open_.releases += all.releases - counted_.releases;
  open_.range.to = state.position();
  counted_ = all;
  if (const std::uint64_t wanted_ns = slice_ns_for(time_ns); wanted_ns > slice_ns_) lengthen(wanted_ns);

  const std::uint64_t slice = time_ns / slice_ns_;
  if (slice <= open_.frame) return;
  if (open_.allocations != 0 || open_.releases != 0) ended_.add(open_);
  open_ = {.frame = slice,
           .range = {state.position(), state.position()},
           .start_ns = slice * slice_ns_,
           .end_ns = (slice + 1) * slice_ns_,
           .is_partial = !state.is_known()};
}

// Longer slices are multiples of shorter ones, and the log is still far from thinning itself, so the sums are exact.
void SliceLog::lengthen(std::uint64_t slice_ns) {
  slice_ns_ = slice_ns;
  std::vector<FrameTotals> parts = std::exchange(ended_.entries, {});
  parts.push_back(open_);
  std::vector<FrameTotals>& sums = ended_.entries;
  for (const FrameTotals& part : parts) {
    const std::uint64_t slice = part.start_ns / slice_ns;
    if (sums.empty() || sums.back().frame != slice) {
      sums.push_back({slice, part.range, slice * slice_ns, (slice + 1) * slice_ns});
    }
    FrameTotals& sum = sums.back();
    sum.range.to = part.range.to;
    sum.allocations += part.allocations;
    sum.bytes += part.bytes;
    sum.releases += part.releases;
    sum.is_partial |= part.is_partial;
  }
  open_ = sums.back();
  sums.pop_back();
}

}  // namespace heapwright::analysis
