#pragma once

#include <new>

#include "tracer/guard/ledger.hpp"

// Every arena of the process sits in a cell. Cells are reused but never unmapped, so any thread may lock one to see
// what is in it, and the list needs no lock of its own.
namespace heapwright::tracer::registry {

struct Cell {
  static constexpr std::size_t kArenaBytes = 7168;

  alignas(64) Lock lock;
  /// Under the lock; null while the cell is empty.
  Ledger* ledger;
  std::atomic<bool> is_taken;
  alignas(64) std::array<std::byte, kArenaBytes> storage;
  LatencyTables latency;
};

std::size_t cell_count() noexcept;
Cell& cell(std::size_t index) noexcept;

/// An empty cell; null if there is no memory.
Cell* claim() noexcept;
/// The caller has destroyed the arena, and holds no lock.
void vacate(Cell& cell) noexcept;

/// Constructs an arena in a cell; null if there is no memory.
template <class Arena, class... Arguments>
Arena* open(const Arguments&... arguments) noexcept {
  static_assert(sizeof(Arena) <= Cell::kArenaBytes);
  Cell* taken = claim();
  if (taken == nullptr) return nullptr;
  const Locked locked(taken->lock);
  auto* arena = new (taken->storage.data()) Arena(LedgerSeat{taken->lock, taken->latency}, arguments...);
  taken->ledger = arena;
  return arena;
}

/// Lets the arena finish, under its lock, and destroys it.
template <class Arena>
void close(Arena& arena, const Visit& visit) noexcept {
  Cell& home = *reinterpret_cast<Cell*>(&arena.lock);
  {
    const Locked locked(home.lock);
    arena.finish(visit);
    arena.ring.plain(format::EventKind::close, arena.stamp());
    arena.ring.close();
    arena.~Arena();
    home.ledger = nullptr;
  }
  vacate(home);
}

/// Calls `visit(Ledger&)` for each arena, under its lock. It passes over one that this thread has locked, or that
/// stays locked for `patience_ns`, and then returns false.
template <class Visitor>
bool for_each(Visitor visit, std::uint64_t patience_ns = UINT64_MAX) noexcept {
  bool has_seen_all = true;
  for (std::size_t index = 0; index < cell_count(); ++index) {
    Cell& current = cell(index);
    if (!current.lock.try_lock_for(patience_ns)) {
      has_seen_all = false;
      continue;
    }
    if (current.ledger != nullptr) visit(*current.ledger);
    current.lock.unlock();
  }
  return has_seen_all;
}

/// In the child of a fork that took no locks. Whether another thread was in some arena, perhaps halfway through a
/// change.
bool take_locks_from_the_dead() noexcept;

/// Holds every arena still, and keeps new ones from opening, for a fork or the leak scan.
class Standstill {
 public:
  /// False, with nothing held, if this thread holds a lock already or another does not let go in time.
  bool begin(std::uint64_t patience_ns) noexcept;
  void end() noexcept;

  template <class Visitor>
  void for_each(Visitor visit) const noexcept {
    for (std::size_t index = 0; index < cells_held_; ++index) {
      if (Ledger* ledger = cell(index).ledger) visit(*ledger);
    }
  }

 private:
  std::size_t cells_held_ = 0;
};

}  // namespace heapwright::tracer::registry
