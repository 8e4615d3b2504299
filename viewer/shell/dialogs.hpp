#pragma once

#include <optional>
#include <string>

#include "viewer/tabs/ui.hpp"

// What is drawn over the rest of the window.
namespace heapwright::viewer {

enum class Answer : std::uint8_t { none, accept, dismiss };

Answer draw_help(Rect window);

/// Asks for the file to save a live session in. Replacing one takes a click on a button that says so.
Answer draw_save_dialog(Rect window, std::string& path);

/// Asks whether to give up a live session that has ended and was never saved.
Answer draw_discard_dialog(Rect window);

/// Loading or connecting, in the middle of an area. With no fraction there is no bar.
Answer draw_progress(Rect area, std::string_view title, std::optional<double> fraction);

void draw_toast(Rect window, const Notice& notice);

}  // namespace heapwright::viewer
