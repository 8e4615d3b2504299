#pragma once

#include <cstdint>
#include <heapwright/heapwright.hpp>
#include <memory>

namespace demo {

/// A radar of the latest shots and a score panel. They are composed as for a screen, but the demo has none.
class Hud {
 public:
  virtual ~Hud() = default;

  virtual void plot_shot(float x, float y) = 0;
  virtual void compose(std::uint64_t frame, std::uint64_t hits) = 0;
};

/// Null in a build without the graphics libraries.
std::unique_ptr<Hud> make_hud(heapwright::Heap& heap);

}  // namespace demo
