#pragma once

#include "viewer/tabs/ui.hpp"

namespace heapwright::viewer {

/// Memory by heap, frames, marks, faults and gaps, with the cursor and the range that every tab follows.
void draw_timeline(const Ui& ui, Rect area);

}  // namespace heapwright::viewer
