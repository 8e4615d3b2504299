#include "viewer/worker/stacks.hpp"

#include "analysis/report/text.hpp"

namespace heapwright::viewer {
namespace {

constexpr std::size_t kMostKeptStacks = 8192;

StackFrame stack_frame(const analysis::SourceFrame& frame) {
  const std::string location = analysis::location_text(frame);
  const std::string short_location = location.substr(location.rfind('/') + 1);
  return {.function = frame.function.empty() ? short_location : analysis::function_text(frame),
          .signature = analysis::printable(frame.signature),
          .location = frame.function.empty() ? "" : short_location,
          .file = std::string(frame.file),
          .line = frame.line,
          .is_inlined = frame.inlined};
}

}  // namespace

StackRef Stacks::get(format::StackId id) {
  id = symbols_.group(id);
  if (const auto found = made_.find(id); found != made_.end()) return found->second;
  if (made_.size() >= kMostKeptStacks) made_.clear();

  const std::vector<analysis::SourceFrame> frames = symbols_.frames(id);
  CallStack stack{.id = id, .first_user_frame = symbols_.first_user_frame(frames), .is_recorded = !frames.empty()};
  for (const analysis::SourceFrame& frame : frames) stack.frames.push_back(stack_frame(frame));
  stack.end_of_user_frames = stack.first_user_frame + std::max<std::size_t>(1, symbols_.user_frames(id).size());
  if (frames.empty()) stack.frames.push_back({.function = "(no stack)"});
  return made_[id] = std::make_shared<const CallStack>(std::move(stack));
}

}  // namespace heapwright::viewer
