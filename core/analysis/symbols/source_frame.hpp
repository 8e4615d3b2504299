#pragma once

#include <cstdint>
#include <string_view>

namespace heapwright::analysis {

/// One function in a stack. What is not known is empty or 0. The texts last as long as the Symbols that gave them,
/// and come from the game's files or the capture: pass them through printable() on the way to a terminal.
struct SourceFrame {
  /// Qualified, with no return type or parameters: "Mixer::decode".
  std::string_view function;
  /// As the demangler gives it: "Mixer::decode(Voice const&)".
  std::string_view signature;
  std::string_view file;
  /// The path of the program or library.
  std::string_view module;
  /// The return address, as a virtual address of the module's file.
  std::uint64_t offset = 0;
  std::uint32_t line = 0;
  /// The compiler put this function's code inside the next frame's.
  bool inlined = false;
};

}  // namespace heapwright::analysis
