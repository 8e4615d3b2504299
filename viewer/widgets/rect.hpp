#pragma once

#include <imgui.h>

#include <algorithm>
#include <cmath>

namespace heapwright::viewer {

/// An area of the window, in pixels. Layout cuts pieces off one, so nothing can be placed outside its parent.
struct Rect {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;

  [[nodiscard]] float width() const { return right - left; }
  [[nodiscard]] float height() const { return bottom - top; }
  [[nodiscard]] ImVec2 min() const { return {left, top}; }
  [[nodiscard]] ImVec2 max() const { return {right, bottom}; }
  [[nodiscard]] ImVec2 size() const { return {std::max(width(), 1.0F), std::max(height(), 1.0F)}; }
  [[nodiscard]] ImVec2 centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
  [[nodiscard]] bool contains(ImVec2 point) const {
    return point.x >= left && point.x < right && point.y >= top && point.y < bottom;
  }

  [[nodiscard]] Rect inset(float x, float y) const {
    x = std::min(x, width() / 2);
    y = std::min(y, height() / 2);
    return {left + x, top + y, right - x, bottom - y};
  }
  [[nodiscard]] Rect centred(float new_width, float new_height) const {
    return inset(whole(std::max(0.0F, width() - new_width) / 2), whole(std::max(0.0F, height() - new_height) / 2));
  }

  /// Each removes a piece and the gap after it, and returns the piece.
  Rect cut_left(float amount, float gap = 0) {
    const Rect piece{left, top, std::min(right, left + whole(amount)), bottom};
    left = std::min(right, piece.right + gap);
    return piece;
  }
  Rect cut_right(float amount, float gap = 0) {
    const Rect piece{std::max(left, right - whole(amount)), top, right, bottom};
    right = std::max(left, piece.left - gap);
    return piece;
  }
  Rect cut_top(float amount, float gap = 0) {
    const Rect piece{left, top, right, std::min(bottom, top + whole(amount))};
    top = std::min(bottom, piece.bottom + gap);
    return piece;
  }
  Rect cut_bottom(float amount, float gap = 0) {
    const Rect piece{left, std::max(top, bottom - whole(amount)), right, bottom};
    bottom = std::max(top, piece.top - gap);
    return piece;
  }

 private:
  static float whole(float amount) { return std::ceil(amount - 0.01F); }
};

}  // namespace heapwright::viewer
