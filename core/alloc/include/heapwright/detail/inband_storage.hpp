#pragma once

#include <cstddef>
#include <cstdint>

#include "heapwright/detail/compiler.hpp"
#include "heapwright/detail/tlsf.hpp"

namespace heapwright::detail {

/// Keeps the facts about a block in the block itself. A Block is the address of its header.
///
///   used:  | header | the game's bytes ...                  |
///   free:  | header | next | previous | ...        | extent |
///
///   header:  63..56 shard   53..48 slack   45..40 log2 alignment   39..4 extent   2 span   1 follows free   0 free
///
/// A region ends with the header of a used block of extent 0. A neighbour changes a used block's "follows free" bit
/// while its owner may read the header without the lock, so those two accesses are atomic.
class InBandStorage {
 public:
  using Block = std::uintptr_t;

  static constexpr std::uint64_t kFree = 1;
  static constexpr std::uint64_t kFollowsFree = 2;
  static constexpr std::uint64_t kSpan = 4;
  static constexpr std::uint64_t kExtentMask = kMaxExtentBytes;
  static constexpr unsigned kAlignmentShift = 40;
  static constexpr unsigned kSlackShift = 48;
  static constexpr unsigned kShardShift = 56;

  /// Work at the edge of a free block this long is most likely a run through memory, so what lies ahead is prefetched.
  static constexpr std::size_t kLongRunBytes = 32 << 10;
  static constexpr std::size_t kLookAheadBytes = 4 << 10;

  HEAPWRIGHT_UNSANITIZED static std::uint64_t load(std::uintptr_t address) noexcept {
    return *reinterpret_cast<const AliasingWord*>(address);
  }
  HEAPWRIGHT_UNSANITIZED static void store(std::uintptr_t address, std::uint64_t value) noexcept {
    *reinterpret_cast<AliasingWord*>(address) = value;
  }
  static std::uint64_t header_without_lock(Block block) noexcept {
    return load_shared(reinterpret_cast<const AliasingWord*>(block));
  }

  static std::uintptr_t start(Block block) noexcept { return block; }
  static std::size_t extent(Block block) noexcept { return load(block) & kExtentMask; }

  static Block free_before(Block block) noexcept {
    return (load(block) & kFollowsFree) != 0 ? block - load(block - kHeaderBytes) : Block{};
  }
  static Block free_after(Block block) noexcept {
    const Block after = block + extent(block);
    return (load(after) & kFree) != 0 ? after : Block{};
  }

  static Block split(Block block, std::size_t front_extent) noexcept {
    const std::uint64_t header = load(block);
    store(block, front_extent | (header & kFollowsFree));
    store(block + front_extent, (header & kExtentMask) - front_extent);
    return block + front_extent;
  }
  static Block carve(Block block, std::size_t front_extent, std::size_t rest_extent) noexcept {
    const Block rest = block + front_extent;
    store(rest, rest_extent | kFree);
    store(rest + rest_extent - kHeaderBytes, rest_extent);
    store(block, front_extent);
    if (rest_extent > kLongRunBytes) prefetch(rest + kLookAheadBytes);
    return rest;
  }
  static void join(Block block, Block after) noexcept { store(block, load(block) + extent(after)); }

  static void set_free(Block block) noexcept {
    const std::size_t bytes = extent(block);
    store(block, bytes | kFree);
    store(block + bytes - kHeaderBytes, bytes);
    store_shared(reinterpret_cast<AliasingWord*>(block + bytes), load(block + bytes) | kFollowsFree);
  }
  static void set_used(Block block) noexcept {
    const std::uint64_t header = load(block);
    const Block after = block + (header & kExtentMask);
    store(block, header & (kExtentMask | kFollowsFree));
    store_shared(reinterpret_cast<AliasingWord*>(after), load(after) & ~kFollowsFree);
  }

  static Block next(Block block) noexcept { return load(block + 8); }
  static Block previous(Block block) noexcept { return load(block + 16); }
  static void set_next(Block block, Block next) noexcept { store(block + 8, next); }
  static void set_previous(Block block, Block previous) noexcept { store(block + 16, previous); }
};

}  // namespace heapwright::detail
