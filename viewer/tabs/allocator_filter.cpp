#include <cctype>

#include "viewer/tabs/ui.hpp"

namespace heapwright::viewer {

std::vector<std::size_t> filtered_allocators(const Ui& ui, Rect& row, bool (*wanted)(const AllocatorRow&)) {
  const std::vector<AllocatorRow>& allocators = *ui.scene.allocators;
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < allocators.size(); ++index) {
    if (wanted(allocators[index])) indices.push_back(index);
  }
  if (indices.size() <= kFewAllocators) return indices;

  std::string& filter = ui.view.name_filter;
  const Rect field = row.cut_right(std::min(px(260), row.width()), gap());
  text_field(field, "Filter", filter);
  const std::size_t all = indices.size();
  const auto lower = [](unsigned char character) { return std::tolower(character); };
  std::erase_if(indices, [&](std::size_t index) {
    return !filter.empty() && std::ranges::search(allocators[index].name, filter, {}, lower, lower).empty();
  });
  label(row, (filter.empty() ? "" : count_of(indices.size()) + " of ") + count_of(all), kCaption);
  return indices;
}

}  // namespace heapwright::viewer
