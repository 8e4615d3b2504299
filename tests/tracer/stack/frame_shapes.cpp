#include "tests/tracer/stack/frame_shapes.hpp"

#include <alloca.h>

namespace heapwright::test {
namespace {

[[gnu::always_inline]] inline void descend(Descent& descent, std::size_t depth, const Caller& self) {
  if (depth + 1 < descent.shapes.size()) {
    descent.shapes[depth + 1](descent, depth + 1, &self);
  } else {
    descent.stack = capture_here();
    require_callers(descent.stack, &self);
  }
  keep(&self);
}

/// Twins have frames of one size, so that they put their callees at the same addresses.
template <std::size_t Bytes, int Twin>
void fixed(Descent& descent, std::size_t depth, const Caller* outer) {
  std::array<char, Bytes> locals;
  locals[0] = Twin;
  keep(&locals);
  descend(descent, depth, NOTE_CALLER(outer));
}

/// Leaves the area as it finds it, with the return addresses of earlier descents in it.
void with_alloca(Descent& descent, std::size_t depth, const Caller* outer) {
  keep(alloca(16 + (descent.variation >> depth % 16) % 4 * 48));
  descend(descent, depth, NOTE_CALLER(outer));
}

void aligned(Descent& descent, std::size_t depth, const Caller* outer) {
  alignas(64) std::array<char, 64> locals;
  keep(&locals);
  descend(descent, depth, NOTE_CALLER(outer));
}

void aligned_with_array(Descent& descent, std::size_t depth, const Caller* outer) {
  alignas(64) std::array<char, 64> locals;
  keep(&locals);
  keep(alloca(16 + descent.variation % 3 * 64));
  descend(descent, depth, NOTE_CALLER(outer));
}

}  // namespace

const Shapes SHAPES{fixed<16, 0>, fixed<16, 1>, fixed<64, 0>, fixed<9000, 0>, with_alloca, aligned, aligned_with_array};

}  // namespace heapwright::test
