#pragma once

#include <vector>

#include "analysis/model/capture.hpp"
#include "analysis/questions/filter.hpp"

namespace heapwright::analysis {

inline constexpr double kUsualHeadroomPercent = 25;

struct PoolAdvice {
  AllocatorId allocator{};
  /// Active and pending objects together, at their most.
  std::uint64_t peak_objects = 0;
  /// Enough that this run would never have grown the pool.
  std::uint64_t initial = 0;
  std::uint64_t grow_by = 0;
  /// The peak with headroom, in whole steps.
  std::uint64_t max = 0;
  /// Nothing ever came back, or its least balance rose in every eighth of its life, so it probably leaks and no size is
  /// enough.
  bool only_rises = false;
  /// Borrows failed or a gap hid the peak, so the demand may have been higher.
  bool is_lower_bound = false;
  /// The pools that have this name, and how often they grew in all.
  std::uint64_t pools = 1;
  std::uint64_t growths = 0;
};

/// The fewest and the most objects that were active in a sample's stretch of time.
struct ActiveObjects {
  std::uint64_t least = 0;
  std::uint64_t most = 0;
};
ActiveObjects active_objects(const Sample& sample, const AllocatorInfo& pool);

/// Rounded up.
std::uint64_t with_headroom(std::uint64_t amount, double percent);

/// `samples` are the pool's, from Timelines.
PoolAdvice advise_pool(const AllocatorState& pool, std::span<const Sample> samples,
                       double headroom_percent = kUsualHeadroomPercent);

/// One for each name: that of the pool with the highest peak. The capture should keep timelines.
std::vector<PoolAdvice> advise_pools(const Capture& capture, const Filter& filter,
                                     double headroom_percent = kUsualHeadroomPercent);

}  // namespace heapwright::analysis
