#include "analysis/questions/pool_sizes.hpp"

#include <bit>
#include <cmath>

namespace heapwright::analysis {
namespace {

/// A pool that is filled once and kept is not rising, nor is one that is emptied between waves. So look at the
/// troughs: in each quarter of the time in which it was used, the least balance is above that of the quarter before.
bool troughs_rise(std::span<const Sample> samples) {
  constexpr std::uint64_t kParts = 4;
  const auto first = std::ranges::find_if(samples, [](const Sample& sample) { return sample.allocations != 0; });
  samples = {first, samples.end()};
  // What follows the last borrow is the clean-up at exit.
  while (samples.size() > 1 && samples.back().allocations == samples[samples.size() - 2].allocations) {
    samples = samples.first(samples.size() - 1);
  }
  if (!samples.empty()) samples = samples.first(samples.size() - 1);
  if (samples.size() < 2 * kParts) return false;

  const std::uint64_t part_ns = (samples.back().time_ns - samples.front().time_ns) / kParts + 1;
  std::array<std::uint64_t, kParts> troughs{};
  troughs.fill(UINT64_MAX);
  for (const Sample& sample : samples) {
    std::uint64_t& trough = troughs[(sample.time_ns - samples.front().time_ns) / part_ns];
    trough = std::min(trough, sample.min_live_bytes);
  }
  return troughs.back() != UINT64_MAX && std::ranges::adjacent_find(troughs, std::greater_equal{}) == troughs.end();
}

}  // namespace

std::uint64_t with_headroom(std::uint64_t amount, double percent) {
  return amount + static_cast<std::uint64_t>(std::min(std::ceil(static_cast<double>(amount) * percent / 100), 0x1p62));
}

PoolAdvice advise_pool(const AllocatorState& pool, std::span<const Sample> samples, double headroom_percent) {
  const std::uint64_t peak = pool.peak_blocks_with_held;
  // The headroom is taken in a few steps, and only when it is needed.
  const std::uint64_t headroom = with_headroom(peak, headroom_percent) - peak;
  const std::uint64_t step = std::max<std::uint64_t>(1, std::bit_floor(headroom / 2));
  const std::uint64_t initial = std::max<std::uint64_t>(1, peak);
  return {.allocator = pool.id,
          .peak_objects = peak,
          .initial = initial,
          .grow_by = step,
          .max = initial + (headroom + step - 1) / step * step,
          .only_rises = troughs_rise(samples),
          .is_lower_bound = pool.failures != 0 || pool.peak_is_lower_bound};
}

}  // namespace heapwright::analysis
