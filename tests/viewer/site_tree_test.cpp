#include "viewer/worker/site_tree.hpp"

#include <gmock/gmock.h>

namespace heapwright::viewer {
namespace {

using testing::ElementsAre;

SiteTree sample_tree(std::string_view search = {}) {
  SiteTree tree(SiteMeasure::live_bytes, search);
  tree.add(std::vector<std::string_view>{"main", "load", "Mesh::read"}, StackId{1}, {600, 1, 1});
  tree.add(std::vector<std::string_view>{"main", "load", "Sound::read"}, StackId{2}, {150, 1, 2});
  tree.add(std::vector<std::string_view>{"main", "play", "spark"}, StackId{3}, {250, 1, 90});
  return tree;
}

std::vector<std::string> rows_of(const SitesScene& scene) {
  std::vector<std::string> rows(scene.nodes.size());
  std::ranges::transform(scene.nodes, rows.begin(), [](const SitesScene::Node& node) {
    return std::string(node.depth, '-') + node.function + ' ' + std::to_string(node.totals[0]);
  });
  return rows;
}

TEST(ViewerSiteTree, OpensOnTheHeaviestPathAndRemembersToggles) {
  const SitesScene first = sample_tree().table({}, true);
  ASSERT_THAT(rows_of(first),
              ElementsAre("main 1000", "-load 750", "--Mesh::read 600", "--Sound::read 150", "-play 250"));
  EXPECT_THAT(rows_of(sample_tree().table({.toggled = {first.nodes[1].id, first.nodes[4].id}}, true)),
              ElementsAre("main 1000", "-load 750", "-play 250", "--spark 250"));
}

TEST(ViewerSiteTree, SortsSiblingsByAnyColumn) {
  EXPECT_EQ(rows_of(sample_tree().table({.sort = {.column = 3}}, true))[1], "-play 250");
  EXPECT_EQ(rows_of(sample_tree().table({.sort = {.column = 0, .is_reversed = true}}, true))[1], "-play 250");
}

TEST(ViewerSiteTree, SearchKeepsOnlyMatchingStacksInEitherCase) {
  EXPECT_THAT(rows_of(sample_tree("sOUND").table({}, true)), ElementsAre("main 150", "-load 150", "--Sound::read 150"));
  EXPECT_TRUE(sample_tree("nothing").flame_graph(0).nodes.empty());
}

TEST(ViewerSiteTree, FlameBoxesAreAsWideAsTheirShareOfTheFocus) {
  const SiteTree tree = sample_tree();
  const SitesScene whole = tree.flame_graph(0);
  ASSERT_EQ(whole.nodes.size(), 7U);
  EXPECT_DOUBLE_EQ(whole.nodes.back().left, 0.75);
  EXPECT_DOUBLE_EQ(whole.nodes.back().width, 0.25);

  const SitesScene focused = tree.flame_graph(whole.nodes[2].id);
  EXPECT_EQ(focused.nodes.back().function, "Sound::read");
  EXPECT_DOUBLE_EQ(focused.nodes.back().width, 0.2);
  EXPECT_EQ(tree.heaviest_stack(whole.nodes[2].id).stack, StackId{1});
}

TEST(ViewerSiteTree, SitesThatShrankTakeNoWidth) {
  SiteTree tree = sample_tree();
  tree.add(std::vector<std::string_view>{"main", "unload"}, StackId{4}, {-5000});
  const SitesScene flames = tree.flame_graph(0);
  EXPECT_EQ(flames.nodes.size(), 7U);
  EXPECT_EQ(flames.totals[0], -4000);
}

}  // namespace
}  // namespace heapwright::viewer
