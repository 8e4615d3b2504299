// Built with several frame sizes that give the same code at the same addresses, but other unwind rules.
#include <array>

#include "tests/tracer/stack/checked_capture.hpp"

using heapwright::test::Caller;

extern "C" void call_through_plugin(void (*callback)(const Caller*), const Caller* outer) {
  std::array<char, FRAME_BYTES> locals;
  heapwright::test::keep(&locals);
  const Caller self = NOTE_CALLER(outer);
  callback(&self);
  heapwright::test::keep(&self);
}
