#include "tracer/stack/walker.hpp"

namespace heapwright::tracer::stacks {

format::StackId Walker::intern_remembered(Depot& depot, CallList& scratch) const noexcept {
  if (depth_ == 0) return {};
  scratch.depth = depth_;
  scratch.is_truncated = false;
  for (std::size_t index = 0; index < depth_; ++index) {
    const Level& level = levels_[depth_ - index];
    scratch.calls[index] = {level.registers.ip, format::ModuleId{level.module}};
  }
  return depot.intern(scratch);
}

format::StackId Walker::intern_truncated(Depot& depot, CallList& scratch) const noexcept {
  scratch.depth = kMaxDepth;
  scratch.is_truncated = true;
  for (std::size_t index = 0; index < kMaxDepth; ++index) {
    scratch.calls[index] = {steps_[index].registers.ip, format::ModuleId{steps_[index].rule.module}};
  }
  return depot.intern(scratch);
}

}  // namespace heapwright::tracer::stacks
