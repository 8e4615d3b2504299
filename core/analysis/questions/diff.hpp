#pragma once

#include <string>
#include <vector>

#include "analysis/questions/call_frames.hpp"
#include "analysis/questions/sites.hpp"

namespace heapwright::analysis {

/// What is live at one point of one run.
struct DiffSide {
  const Definitions& definitions;
  const std::vector<SiteTotals>& sites;
  FramesOf frames_of;
};

struct SiteChange {
  /// Whose ids these are: the later side's, unless only the earlier one has the site or its whole stack.
  bool is_from_earlier = false;
  AllocatorId allocator{};
  StackId stack{};
  /// Later less earlier.
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;
};

/// What makes two sites the same, besides their allocator's name.
enum class SiteMatch : std::uint8_t {
  /// For one run: the functions, files and lines of their stacks.
  by_line,
  /// For two builds, in which lines and folders move: the functions and the files' own names, allowing for tail
  /// calls that only one of them makes.
  by_function,
};

struct Difference {
  /// The sites that differ, largest growth first.
  std::vector<SiteChange> changes;
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;
  /// If not, sites were matched by line whatever was asked for.
  bool builds_differ = false;
  /// Stacks that count as others because a tail call may explain the difference.
  std::size_t guessed_stacks = 0;
};

/// Sites whose first `depth` frames match are added up.
Difference diff_sites(const DiffSide& earlier, const DiffSide& later, SiteMatch match, std::size_t depth = SIZE_MAX);

}  // namespace heapwright::analysis
