#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "heapwright/detail/compiler.hpp"

namespace heapwright::detail {

///   vacant -> empty -> busy -> active -> busy -> empty, ready or stale -> busy -> vacant
///                                          \-> pending -> busy -/
enum class SlotState : std::uint8_t {
  /// Idle, with no object.
  empty = 0,
  /// Lent. The only odd state, so that one bit tests for it.
  active = 1,
  pending = 2,
  /// One thread has it to itself, to run hooks with no lock held. It is in no list.
  busy = 4,
  /// Trimmed, so not part of the capacity.
  vacant = 6,
  /// Idle, with an object that can be lent as it is.
  ready = 8,
  /// Idle, with an object that needs its reset.
  stale = 10,
};

/// What a pool knows of one object. It lies apart from the objects, where no stray write of theirs reaches.
struct alignas(16) PoolSlot {
  static constexpr std::uint64_t kStateMask = 15;
  static constexpr std::uint64_t kSerialStep = 16;

  /// The state in the low bits. Above them the next slot of its list, or while it is active the loan's serial
  /// number. A slot becomes active without the lock, so a slot that may be another thread's is read with peek().
  std::uint64_t word;
  void* object;

  [[nodiscard]] std::uint64_t peek() const noexcept { return load_shared<std::memory_order_acquire>(&word); }
  [[nodiscard]] SlotState state() const noexcept { return static_cast<SlotState>(peek() & kStateMask); }
  [[nodiscard]] PoolSlot* next() const noexcept {
    return reinterpret_cast<PoolSlot*>(static_cast<std::uintptr_t>(word & ~kStateMask));
  }
  void set(SlotState new_state, const PoolSlot* new_next = nullptr) noexcept {
    word = reinterpret_cast<std::uintptr_t>(new_next) | static_cast<std::uint64_t>(new_state);
  }
};

/// The slots of one state.
struct SlotList {
  SlotState state;
  PoolSlot* head = nullptr;
  /// Meaningless while the list is empty.
  PoolSlot* tail = nullptr;

  void push_front(PoolSlot* slot) noexcept {
    if (head == nullptr) tail = slot;
    slot->set(state, head);
    head = slot;
  }
  void push_back(PoolSlot* slot) noexcept {
    if (head == nullptr) return push_front(slot);
    slot->set(state);
    tail->set(state, slot);
    tail = slot;
  }
  /// The slot becomes busy. Null if there is none.
  PoolSlot* pop() noexcept {
    PoolSlot* slot = head;
    if (slot == nullptr) return nullptr;
    head = slot->next();
    slot->set(SlotState::busy);
    return slot;
  }
};

/// Divides by a stride with one multiplication. What is not a multiple of it gives a result above SIZE_MAX / stride,
/// so one comparison tests that a pointer is both in a chunk and at the start of an object.
class ExactDivider {
 public:
  constexpr explicit ExactDivider(std::size_t stride) noexcept : shift_(std::countr_zero(stride)) {
    const std::size_t odd = stride >> shift_;
    // Newton's method doubles the correct bits of the inverse in each step.
    while (odd * inverse_ != 1) inverse_ *= 2 - odd * inverse_;
  }

  [[nodiscard]] HEAPWRIGHT_INLINE constexpr std::size_t divide(std::size_t offset) const noexcept {
    return std::rotr(offset * inverse_, shift_);
  }

 private:
  std::size_t inverse_ = 1;
  int shift_;
};

}  // namespace heapwright::detail
