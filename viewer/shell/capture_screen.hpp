#pragma once

#include "viewer/tabs/ui.hpp"

namespace heapwright::viewer {

/// The program's name, the state of the connection or the capture, and its size.
void draw_capture_title(const Scene& scene, const Request& request, Rect row);

/// The timeline, the tab bar and the tab.
void draw_capture(const Ui& ui, Rect area);

}  // namespace heapwright::viewer
