#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>

#include "format/definitions.hpp"

namespace heapwright::analysis {

using format::AllocatorId;
using format::AllocatorKind;
using format::ArenaId;
using format::Counter;
using format::Event;
using format::EventKind;
using format::ModuleId;
using format::NameId;
using format::Operation;
using format::StackId;
using format::ThreadId;

/// A place between two events: the number of events and gaps before it.
using Position = std::uint64_t;

/// The events between two positions.
struct Range {
  Position from = 0;
  Position to = 0;
};

/// A gap chunk is replayed as one event of this kind, with the time at which events resume.
inline constexpr auto kGapEvent = static_cast<EventKind>(0xFF);

/// Hears how far a job is, from 0 to 1, about once a chunk, and returns false to stop it. May be empty.
using Progress = std::function<bool(double fraction)>;

/// Gives one stack for all that should count as one site, such as Symbols::group.
using SiteOf = std::function<StackId(StackId)>;

/// Thrown by a job whose Progress returned false.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

/// A point, heap, tag or thread that the capture does not have. The message says what it has instead.
class BadQuery : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The part of a longer job from `from` to `to`.
inline Progress part_of(const Progress& whole, double from, double to) {
  if (!whole) return {};
  return [whole, from, to](double fraction) { return whole(from + (to - from) * fraction); };
}

/// A capture is read up to where it exceeds one of these, and counts as damaged there.
struct Limits {
  /// Live and held blocks and regions, at one moment.
  std::uint64_t blocks = 1 << 25;
  /// Pairs of an allocator's name and a stack.
  std::uint64_t sites = 1 << 22;
  /// Arenas that exist at one moment.
  std::uint64_t open_arenas = 1 << 15;
  /// Arenas over the whole capture.
  std::uint64_t arenas = 1 << 20;
  /// The memory that all definitions take together.
  std::uint64_t definition_bytes = 1 << 29;
  /// All tables together may take this much, or a multiple of the file's size if that is more. A real game's capture
  /// is far from that ratio, and a made-up one can describe millions of blocks in a few KiB.
  std::uint64_t memory_bytes = 512 << 20;
  std::uint64_t memory_per_file_byte = 512;
};

}  // namespace heapwright::analysis
