#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <span>

#include "viewer/state/tab_scenes.hpp"

namespace heapwright::viewer {

/// Totals by stack, added up along paths of functions.
class SiteTree {
 public:
  using Totals = std::array<std::int64_t, kSiteMeasures>;

  /// `search` keeps only the stacks with a function that contains it, in either case.
  SiteTree(SiteMeasure measure, std::string_view search);

  /// `path` starts at the root, and its texts must outlive the tree.
  void add(std::span<const std::string_view> path, StackId stack, const Totals& totals);

  /// The open rows. At first the heaviest path is open, if `opens_heaviest_path`.
  [[nodiscard]] SitesScene table(const SitesQuery& query, bool opens_heaviest_path,
                                 std::size_t most_rows = SIZE_MAX) const;
  /// The boxes that are wide enough to see. Over a range, only sites that grew have any width.
  [[nodiscard]] SitesScene flame_graph(NodeId focus) const;

  struct Choice {
    StackId stack{};
    /// Of the node, where the root's children have 0; nothing for the root.
    std::optional<int> depth;
  };
  /// The heaviest stack through a node, or of all if there is no such node.
  [[nodiscard]] Choice heaviest_stack(NodeId id) const;

 private:
  struct Node {
    NodeId id = 0;
    std::string_view function;
    std::uint32_t parent = 0;
    int depth = -1;
    Totals totals{};
    /// The sum of the sites' measures that are above 0.
    std::int64_t weight = 0;
    StackId heaviest{};
    std::int64_t heaviest_weight = INT64_MIN;
    std::vector<std::uint32_t> children;
  };

  [[nodiscard]] bool matches(std::string_view function) const;
  [[nodiscard]] const Node& node_or_root(NodeId id) const;
  [[nodiscard]] SitesScene::Node shown(const Node& node) const;
  [[nodiscard]] std::vector<std::uint32_t> sorted_children(const Node& node, Sort sort) const;
  void add_rows(SitesScene& scene, const Node& parent, const SitesQuery& query, bool is_on_heaviest_path,
                std::size_t most_rows) const;
  void add_boxes(SitesScene& scene, const Node& parent, double left, double scale) const;

  std::size_t measure_;
  std::string search_;
  std::vector<Node> nodes_{1};
  absl::flat_hash_map<NodeId, std::uint32_t> indices_;
};

}  // namespace heapwright::viewer
