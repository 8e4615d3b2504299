#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tests/tracer/stack/checked_capture.hpp"

namespace heapwright::test {

struct Descent;
/// Makes a frame of some shape, and in it either captures or calls the next one.
using Shape = void (*)(Descent& descent, std::size_t depth, const Caller* outer);

struct Descent {
  /// Outermost first.
  std::span<const Shape> shapes;
  /// Decides how much the frames with alloca take.
  std::uint32_t variation;
  format::StackId stack;
};

using Shapes = std::array<Shape, 7>;
/// One source file, compiled twice. The first shape is the plainest.
extern const Shapes kWithFramePointers;
extern const Shapes kWithoutFramePointers;

}  // namespace heapwright::test
