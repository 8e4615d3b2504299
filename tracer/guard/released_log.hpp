#pragma once

#include <bit>

#include "tracer/guard/slab.hpp"

namespace heapwright::tracer {

struct Released {
  std::uintptr_t address;
  std::uint64_t size;
  /// Valid while the block is in quarantine.
  SlotId slot;
  format::StackId allocated;
  format::StackId released;
  format::NameId tag;
};

/// A heap's latest releases. The newest are its quarantine, which holds blocks back from reuse so that a late write
/// lands on poison and not on a new owner. The older ones are tombstones, which name a double release as such after
/// its block has merged. The caller holds the heap's lock.
class ReleasedLog {
 public:
  /// Once. Half of the entries may be in quarantine. What there is no memory for is not logged.
  void allocate(std::size_t entries) noexcept {
    if (entries != 0 && entries_.reserve(std::bit_ceil(entries))) entries_.resize(std::bit_ceil(entries));
    if (buried_.reserve(kBuriedEntries)) buried_.resize(kBuriedEntries);
  }
  [[nodiscard]] bool can_hold() const noexcept { return !entries_.empty(); }

  /// Logs a block that goes into quarantine.
  void admit(const Released& released, std::size_t cost_bytes) noexcept {
    at(next_++) = released;
    held_bytes_ += cost_bytes;
  }
  /// Logs a block that skips the quarantine.
  void bury(const Released& released) noexcept {
    if (!buried_.empty()) buried_[next_buried_++ % kBuriedEntries] = released;
  }

  [[nodiscard]] std::size_t held_blocks() const noexcept { return next_ - oldest_; }
  [[nodiscard]] bool is_over(std::size_t budget_bytes) const noexcept {
    return held_bytes_ > budget_bytes || held_blocks() >= entries_.size() / 2;
  }
  /// The block that is so many from the front of the quarantine; past its end, any entry.
  [[nodiscard]] const Released& held(std::size_t position) const noexcept { return at(oldest_ + position); }
  void drop_oldest(std::size_t cost_bytes) noexcept {
    ++oldest_;
    held_bytes_ -= cost_bytes;
  }

  /// The newest entry that matches, or null.
  template <class Matches>
  const Released* find(Matches matches) const noexcept {
    for (std::size_t age = 1; age <= entries_.size(); ++age) {
      if (const Released& entry = at(next_ - age); entry.address != 0 && matches(entry)) return &entry;
    }
    for (std::size_t age = 1; age <= buried_.size(); ++age) {
      const Released& entry = buried_[(next_buried_ - age) % kBuriedEntries];
      if (entry.address != 0 && matches(entry)) return &entry;
    }
    return nullptr;
  }

 private:
  static constexpr std::size_t kBuriedEntries = 256;

  [[nodiscard]] Released& at(std::size_t position) const noexcept { return entries_[position & (entries_.size() - 1)]; }

  MappedArray<Released> entries_;
  std::size_t oldest_ = 0;
  std::size_t next_ = 0;
  MappedArray<Released> buried_;
  std::size_t next_buried_ = 0;
  std::size_t held_bytes_ = 0;
};

}  // namespace heapwright::tracer
