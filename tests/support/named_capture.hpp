#pragma once

#include <deque>

#include "analysis/symbols/stored_symbols.hpp"
#include "analysis/symbols/symbols.hpp"
#include "tests/support/capture_builder.hpp"
#include "tests/support/process/sandbox.hpp"

namespace heapwright::test {

/// A synthetic capture whose frames have stored names.
class NamedCapture : public CaptureBuilder {
 public:
  struct Place {
    std::string signature;
    std::string file = "/src/game.cpp";
    std::uint32_t line = 10;
  };

  explicit NamedCapture(format::Mode mode = format::Mode::check) : CaptureBuilder(mode) {}

  /// Innermost first. Each call gives new addresses.
  format::StackId named(const std::vector<Place>& places) {
    std::vector<std::uint64_t> offsets;
    for (const Place& place : places) {
      const Place& kept = places_.emplace_back(place);
      frames_.push_back({.signature = kept.signature, .file = kept.file, .line = kept.line});
      offsets.push_back(0x1000 + frames_.size());
      addresses_.push_back({format::Frame::of(format::ModuleId{1}, offsets.back()), std::span(&frames_.back(), 1)});
    }
    return stack(offsets);
  }

  void leak(format::LeakKind kind, Allocator allocator, format::StackId stack, std::uint64_t blocks,
            std::uint64_t bytes) {
    define(format::Leak{.kind = kind, .allocator = allocator.id, .stack = stack, .blocks = blocks, .bytes = bytes});
  }

  void save_with_names(const std::string& path) {
    save(path);
    analysis::append_symbols(path, addresses_);
  }

 private:
  std::deque<Place> places_;
  std::deque<analysis::SourceFrame> frames_;
  std::vector<analysis::AddressFrames> addresses_;
};

/// As a command would have it.
struct OpenedCapture {
  explicit OpenedCapture(NamedCapture& source, analysis::SymbolOptions options = {})
      : capture((source.save_with_names(box.path("game.hwcap")), analysis::load_capture(box.path("game.hwcap")))),
        symbols(capture.definitions(), std::move(options)) {
    symbols.load_stored(box.path("game.hwcap"));
  }

  Sandbox box;
  analysis::Capture capture;
  analysis::Symbols symbols;
};

}  // namespace heapwright::test
