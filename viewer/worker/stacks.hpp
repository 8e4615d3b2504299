#pragma once

#include <unordered_map>

#include "analysis/symbols/symbols.hpp"
#include "viewer/state/call_stack.hpp"

namespace heapwright::viewer {

/// Makes stacks into values that the interface can keep, whatever becomes of the capture.
class Stacks {
 public:
  Stacks(const analysis::Definitions& definitions, analysis::SymbolOptions options)
      : symbols_(definitions, std::move(options)) {}

  StackRef get(format::StackId id);
  analysis::Symbols& symbols() { return symbols_; }

 private:
  analysis::Symbols symbols_;
  std::unordered_map<format::StackId, StackRef> made_;
};

}  // namespace heapwright::viewer
