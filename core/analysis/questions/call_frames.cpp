#include "analysis/questions/call_frames.hpp"

#include <fmt/format.h>

#include "analysis/text.hpp"

namespace heapwright::analysis {

std::string_view own_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string frame_label(const SourceFrame& frame) {
  if (!frame.function.empty()) return printable(frame.function);
  return fmt::format("{}+{:#x}", printable(own_name(frame.module)), frame.offset);
}

}  // namespace heapwright::analysis
