#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace heapwright::viewer {

/// Red in the lowest byte and alpha in the highest, as ImGui and OpenGL take it.
using Color = std::uint32_t;

constexpr Color rgb(std::uint32_t hex) { return 0xFF000000 | (hex & 0xFF) << 16 | (hex & 0xFF00) | hex >> 16; }

constexpr Color with_alpha(Color color, float alpha) {
  return (color & 0xFFFFFF) | static_cast<Color>(alpha * 255) << 24;
}

constexpr Color mix(Color from, Color to, float amount) {
  Color result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const auto start = static_cast<float>(from >> shift & 0xFF);
    result |= static_cast<Color>(start + (static_cast<float>(to >> shift & 0xFF) - start) * amount) << shift;
  }
  return result;
}

namespace color {

inline constexpr Color kWindow = rgb(0x0F1218);
inline constexpr Color kPanel = rgb(0x181C25);
inline constexpr Color kRaised = rgb(0x232936);
inline constexpr Color kHover = rgb(0x2D3545);
inline constexpr Color kSelected = rgb(0x21405C);
inline constexpr Color kGrid = rgb(0x262C39);
inline constexpr Color kBorder = rgb(0x3A4356);
inline constexpr Color kText = rgb(0xE3E8F0);
inline constexpr Color kMuted = rgb(0x98A3B6);
inline constexpr Color kFaint = rgb(0x6B768A);
inline constexpr Color kWhite = rgb(0xFFFFFF);

// Hues follow Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
inline constexpr Color kAccent = rgb(0x56B4E9);
inline constexpr Color kWarning = rgb(0xE69F00);
inline constexpr Color kGood = rgb(0x1FB58C);
inline constexpr Color kDanger = rgb(0xF0743A);
inline constexpr Color kHighlight = rgb(0xF0E442);
inline constexpr Color kPurple = rgb(0xCC79A7);
inline constexpr Color kOther = rgb(0x758196);
inline constexpr std::array kSeries{kAccent, kWarning, kGood, kPurple, kHighlight, rgb(0x3479C9), rgb(0xD55E00)};

inline constexpr Color kUsed = rgb(0x4A9FD8);
inline constexpr Color kFree = rgb(0x232936);
inline constexpr Color kGuard = rgb(0x2B587C);
inline constexpr Color kHeld = rgb(0x8A5C86);
inline constexpr Color kLent = kGood;

/// The colour of the series of a rank. Past the palette, series share grey.
constexpr Color series(std::size_t rank) { return rank < kSeries.size() ? kSeries[rank] : kOther; }

}  // namespace color
}  // namespace heapwright::viewer
