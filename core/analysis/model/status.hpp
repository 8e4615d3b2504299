#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/model/definitions.hpp"
#include "format/chunk_reader.hpp"

namespace heapwright::analysis {

/// A time for which the capture has no events, or not yet the whole state.
struct GapSpan {
  std::uint64_t from_ns = 0;
  /// When the state was whole again; nothing if it never was.
  std::optional<std::uint64_t> to_ns;
};

/// How much of the program's run a capture holds, as far as it has been read.
struct Status {
  std::uint64_t events = 0;
  /// A capture that starts late has one gap, from time 0.
  std::uint64_t gap_count = 0;
  /// In order. Past 4,096 of them, the last one is stretched over those that follow.
  std::vector<GapSpan> gaps;
  /// Nothing if the capture is cut, or still growing. Its `ending` is valid.
  std::optional<format::End> end;
  /// What is wrong with the file, and at which byte. Nothing after that was read.
  std::optional<std::string> damage;
  bool has_blind_spots = false;

  [[nodiscard]] bool is_cut() const noexcept { return !end && !damage; }
  /// It covers the program from its start to its exit or death, with nothing missing.
  [[nodiscard]] bool is_complete() const noexcept;
};

/// A sentence, with no capital or full stop, for each reason why a capture is not complete.
std::vector<std::string> reasons_incomplete(const Status& status, const Definitions& definitions);

struct Outline {
  Definitions definitions;
  /// Its `events` is 0, its `gaps` is empty, and damage inside events chunks is not seen.
  Status status;
};

/// Reads a capture without its events, which costs little however many there are.
Outline read_outline(format::ChunkReader reader, const Limits& limits = {});

}  // namespace heapwright::analysis
