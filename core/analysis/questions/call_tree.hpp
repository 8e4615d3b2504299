#pragma once

#include <vector>

#include "analysis/questions/sites.hpp"
#include "analysis/symbols/source_frame.hpp"

namespace heapwright::analysis {

struct CallNode {
  /// Its line is that of the heaviest site that passes through. Empty in the root, and for a site with no stack.
  SourceFrame frame;
  /// Of all sites that pass through this node, and of those whose path ends here.
  std::int64_t total = 0;
  std::int64_t self = 0;
  /// The heaviest site that passes through.
  StackId stack{};
  std::uint32_t parent = 0;
  std::uint32_t depth = 0;
  /// Largest total first.
  std::vector<std::uint32_t> children;
};

enum class TreeDirection : std::uint8_t {
  /// From `main` to the allocation, as in a flame graph.
  top_down,
  /// From the allocation to its callers.
  bottom_up,
};

/// A stack's frames, innermost first, such as Symbols::user_frames.
using FramesOf = std::function<std::vector<SourceFrame>(StackId)>;

/// Merges the sites' stacks by function. Node 0 is the root, and a node comes after its parent.
std::vector<CallNode> call_tree(std::span<const SiteTotals> sites, Measure measure, TreeDirection direction,
                                const FramesOf& frames_of);

}  // namespace heapwright::analysis
