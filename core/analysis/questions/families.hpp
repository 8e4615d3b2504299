#pragma once

#include <vector>

#include "analysis/model/capture.hpp"
#include "analysis/questions/filter.hpp"

// Questions about several heaps or pools that have one name.
namespace heapwright::analysis {

struct ListedAllocator {
  const AllocatorState* state = nullptr;
  /// The destroyed ones of its family that are not listed. Only a family's last listed one has any.
  std::vector<const AllocatorState*> unlisted;
};

/// Those that live, and of a family of which none does, the last to be destroyed. In order of appearance.
std::vector<ListedAllocator> listed_allocators(const State& state);

/// As resolve_point, but the peak is that of the allocators that the matcher names, together. That costs a replay if
/// they lived at the same time.
Position resolve_filtered_point(const Capture& capture, std::string_view point, const Matcher& matcher,
                                const Progress& progress = {});

}  // namespace heapwright::analysis
