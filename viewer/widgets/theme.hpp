#pragma once

#include <imgui.h>

#include <cstdint>

#include "viewer/state/palette.hpp"

namespace heapwright::viewer {

enum class Font : std::uint8_t { body, strong, small, mono, large };

/// Styles the current ImGui context and builds its fonts, at `scale` pixels to a point. Not during a frame.
/// Throws if the system has no scalable font.
void apply_theme(float scale);

ImFont* font_of(Font font);

/// Whole pixels for a length in points.
float px(float points);

inline float row_height() { return px(22); }
inline float control_height() { return px(24); }
inline float gap() { return px(6); }

}  // namespace heapwright::viewer
