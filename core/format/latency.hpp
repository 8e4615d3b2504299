#pragma once

#include <bit>
#include <cstdint>

namespace heapwright::format {

/// Latency histograms are exact below 32 ns. Above, each doubling has 16 buckets, so one is at most 6.25% wide.
inline constexpr std::uint32_t kLatencyBuckets = 464;

constexpr std::uint32_t latency_bucket(std::uint32_t ns) noexcept {
  const auto shift = static_cast<std::uint32_t>(std::bit_width(ns | 16U)) - 5;
  return shift * 16 + (ns >> shift);
}

/// The least time that falls in a bucket. `bucket` may be kLatencyBuckets, for the end of the last one.
constexpr std::uint64_t latency_bucket_floor_ns(std::uint32_t bucket) noexcept {
  return bucket < 32 ? bucket : std::uint64_t{16 + bucket % 16} << (bucket / 16 - 1);
}

static_assert(latency_bucket(UINT32_MAX) == kLatencyBuckets - 1);

}  // namespace heapwright::format
