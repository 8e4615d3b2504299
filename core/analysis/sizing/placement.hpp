#pragma once

#include <cstdint>
#include <vector>

#include "heapwright/detail/tlsf.hpp"

namespace heapwright::analysis {

/// Keeps the facts about TLSF's blocks in a table, so that the memory that they describe need not exist.
class TableStorage {
 public:
  using Block = std::uint32_t;

  /// A block that has no neighbours.
  Block add(std::uint64_t start, std::uint64_t extent) { return store({.start = start, .extent = extent}); }

  [[nodiscard]] std::uint64_t start(Block block) const { return rows_[block].start; }
  [[nodiscard]] std::uint64_t extent(Block block) const { return rows_[block].extent; }
  [[nodiscard]] Block free_before(Block block) const { return if_free(rows_[block].before); }
  [[nodiscard]] Block free_after(Block block) const { return if_free(rows_[block].after); }
  [[nodiscard]] Block next(Block block) const { return rows_[block].next; }
  [[nodiscard]] Block previous(Block block) const { return rows_[block].previous; }
  void set_next(Block block, Block next) { rows_[block].next = next; }
  void set_previous(Block block, Block previous) { rows_[block].previous = previous; }
  void set_free(Block block) { rows_[block].is_free = true; }
  void set_used(Block block) { rows_[block].is_free = false; }

  Block split(Block block, std::uint64_t extent) {
    const Row whole = rows_[block];
    const Block rest =
        store({.start = whole.start + extent, .extent = whole.extent - extent, .before = block, .after = whole.after});
    rows_[whole.after].before = rows_[block].after = rest;
    rows_[block].extent = extent;
    return rest;
  }

  void join(Block block, Block after) {
    rows_[block].extent += rows_[after].extent;
    rows_[block].after = rows_[after].after;
    rows_[rows_[after].after].before = block;
    rows_[after].next = spare_;
    spare_ = after;
  }

 private:
  struct Row {
    std::uint64_t start = 0;
    std::uint64_t extent = 0;
    Block before = 0;
    Block after = 0;
    Block next = 0;
    Block previous = 0;
    bool is_free = false;
  };

  [[nodiscard]] Block if_free(Block block) const { return rows_[block].is_free ? block : 0; }

  Block store(const Row& row) {
    if (spare_ == 0) {
      rows_.push_back(row);
      return static_cast<Block>(rows_.size() - 1);
    }
    const Block block = spare_;
    spare_ = rows_[block].next;
    rows_[block] = row;
    return block;
  }

  /// Row 0 stands for no block. It is never free, and its links are never read.
  std::vector<Row> rows_{1};
  Block spare_ = 0;
};

/// Places blocks exactly where a fixed shipping heap would, by the same TLSF code, in memory that grows only with
/// their number.
class Placement {
 public:
  using Block = TableStorage::Block;

  Placement(std::uint64_t base, std::uint64_t bytes) : range_(detail::UsableRange::of(base, bytes)) { reset(); }

  /// 0 if there is no room. `overhead_bytes` are the header and any guards; the block's pointer follows the header.
  Block allocate(std::uint64_t size, std::uint64_t alignment, std::uint64_t overhead_bytes = detail::kHeaderBytes) {
    const std::size_t extent = detail::extent_for(size, overhead_bytes);
    if (extent == 0) return 0;
    return alignment <= detail::kGranuleBytes ? tlsf_.allocate(extent)
                                              : tlsf_.allocate_aligned(extent, alignment, detail::kHeaderBytes);
  }
  bool resize(Block block, std::uint64_t size, std::uint64_t overhead_bytes = detail::kHeaderBytes) {
    const std::size_t extent = detail::extent_for(size, overhead_bytes);
    return extent != 0 && tlsf_.resize(block, extent);
  }
  void release(Block block) { tlsf_.release(block); }
  void reset() {
    tlsf_.clear();
    tlsf_.storage() = {};
    if (range_.extent != 0) tlsf_.insert(tlsf_.storage().add(range_.start, range_.extent));
  }

  [[nodiscard]] detail::UsableRange range() const noexcept { return range_; }
  [[nodiscard]] std::uint64_t start(Block block) const { return tlsf_.storage().start(block); }
  [[nodiscard]] std::uint64_t extent(Block block) const { return tlsf_.storage().extent(block); }

 private:
  detail::UsableRange range_;
  detail::Tlsf<TableStorage> tlsf_;
};

}  // namespace heapwright::analysis
