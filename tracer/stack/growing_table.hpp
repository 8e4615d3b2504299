#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "os/metadata_pages.hpp"

namespace heapwright::tracer::stacks {

/// The slots of an open-addressed hash table that threads share with no lock. It stays small, to spare the cache, by
/// doubling when half full. An entry that is added during a doubling can be lost, so its owner must be able to make it
/// again. Outgrown slots stay mapped for the threads that still read them.
template <class Slot>
class GrowingTable {
 public:
  [[nodiscard]] bool start() noexcept { return publish(map_slots(kFirstBits), kFirstBits); }

  /// A power of two of them, of which at least one is empty.
  [[nodiscard]] std::span<Slot> slots() const noexcept {
    const std::uintptr_t packed = address_and_bits_.load(std::memory_order_acquire);
    return {reinterpret_cast<Slot*>(packed & ~kBitsMask), std::size_t{1} << (packed & kBitsMask)};
  }

  /// The slots to which one entry may be added, or none. `move(slot, larger)` adds an old slot's entry to new slots.
  template <class Move>
  [[nodiscard]] std::span<Slot> make_room(Move move) noexcept {
    const std::size_t used = used_.fetch_add(1) + 1;
    if (used > slots().size() / 2 && !is_growing_.exchange(true)) {
      if (used > slots().size() / 2) grow(move);
      is_growing_.store(false);
    }
    const std::span<Slot> current = slots();
    return used < current.size() ? current : std::span<Slot>();
  }

  void restart_after_fork() noexcept { is_growing_.store(false); }

 private:
  static constexpr std::uintptr_t kFirstBits = 10;
  static constexpr std::uintptr_t kBitsMask = 63;

  static Slot* map_slots(std::uintptr_t bits) noexcept { return os::map_metadata_array<Slot>(std::size_t{1} << bits); }

  bool publish(Slot* first, std::uintptr_t bits) noexcept {
    if (first != nullptr) address_and_bits_.store(reinterpret_cast<std::uintptr_t>(first) | bits);
    return first != nullptr;
  }

  template <class Move>
  void grow(Move move) noexcept {
    const std::uintptr_t bits = (address_and_bits_.load() & kBitsMask) + 1;
    Slot* larger = map_slots(bits);
    if (larger == nullptr) return;
    for (const Slot& slot : slots()) move(slot, std::span(larger, std::size_t{1} << bits));
    publish(larger, bits);
  }

  std::atomic<std::uintptr_t> address_and_bits_{0};
  std::atomic<std::size_t> used_{0};
  std::atomic<bool> is_growing_{false};
};

}  // namespace heapwright::tracer::stacks
