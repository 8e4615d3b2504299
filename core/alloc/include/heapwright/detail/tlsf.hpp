#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "heapwright/detail/compiler.hpp"

namespace heapwright::detail {

inline constexpr std::size_t kGranuleBytes = 16;
inline constexpr std::size_t kHeaderBytes = 8;
inline constexpr std::size_t kMinExtentBytes = 32;
/// The largest block, and so the largest region.
inline constexpr std::size_t kMaxExtentBytes = (std::size_t{1} << 40) - kGranuleBytes;

/// The extent that holds `size` bytes and `overhead_bytes` of header and guards; 0 if none can.
constexpr std::size_t extent_for(std::size_t size, std::size_t overhead_bytes = kHeaderBytes) noexcept {
  if (size > kMaxExtentBytes - overhead_bytes) return 0;
  const std::size_t extent = (size + overhead_bytes + kGranuleBytes - 1) & ~(kGranuleBytes - 1);
  return extent < kMinExtentBytes ? kMinExtentBytes : extent;
}

/// The part of a region in which blocks lie. One header word after it is left for an end marker.
struct UsableRange {
  std::uintptr_t start = 0;
  /// 0 if the region is too small or too large.
  std::size_t extent = 0;

  static constexpr UsableRange of(std::uintptr_t base, std::size_t bytes) noexcept {
    const std::size_t lead = (kHeaderBytes - base) % kGranuleBytes;
    if (bytes < lead + kMinExtentBytes + kHeaderBytes || bytes > UINTPTR_MAX - base) return {};
    const std::size_t extent = (bytes - lead - kHeaderBytes) & ~(kGranuleBytes - 1);
    return extent > kMaxExtentBytes ? UsableRange{} : UsableRange{base + lead, extent};
  }
};

/// Two-level segregated fit: free blocks are in lists by size class, and two bitmaps find a list in O(1).
///
///   level 0:  0, 16, 32 ... 496         one class for each extent
///   level n:  256 << n ... 512 << n     32 classes of equal width
///
/// Blocks tile each region. A block starts 8 bytes before a multiple of 16, and its extent is a multiple of 16.
/// No two free blocks touch. Every free block is in the list of its class, newest first.
///
/// Storage says where the facts about a block are kept; placement does not depend on it. It provides:
///
///   Block                        a handle; Block{} is none
///   start(b), extent(b)
///   free_before(b), free_after(b)  the touching block if it is free, else none; b is not in a list
///   split(b, extent)             shortens b and returns the rest, whose state is set next
///   join(b, after)               b absorbs the block after it
///   set_free(b), set_used(b)
///   next(b), previous(b), set_next(b, n), set_previous(b, p)   list links of a free block
///   carve(b, extent, rest)       optional: split() of a free block, set_free(rest) and set_used(b) in one
template <class Storage>
class Tlsf {
 public:
  using Block = typename Storage::Block;

  constexpr Storage& storage() noexcept { return storage_; }
  [[nodiscard]] constexpr const Storage& storage() const noexcept { return storage_; }

  /// Adds a block that touches no free one.
  HEAPWRIGHT_INLINE void insert(Block block) noexcept {
    const unsigned size_class = class_of(storage_.extent(block));
    storage_.set_free(block);
    push(block, size_class);
  }

  /// Takes a free block out of its list.
  HEAPWRIGHT_INLINE void remove(Block block) noexcept { unlink(block, class_of(storage_.extent(block))); }

  /// A used block of at least `extent`, which comes from extent_for() and is not 0; or none.
  HEAPWRIGHT_INLINE Block allocate(std::size_t extent) noexcept {
    const unsigned size_class = find_class(extent);
    const Block block = heads_[size_class];
    if (block == Block{}) return block;
    const Block next = storage_.next(block);
    const std::size_t rest_extent = storage_.extent(block) - extent;
    if (rest_extent < kMinExtentBytes) {
      pop(size_class, next);
      storage_.set_used(block);
      return block;
    }
    const Block rest = carve(block, extent, rest_extent);
    if (const unsigned rest_class = class_of(rest_extent); rest_class != size_class) {
      pop(size_class, next);
      push(rest, rest_class);
    } else {
      link(rest, size_class, next);
    }
    return block;
  }

  /// Likewise, with the byte `lead` after its start on a multiple of `alignment`, a power of two above 16.
  Block allocate_aligned(std::size_t extent, std::size_t alignment, std::size_t lead) noexcept {
    if (alignment > kMaxExtentBytes) return Block{};
    const std::size_t always_fits = extent + alignment + kMinExtentBytes - kGranuleBytes;
    Block block = always_fits <= kMaxExtentBytes ? heads_[find_class(always_fits)] : Block{};
    // In a nearly full heap, a smaller block may happen to lie right. There is a fixed number of classes to try.
    for (unsigned size_class = first_class_from(class_of(extent)); block == Block{} && size_class != kClasses;
         size_class = first_class_from(size_class + 1)) {
      const Block head = heads_[size_class];
      if (alignment_gap(head, alignment, lead) + extent <= storage_.extent(head)) block = head;
    }
    if (block == Block{}) return block;
    remove(block);
    if (const std::size_t gap = alignment_gap(block, alignment, lead); gap != 0) {
      const Block front = block;
      block = storage_.split(front, gap);
      insert(front);
    }
    keep_front(block, extent);
    return block;
  }

  /// Frees a used block, and returns the free block that it became part of.
  HEAPWRIGHT_INLINE Block release(Block block) noexcept {
    const Block before = storage_.free_before(block);
    const Block after = storage_.free_after(block);
    std::size_t extent = storage_.extent(block);
    if (after != Block{}) {
      extent += storage_.extent(after);
      absorb(block, after);
    }
    if (before != Block{}) {
      const std::size_t before_extent = storage_.extent(before);
      const unsigned before_class = class_of(before_extent);
      extent += before_extent;
      const bool keeps_its_place = heads_[before_class] == before && class_of(extent) == before_class;
      if (!keeps_its_place) unlink(before, before_class);
      storage_.join(before, block);
      block = before;
      if (keeps_its_place) {
        storage_.set_free(block);
        return block;
      }
    }
    storage_.set_free(block);
    push(block, class_of(extent));
    return block;
  }

  /// Changes a used block's extent where it is, if there is room.
  bool resize(Block block, std::size_t extent) noexcept {
    const Block after = storage_.free_after(block);
    if (extent > storage_.extent(block) + (after != Block{} ? storage_.extent(after) : 0)) return false;
    absorb(block, after);
    keep_front(block, extent);
    return true;
  }

  /// The largest extent that allocate() would find now. A larger free block may be further down the same list.
  [[nodiscard]] std::size_t largest_extent() const noexcept {
    if (levels_ == 0) return 0;
    const auto level = static_cast<unsigned>(std::bit_width(levels_)) - 1;
    return storage_.extent(
        heads_[level * kClassesPerLevel + static_cast<unsigned>(std::bit_width(classes_[level])) - 1]);
  }

  /// Whether the lists hold just `free_blocks` blocks, each in its class. No link is followed before `is_free(link)`.
  template <class Predicate>
  [[nodiscard]] bool has_sound_lists(std::size_t free_blocks, Predicate is_free) const noexcept {
    for (unsigned size_class = 0; size_class < kClasses; ++size_class) {
      if ((first_class_from(size_class) == size_class) != (heads_[size_class] != Block{})) return false;
      Block previous{};
      for (Block block = heads_[size_class]; block != Block{}; previous = block, block = storage_.next(block)) {
        if (free_blocks-- == 0 || !is_free(block)) return false;
        if (previous != Block{} && storage_.previous(block) != previous) return false;
        if (class_of(storage_.extent(block)) != size_class) return false;
      }
    }
    return free_blocks == 0;
  }

  /// Forgets every free block.
  void clear() noexcept {
    levels_ = 0;
    classes_ = {};
    heads_ = {};
  }

 private:
  static constexpr unsigned kClassesPerLevel = 32;
  static constexpr unsigned kLevels = 32;
  static constexpr unsigned kClasses = kLevels * kClassesPerLevel;

  static constexpr unsigned class_of(std::size_t extent) noexcept {
    // The index of the highest bit, in the form that compiles to one instruction.
    const auto shift = (static_cast<unsigned>(std::countl_zero(std::uint64_t{extent} | 512)) ^ 63) - 5;
    return (shift - 4) * kClassesPerLevel + static_cast<unsigned>(extent >> shift);
  }

  /// The first class from this one on that has a block, or kClasses.
  [[nodiscard]] HEAPWRIGHT_INLINE unsigned first_class_from(unsigned size_class) const noexcept {
    unsigned level = size_class / kClassesPerLevel;
    std::uint32_t classes = classes_[level] & (~0U << (size_class % kClassesPerLevel));
    if (classes == 0) {
      const std::uint64_t levels = levels_ & (~std::uint64_t{1} << level);
      if (levels == 0) return kClasses;
      level = static_cast<unsigned>(std::countr_zero(levels));
      classes = classes_[level];
    }
    return level * kClassesPerLevel + static_cast<unsigned>(std::countr_zero(classes));
  }

  /// Trying the head of the request's own class lets a full heap give back a size that was just released.
  [[nodiscard]] HEAPWRIGHT_INLINE unsigned find_class(std::size_t extent) const noexcept {
    const unsigned size_class = class_of(extent);
    const Block head = heads_[size_class];
    return head != Block{} && storage_.extent(head) >= extent ? size_class : first_class_from(size_class + 1);
  }

  // A head's link to the previous block means nothing. So taking a head does not touch the next block, and a write
  // that is meant for a block that is not there can go to that link, where a branch would often be mispredicted.

  HEAPWRIGHT_INLINE void link(Block block, unsigned size_class, Block next) noexcept {
    storage_.set_next(block, next);
    storage_.set_previous(next != Block{} ? next : block, block);
    heads_[size_class] = block;
  }

  HEAPWRIGHT_INLINE void push(Block block, unsigned size_class) noexcept {
    link(block, size_class, heads_[size_class]);
    levels_ |= 1U << (size_class / kClassesPerLevel);
    classes_[size_class / kClassesPerLevel] |= 1U << (size_class % kClassesPerLevel);
  }

  HEAPWRIGHT_INLINE void pop(unsigned size_class, Block next) noexcept {
    heads_[size_class] = next;
    const unsigned level = size_class / kClassesPerLevel;
    classes_[level] &= ~(std::uint32_t{next == Block{}} << (size_class % kClassesPerLevel));
    levels_ &= ~(std::uint32_t{classes_[level] == 0} << level);
  }

  HEAPWRIGHT_INLINE void unlink(Block block, unsigned size_class) noexcept {
    const Block next = storage_.next(block);
    if (heads_[size_class] == block) return pop(size_class, next);
    const Block previous = storage_.previous(block);
    storage_.set_next(previous, next);
    storage_.set_previous(next != Block{} ? next : block, previous);
  }

  HEAPWRIGHT_INLINE Block carve(Block block, std::size_t extent, std::size_t rest_extent) noexcept {
    if constexpr (requires { storage_.carve(block, extent, rest_extent); }) {
      return storage_.carve(block, extent, rest_extent);
    } else {
      const Block rest = storage_.split(block, extent);
      storage_.set_free(rest);
      storage_.set_used(block);
      return rest;
    }
  }

  /// The bytes to skip: 0, or enough to be a block.
  [[nodiscard]] std::size_t alignment_gap(Block block, std::size_t alignment, std::size_t lead) const noexcept {
    const std::size_t gap = (0 - (storage_.start(block) + lead)) & (alignment - 1);
    return gap == 0 || gap >= kMinExtentBytes ? gap : gap + alignment;
  }

  HEAPWRIGHT_INLINE void absorb(Block block, Block free_after) noexcept {
    if (free_after == Block{}) return;
    remove(free_after);
    storage_.join(block, free_after);
  }

  HEAPWRIGHT_INLINE void keep_front(Block block, std::size_t extent) noexcept {
    if (storage_.extent(block) - extent >= kMinExtentBytes) insert(storage_.split(block, extent));
    storage_.set_used(block);
  }

  Storage storage_{};
  std::uint32_t levels_ = 0;
  // One spare entry each, which stays empty, so that a search may run past the last class.
  std::array<std::uint32_t, kLevels + 1> classes_{};
  std::array<Block, kClasses + 1> heads_{};
};

}  // namespace heapwright::detail
