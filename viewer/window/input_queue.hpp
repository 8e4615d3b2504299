#pragma once

#include <array>
#include <deque>

#include "viewer/widgets/platform.hpp"

struct GLFWwindow;

namespace heapwright::viewer {

/// Keeps a window's events until a frame takes them. ImGui 1.86 looks at the mouse once a frame, so where frames are
/// slow it would put a quick click or drag in the wrong place; here each change of a button gets frames of its own.
class InputQueue {
 public:
  /// Before ImGui's backend adds its own callbacks, which call these.
  void listen_to(GLFWwindow* window);

  [[nodiscard]] bool has_backlog() const { return !mouse_states_.empty(); }
  Input take();
  /// After the backend's NewFrame.
  void replay_mouse(ImGuiIO& io);

 private:
  struct MouseState {
    ImVec2 position;
    std::array<bool, 3> is_down{};
    int modifiers = 0;
  };

  static InputQueue& of(GLFWwindow* window);

  Input input_;
  MouseState mouse_;
  float wheel_ = 0;
  std::deque<MouseState> mouse_states_;
};

}  // namespace heapwright::viewer
