#include "analysis/sizing/heap_sizes.hpp"

#include <algorithm>

#include "analysis/model/cursor.hpp"
#include "analysis/questions/pool_sizes.hpp"
#include "analysis/sizing/recorder.hpp"
#include "heapwright/detail/tlsf.hpp"

namespace heapwright::analysis {
namespace {

using detail::kGranuleBytes;

/// Requests that may be replayed, over all heaps, to look for survivors below the size that bisection found.
constexpr std::uint64_t kProbeBudget = 40'000'000;
constexpr std::uint64_t kMinProbes = 4;
/// What setting a trial up costs, in requests.
constexpr std::uint64_t kTrialCost = 64;
constexpr std::uint64_t kPageAlignment = 4096;

std::uint64_t granules_down(std::uint64_t bytes) { return bytes / kGranuleBytes * kGranuleBytes; }
std::uint64_t granules_up(std::uint64_t bytes) { return granules_down(bytes + kGranuleBytes - 1); }

class SizeSearch {
 public:
  SizeSearch(std::vector<const Script*> scripts, Progress progress)
      : scripts_(std::move(scripts)), progress_(std::move(progress)) {
    // The fullest is the likeliest to fail, which ends a trial.
    std::ranges::stable_sort(scripts_, std::greater{}, &Script::peak_extent_bytes);
    for (const Script* script : scripts_) cost_ += script->requests() + kTrialCost;
  }

  /// The first size that survives in ever longer steps from `bytes`, and the last that did not.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> climb(std::uint64_t bytes) {
    std::uint64_t failed = bytes - kGranuleBytes;
    for (std::uint64_t step = granules_up(bytes / 128 + 1); bytes <= detail::kMaxExtentBytes; step *= 2) {
      if (survives(bytes)) return std::pair(bytes, failed);
      failed = std::exchange(bytes, bytes + step);
    }
    return std::nullopt;
  }

  void find(HeapSize& size, std::uint64_t probe_budget) {
    size.peak_used_bytes = scripts_.front()->peak_extent_bytes();
    // A region loses one granule to its ends.
    const std::uint64_t too_small = size.peak_used_bytes;
    const auto bracket = climb(too_small + kGranuleBytes);
    if (!bracket) return;
    std::uint64_t best = bisect(bracket->second, bracket->first);

    const std::uint64_t probes = std::max(kMinProbes, probe_budget / cost_);
    const std::uint64_t step = granules_up((best - too_small) / probes + 1);
    size.is_exhaustive = step == kGranuleBytes;
    for (std::uint64_t probe = too_small + step; probe < best; probe += step) {
      if (survives(probe)) best = bisect(probe - step, probe);
    }
    for (std::uint64_t less = 0; (less = granules_down(best * 99 / 100)) > too_small && survives(less);) {
      best = bisect(too_small, less);
    }
    size.minimum_bytes = best;
  }

 private:
  bool survives(std::uint64_t bytes) {
    // The number of trials is not known beforehand, and is usually about 20.
    ++trials_;
    if (progress_ && !progress_(trials_ / (trials_ + 10))) throw Cancelled();
    return std::ranges::all_of(scripts_, [bytes](const Script* script) { return script->survives(bytes); });
  }

  std::uint64_t bisect(std::uint64_t failed, std::uint64_t survived) {
    while (survived - failed > kGranuleBytes) {
      const std::uint64_t middle = granules_down(failed + (survived - failed) / 2);
      (survives(middle) ? survived : failed) = middle;
    }
    return survived;
  }

  std::vector<const Script*> scripts_;
  Progress progress_;
  std::uint64_t cost_ = 0;
  double trials_ = 0;
};

void add_caveats(HeapSize& size, const Capture& capture, AllocatorId id, const ScriptRecorder::Recording& recording) {
  const auto add = [&size](bool applies, const char* caveat) {
    if (applies && std::ranges::find(size.caveats, caveat) == size.caveats.end()) size.caveats.emplace_back(caveat);
  };
  const AllocatorState* state = capture.head().allocator(id);
  const AllocatorInfo* info = capture.definitions().allocator(id);
  const bool is_carved = info != nullptr && info->parent != AllocatorId{};
  add((state != nullptr ? *state : capture.head().all()).has_missed_events, "the capture missed some of its requests");
  add(state != nullptr && state->failures != 0, "it ran out of memory, and the requests that failed are not counted");
  add(info != nullptr && info->is_annotated,
      "it is annotated, and the sizes are those of a Heapwright heap that served the same requests");
  add(recording.has_shards, "the size of its threads' spans depends on the size of the heap");
  add(recording.has_spans && capture.definitions().is_check_mode(),
      "what it lent to other heaps and pools includes the guards of check mode");
  add(state != nullptr && !recording.has_shards && state->arenas_seen > 1,
      "its threads' requests may come in another order next time");
  add(recording.script.max_alignment() > (is_carved ? kGranuleBytes : kPageAlignment),
      "the padding of its aligned blocks depends on where the heap lies");
}

}  // namespace

std::vector<HeapSize> size_heaps(const Capture& capture, const Filter& filter, double headroom_percent,
                                 const Progress& progress) {
  ScriptRecorder recorder(capture.definitions(), filter);
  Cursor(capture).replay(
      capture.whole(), [&recorder](const Event& event, const State& before) { recorder.take(event, before); },
      part_of(progress, 0, 0.3));

  std::map<AllocatorId, std::pair<HeapSize, std::vector<const Script*>>> families;
  for (const auto& [id, recording] : recorder.finish()) {
    const AllocatorId family = id == ScriptRecorder::kImaginedHeap ? id : capture.definitions().allocator(id)->family;
    auto& [size, scripts] = families[family];
    size.allocator = family;
    ++size.heaps;
    add_caveats(size, capture, id, recording);
    if (const AllocatorState* state = capture.head().allocator(id)) {
      size.capacity_bytes = std::max(size.capacity_bytes.value_or(0), state->capacity_bytes);
      if (state->has_missed_events && state->peak_bytes > recording.script.peak_extent_bytes()) {
        size.missed_peak_bytes = std::max(size.missed_peak_bytes, state->peak_bytes);
      }
    }
    if (recording.script.requests() != 0) scripts.push_back(&recording.script);
  }

  std::vector<HeapSize> sizes;
  const double share = 0.7 / static_cast<double>(std::max<std::size_t>(1, families.size()));
  for (auto& [family, entry] : families) {
    const double done = 0.3 + share * static_cast<double>(sizes.size());
    HeapSize& size = sizes.emplace_back(std::move(entry.first));
    if (size.missed_peak_bytes != 0) {
      size.peak_used_bytes = size.missed_peak_bytes;
      size.caveats.emplace_back(
          "its peak lies outside the recorded events, so it has no size; it needs more than that peak");
      continue;
    }
    if (entry.second.empty()) {
      size.minimum_bytes = size.recommended_bytes = 0;
      size.is_exhaustive = true;
      continue;
    }
    SizeSearch search(std::move(entry.second), part_of(progress, done, done + share));
    search.find(size, kProbeBudget / families.size());
    if (!size.minimum_bytes) continue;
    const auto roomy = search.climb(granules_up(with_headroom(*size.minimum_bytes, headroom_percent)));
    if (roomy) size.recommended_bytes = roomy->first;
  }
  return sizes;
}

}  // namespace heapwright::analysis
