#include "tracer/guard/registry.hpp"

#include "os/wait.hpp"

namespace heapwright::tracer::registry {
namespace {

constexpr std::size_t kMaxCells = 1 << 18;

constinit std::array<Cell*, kMaxCells> cells{};
constinit std::atomic<std::size_t> cells_mapped = 0;
/// Taken only to map a cell.
constinit Lock growth_lock;

}  // namespace

std::size_t cell_count() noexcept { return cells_mapped.load(std::memory_order_acquire); }
Cell& cell(std::size_t index) noexcept { return *cells[index]; }

Cell* claim() noexcept {
  for (std::size_t index = cell_count(); index-- != 0;) {
    std::atomic<bool>& is_taken = cells[index]->is_taken;
    if (!is_taken.load(std::memory_order_relaxed) && !is_taken.exchange(true)) return cells[index];
  }
  const Locked locked(growth_lock);
  const std::size_t index = cell_count();
  auto* fresh = index < kMaxCells ? static_cast<Cell*>(os::map_metadata(sizeof(Cell))) : nullptr;
  if (fresh == nullptr) return nullptr;
  fresh->is_taken = true;
  cells[index] = fresh;
  cells_mapped.store(index + 1, std::memory_order_release);
  return fresh;
}

void vacate(Cell& cell) noexcept {
  cell.latency = {};
  cell.is_taken = false;
}

bool take_locks_from_the_dead() noexcept {
  bool was_any_held = growth_lock.take_from_the_dead();
  for (std::size_t index = 0; index < cell_count(); ++index) was_any_held |= cell(index).lock.take_from_the_dead();
  return was_any_held;
}

// A thread that walks one heap may allocate from another, so the locks have no order. Letting all go breaks a cycle.
bool Standstill::begin(std::uint64_t patience_ns) noexcept {
  constexpr std::uint64_t kAttemptNs = 50'000'000;
  for (const std::uint64_t start = os::monotonic_ns(); os::monotonic_ns() - start < patience_ns;) {
    if (growth_lock.is_held_by_this_thread()) return false;
    if (!growth_lock.try_lock_for(kAttemptNs)) continue;
    std::size_t held = 0;
    while (held < cell_count() && cell(held).lock.try_lock_for(kAttemptNs)) ++held;
    cells_held_ = held;
    if (held == cell_count()) return true;
    end();
    if (cell(held).lock.is_held_by_this_thread()) return false;
    os::sleep_for(kAttemptNs / 50);
  }
  return false;
}

void Standstill::end() noexcept {
  while (cells_held_ != 0) cell(--cells_held_).lock.unlock();
  growth_lock.unlock();
}

}  // namespace heapwright::tracer::registry
