#pragma once

#include "viewer/tabs/ui.hpp"

namespace heapwright::viewer {

/// The picture of a heap, with its addresses, legend and controls.
void draw_map_view(const Ui& ui, Rect area);

/// "Block of 480 B", and the names and values that describe it.
std::string item_title(const MapItem& item);
std::vector<std::pair<std::string_view, std::string>> item_facts(const MapItem& item);

}  // namespace heapwright::viewer
