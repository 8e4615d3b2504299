#include "viewer/window/input_queue.hpp"

#include <GLFW/glfw3.h>

#include <algorithm>
#include <utility>

namespace heapwright::viewer {
namespace {

/// Keys that type a character are taken as characters, which follow the keyboard's layout, unless Control is down.
char32_t key_of(int code, int scancode, bool has_control) {
  switch (code) {
    case GLFW_KEY_LEFT: return key::kLeft;
    case GLFW_KEY_RIGHT: return key::kRight;
    case GLFW_KEY_UP: return key::kUp;
    case GLFW_KEY_DOWN: return key::kDown;
    case GLFW_KEY_HOME: return key::kHome;
    case GLFW_KEY_END: return key::kEnd;
    case GLFW_KEY_ESCAPE: return key::kEscape;
    case GLFW_KEY_F1: return key::kF1;
    case GLFW_KEY_TAB: return key::kTab;
    default: break;
  }
  const char* name = has_control ? glfwGetKeyName(code, scancode) : nullptr;
  return name != nullptr ? static_cast<unsigned char>(name[0]) : 0;
}

}  // namespace

InputQueue& InputQueue::of(GLFWwindow* window) {
  InputQueue& queue = *static_cast<InputQueue*>(glfwGetWindowUserPointer(window));
  queue.input_.is_from_user = true;
  return queue;
}

void InputQueue::listen_to(GLFWwindow* window) {
  glfwSetWindowUserPointer(window, this);
  constexpr auto kNoteEvent = [](GLFWwindow* source, auto...) { of(source); };
  glfwSetCursorEnterCallback(window, kNoteEvent);
  glfwSetScrollCallback(window, kNoteEvent);
  glfwSetWindowSizeCallback(window, kNoteEvent);
  glfwSetWindowCloseCallback(window, [](GLFWwindow* source) { of(source).input_.asks_to_close = true; });
  glfwSetDropCallback(window,
                      [](GLFWwindow* source, int, const char** paths) { of(source).input_.dropped_file = paths[0]; });
  glfwSetCharCallback(window, [](GLFWwindow* source, unsigned typed) { of(source).input_.keys.push_back({typed}); });
  glfwSetKeyCallback(window, [](GLFWwindow* source, int code, int scancode, int action, int modifiers) {
    InputQueue& queue = of(source);
    const bool has_control = (modifiers & GLFW_MOD_CONTROL) != 0;
    const char32_t pressed = action == GLFW_RELEASE ? 0 : key_of(code, scancode, has_control);
    if (pressed != 0) queue.input_.keys.push_back({pressed, has_control});
  });
  glfwSetCursorPosCallback(window, [](GLFWwindow* source, double x, double y) {
    of(source).mouse_.position = {static_cast<float>(x), static_cast<float>(y)};
  });
  glfwSetMouseButtonCallback(window, [](GLFWwindow* source, int button, int action, int modifiers) {
    InputQueue& queue = of(source);
    if (button >= std::ssize(queue.mouse_.is_down)) return;
    queue.mouse_.modifiers = modifiers;
    queue.mouse_states_.push_back(queue.mouse_);
    queue.mouse_.is_down[button] = action == GLFW_PRESS;
    queue.mouse_states_.push_back(queue.mouse_);
  });
}

Input InputQueue::take() {
  input_.is_from_user |= has_backlog();
  return std::exchange(input_, {});
}

void InputQueue::replay_mouse(ImGuiIO& io) {
  std::ranges::copy(has_backlog() ? mouse_states_.front().is_down : mouse_.is_down, io.MouseDown);
  // The wheel belongs to where the pointer is now, and not to a click that is still being replayed.
  wheel_ += std::exchange(io.MouseWheel, 0);
  if (!has_backlog()) {
    io.MouseWheel = std::exchange(wheel_, 0);
    return;
  }
  io.MousePos = mouse_states_.front().position;
  io.KeyShift = (mouse_states_.front().modifiers & GLFW_MOD_SHIFT) != 0;
  io.KeyCtrl = (mouse_states_.front().modifiers & GLFW_MOD_CONTROL) != 0;
  mouse_states_.pop_front();
}

}  // namespace heapwright::viewer
