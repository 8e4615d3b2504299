#pragma once

#include <imgui.h>

#include <span>
#include <string>
#include <vector>

#include "viewer/state/palette.hpp"
#include "viewer/state/shortcuts.hpp"

namespace heapwright::viewer {

/// What the user did since the last frame, besides what ImGui takes. Keys are queued, so a slow frame loses none.
struct Input {
  std::vector<KeyPress> keys;
  std::string dropped_file;
  bool asks_to_close = false;
  /// There was any event of the mouse, the keyboard or the window.
  bool is_from_user = false;
};

/// All that the interface needs of a graphics API, so that it also runs with no window.
class Platform {
 public:
  virtual ~Platform() = default;

  /// Replaces the contents of the one texture, which is magnified without smoothing.
  virtual ImTextureID upload(std::span<const Color> pixels, int width, int height) = 0;
};

}  // namespace heapwright::viewer
