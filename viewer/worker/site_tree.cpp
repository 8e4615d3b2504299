#include "viewer/worker/site_tree.hpp"

#include <absl/hash/hash.h>

#include <algorithm>
#include <cctype>

namespace heapwright::viewer {
namespace {

constexpr double kNarrowestBox = 1.0 / 400;

}  // namespace

SiteTree::SiteTree(SiteMeasure measure, std::string_view search)
    : measure_(static_cast<std::size_t>(measure)), search_(search) {
  nodes_[0].function = "all";
}

bool SiteTree::matches(std::string_view function) const {
  const auto lower = [](unsigned char character) { return std::tolower(character); };
  return !std::ranges::search(function, search_, {}, lower, lower).empty();
}

void SiteTree::add(std::span<const std::string_view> path, StackId stack, const Totals& totals) {
  if (!search_.empty() && std::ranges::none_of(path, [&](auto function) { return matches(function); })) return;
  const auto count_in = [&](Node& node) {
    std::ranges::transform(node.totals, totals, node.totals.begin(), std::plus{});
    node.weight += std::max<std::int64_t>(0, totals[measure_]);
    if (totals[measure_] <= node.heaviest_weight) return;
    node.heaviest_weight = totals[measure_];
    node.heaviest = stack;
  };
  std::uint32_t parent = 0;
  count_in(nodes_[0]);
  for (const std::string_view function : path) {
    const NodeId id = absl::HashOf(nodes_[parent].id, function) | 1;
    const auto [entry, is_new] = indices_.try_emplace(id, nodes_.size());
    if (is_new) {
      nodes_[parent].children.push_back(entry->second);
      nodes_.push_back({.id = id, .function = function, .parent = parent, .depth = nodes_[parent].depth + 1});
    }
    parent = entry->second;
    count_in(nodes_[parent]);
  }
}

const SiteTree::Node& SiteTree::node_or_root(NodeId id) const {
  const auto found = indices_.find(id);
  return nodes_[found == indices_.end() ? 0 : found->second];
}

SitesScene::Node SiteTree::shown(const Node& node) const {
  return {.id = node.id,
          .function = std::string(node.function),
          .totals = node.totals,
          .depth = node.depth,
          .has_children = !node.children.empty(),
          .matches_search = matches(node.function)};
}

std::vector<std::uint32_t> SiteTree::sorted_children(const Node& node, Sort sort) const {
  std::vector<std::uint32_t> children = node.children;
  const std::size_t measure = sort.column > 0 ? static_cast<std::size_t>(sort.column - 1) : measure_;
  std::ranges::sort(children, {}, [&](std::uint32_t child) {
    return std::pair(sort.column == 0 ? 0 : -nodes_[child].totals.at(measure), nodes_[child].function);
  });
  if (sort.is_reversed) std::ranges::reverse(children);
  return children;
}

void SiteTree::add_rows(SitesScene& scene, const Node& parent, const SitesQuery& query, bool is_on_heaviest_path,
                        std::size_t most_rows) const {
  for (const std::uint32_t child : sorted_children(parent, query.sort)) {
    const Node& node = nodes_[child];
    const bool starts_open = is_on_heaviest_path && node.heaviest == parent.heaviest;
    const bool is_open = starts_open != query.toggled.contains(node.id);
    if (scene.nodes.total++ < most_rows) scene.nodes.emplace_back(shown(node)).is_expanded = is_open;
    if (is_open) add_rows(scene, node, query, starts_open, most_rows);
  }
}

SitesScene SiteTree::table(const SitesQuery& query, bool opens_heaviest_path, std::size_t most_rows) const {
  SitesScene scene{.totals = nodes_[0].totals};
  add_rows(scene, nodes_[0], query, opens_heaviest_path, most_rows);
  return scene;
}

void SiteTree::add_boxes(SitesScene& scene, const Node& parent, double left, double scale) const {
  // By name, so that boxes keep their places while a game runs.
  for (const std::uint32_t child : sorted_children(parent, {.column = 0})) {
    const double width = static_cast<double>(nodes_[child].weight) * scale;
    if (width >= kNarrowestBox) {
      SitesScene::Node& box = scene.nodes.emplace_back(shown(nodes_[child]));
      box.left = left;
      box.width = width;
      add_boxes(scene, nodes_[child], left, scale);
    }
    left += width;
  }
}

SitesScene SiteTree::flame_graph(NodeId focus) const {
  SitesScene scene{.totals = nodes_[0].totals};
  const Node& top = node_or_root(focus).weight > 0 ? node_or_root(focus) : nodes_[0];
  if (top.weight == 0) return scene;
  for (const Node* node = &top;; node = &nodes_[node->parent]) {
    scene.nodes.insert(scene.nodes.begin(), shown(*node))->width = 1;
    if (node->id == 0) break;
  }
  add_boxes(scene, top, 0, 1 / static_cast<double>(top.weight));
  return scene;
}

SiteTree::Choice SiteTree::heaviest_stack(NodeId id) const {
  const Node& node = node_or_root(id);
  return {node.heaviest, node.id == 0 ? std::nullopt : std::optional(node.depth)};
}

}  // namespace heapwright::viewer
