#include "analysis/model/state.hpp"

namespace heapwright::analysis {

const AllocatorState* State::allocator(AllocatorId id) const {
  const auto found = allocator_indices_.find(id);
  return found == allocator_indices_.end() ? nullptr : &allocators_[found->second];
}

const ArenaState* State::arena(ArenaId id) const {
  const auto found = arenas_.find(id);
  return found == arenas_.end() ? nullptr : &found->second;
}

const AllocatorState* State::allocator_of(ArenaId id) const {
  const ArenaState* found = arena(id);
  return found != nullptr && found->is_followed() ? &allocators_[found->allocator_index] : nullptr;
}

const Block* State::block(ArenaId arena_id, std::uint64_t address) const {
  const ArenaState* owner = arena(arena_id);
  return owner != nullptr ? owner->blocks.find(address) : nullptr;
}

LatencyHistogram State::latency(AllocatorId id, Operation operation) const {
  LatencyHistogram merged;
  const AllocatorState* owner = allocator(id);
  if (owner == nullptr) return merged;
  const auto index = static_cast<std::size_t>(operation);
  if (!owner->latency_of_closed_arenas.empty()) merged = owner->latency_of_closed_arenas[index];
  for (const ArenaId arena_id : owner->arenas) merged.merge(arenas_.at(arena_id).latency[index]);
  return merged;
}

std::uint64_t State::table_bytes() const noexcept {
  // An allocator's figure covers its slowest operations and its timeline too.
  std::uint64_t bytes = allocators_.size() * 2048 + site_indices_.size() * (2 * sizeof(Site) + 128);
  for (const auto& [id, arena] : arenas_) {
    bytes += arena.blocks.peak_bytes();
    bytes += 2048 + arena.holds.size() * sizeof(ArenaState::Hold) + arena.regions.size() * 3 * sizeof(Region);
    for (const LatencyHistogram& histogram : arena.latency) bytes += 2 * histogram.buckets().size_bytes();
    for (const LatencyHistogram& histogram : allocators_[arena.allocator_index].latency_of_closed_arenas) {
      bytes += 2 * histogram.buckets().size_bytes();
    }
  }
  return bytes;
}

SlowOperation State::operation_of(const Event& event) const {
  const ArenaState& owner = arenas_.at(event.arena);
  SlowOperation operation{.position = position_ + 1,
                          .time_ns = event.time_ns,
                          .frame = frame_,
                          .size = event.size,
                          .latency_ns = event.latency_ns,
                          .operation = event.operation,
                          .allocator = allocators_[owner.allocator_index].id,
                          .thread = event.thread,
                          .stack = event.stack};
  if (event.kind != EventKind::release && event.kind != EventKind::hold && event.kind != EventKind::evict) {
    return operation;
  }
  const bool is_oldest_hold = event.kind == EventKind::evict && event.address == 0 && !owner.holds.empty();
  const Block* released = block(event.arena, is_oldest_hold ? owner.holds.front().address : event.address);
  if (released != nullptr && released->extent != 0) {
    operation.size = released->size;
    operation.is_allocation_stack = event.stack == StackId{};
    if (operation.is_allocation_stack) operation.stack = sites_[released->site].stack;
  }
  return operation;
}

void State::note_slow_operation(const Event& event, AllocatorState& allocator) {
  if (event.operation == Operation::lock_wait) return;
  std::vector<SlowOperation>& slowest = allocator.slowest;
  slowest.insert(std::ranges::upper_bound(slowest, event.latency_ns, std::greater{}, &SlowOperation::latency_ns),
                 operation_of(event));
  if (slowest.size() > AllocatorState::kSlowestKept) slowest.pop_back();
  if (slowest.size() == AllocatorState::kSlowestKept) allocator.slow_threshold_ns = slowest.back().latency_ns;
}

}  // namespace heapwright::analysis
