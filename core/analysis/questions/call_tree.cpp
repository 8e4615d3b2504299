#include "analysis/questions/call_tree.hpp"

namespace heapwright::analysis {

std::vector<CallNode> call_tree(std::span<const SiteTotals> sites, Measure measure, TreeDirection direction,
                                const FramesOf& frames_of) {
  std::vector<CallNode> nodes(1);
  // By parent, function and module; a frame with no name is told apart by its offset.
  absl::flat_hash_map<std::tuple<std::uint32_t, std::string_view, std::string_view, std::uint64_t>, std::uint32_t> found;
  for (const SiteTotals& site : top_sites({sites.begin(), sites.end()}, measure)) {
    std::vector<SourceFrame> frames = frames_of(site.stack);
    if (frames.empty()) frames.emplace_back();
    if (direction == TreeDirection::top_down) std::ranges::reverse(frames);
    std::uint32_t node = 0;
    nodes[node].total += site.*measure;
    for (const SourceFrame& frame : frames) {
      const auto [entry, is_new] =
          found.try_emplace(std::tuple(node, frame.function, frame.module, frame.function.empty() ? frame.offset : 0),
                            static_cast<std::uint32_t>(nodes.size()));
      if (is_new) {
        nodes[node].children.push_back(entry->second);
        nodes.push_back({.frame = frame, .stack = site.stack, .parent = node, .depth = nodes[node].depth + 1});
      }
      node = entry->second;
      nodes[node].total += site.*measure;
    }
    nodes[node].self += site.*measure;
  }
  for (CallNode& node : nodes) {
    std::ranges::stable_sort(node.children, std::greater{}, [&](std::uint32_t child) { return nodes[child].total; });
  }
  return nodes;
}

}  // namespace heapwright::analysis
