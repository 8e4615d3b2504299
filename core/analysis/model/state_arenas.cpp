// The replay of the life of arenas, of gaps and of syncs.
#include "analysis/model/state.hpp"

namespace heapwright::analysis {
namespace {

constexpr std::size_t kDestroyedKept = 1024;
/// No real count comes near, and the sum over all arenas cannot overflow.
constexpr std::uint64_t kMaxSyncedCount = std::uint64_t{1} << 56;

void restart_extremes(AllocatorState& allocator) { allocator.low_bytes = allocator.high_bytes = allocator.live_bytes; }

void begin_synced_latency(ArenaState& arena) {
  if (!std::exchange(arena.has_synced_latency, true)) arena.latency = {};
}

/// The allocator's sum of a counter over its arenas; null for the peaks, which do not add up.
std::uint64_t* sum_of(AllocatorState& allocator, Counter counter) {
  switch (counter) {
    case Counter::allocations: return &allocator.allocations;
    case Counter::releases: return &allocator.releases;
    case Counter::allocated_bytes: return &allocator.allocated_bytes;
    case Counter::failures: return &allocator.failures;
    case Counter::pool_capacity: return &allocator.pool_capacity;
    case Counter::pool_growths: return &allocator.pool_growths;
    default: return nullptr;
  }
}

}  // namespace

const char* State::apply_global(const Event& event) {
  if (event.kind == EventKind::mark || (event.kind == EventKind::frame && event.size <= kMaxSyncedCount)) {
    let_go_of_abandoned_blocks();
  }
  if (event.kind == kGapEvent) {
    begin_gap();
  } else if (event.kind == EventKind::sync_all_end) {
    if (all_.waits_for_sync && has_sync_begun_) end_gap();
  } else if (event.kind != EventKind::mark && event.size > kMaxSyncedCount) {
    return "a frame's number is impossible";
  } else if (event.kind == EventKind::frame) {
    frame_ = std::max(frame_, event.size + 1);
    previous_frame_start_ns_ = std::exchange(frame_start_ns_, time_ns_);
  } else if (event.kind == EventKind::sync_all_begin && all_.waits_for_sync) {
    has_sync_begun_ = true;
    frame_ = std::max(frame_, event.size);
  }
  return nullptr;
}

const char* State::apply_without_arena(const Event& event, const Definitions& definitions) {
  if (event.kind == EventKind::open || event.kind == EventKind::sync_begin) return open_arena(event, definitions);
  return all_.waits_for_sync ? nullptr : "an event belongs to no open arena";
}

const char* State::open_arena(const Event& event, const Definitions& definitions) {
  const format::Arena* definition = definitions.arena(event.arena);
  if (definition == nullptr) return "an arena has no definition";
  const ArenaState* earlier = arena(event.arena);
  if (earlier != nullptr && (earlier->phase == Phase::closed || event.kind == EventKind::open)) {
    return "an arena is opened twice";
  }
  if (earlier == nullptr && arenas_.size() >= limits_.open_arenas) return "it exceeds the limit on open arenas";
  const auto [entry, is_new] = allocator_indices_.try_emplace(definition->allocator, allocators_.size());
  if (is_new) {
    AllocatorState& created = allocators_.emplace_back();
    created.id = definition->allocator;
    created.family = definitions.allocator(created.id)->family;
    created.is_annotated = definition->is_annotated != 0;
    created.created_ns = time_ns_;
    created.waits_for_sync = all_.waits_for_sync;
  }
  AllocatorState& allocator = allocators_[entry->second];
  if (allocator.destroyed_ns) return "a destroyed allocator gets another arena";

  recent_.arena = nullptr;
  ArenaState& opened = arenas_[event.arena];
  if (earlier == nullptr) {
    opened.allocator_index = entry->second;
    opened.is_shard = definition->parent == definition->allocator;
    allocator.arenas.insert(event.arena);
    ++allocator.arenas_seen;
    ++allocator.open_arenas;
  }
  if (event.kind == EventKind::sync_begin) {
    opened.phase = Phase::syncing;
    opened.has_synced_latency = false;
    ++allocator.syncing_arenas;
    allocator.has_missed_events = all_.has_missed_events = true;
    // Each arena knows its own peak, but not whether they came at the same time; and a thread's may have come and gone.
    allocator.peak_is_lower_bound |= allocator.arenas_seen > 1;
    allocator.counts_are_lower_bound |= opened.is_shard;
  }
  note_change(entry->second);
  return nullptr;
}

const char* State::apply_sync_total(const Event& event, ArenaState& arena) {
  if (event.size > kMaxSyncedCount) return "a counter is impossibly high";
  const bool is_sent_on_change = event.kind == EventKind::counter && event.counter >= Counter::failures;
  if (arena.phase != Phase::syncing && !is_sent_on_change) return nullptr;

  AllocatorState& allocator = allocators_[arena.allocator_index];
  if (event.kind == EventKind::counter) {
    const std::uint64_t old = std::exchange(arena.counters[static_cast<std::size_t>(event.counter)], event.size);
    if (std::uint64_t* sum = sum_of(allocator, event.counter)) {
      *sum += event.size - old;
    } else {
      std::uint64_t& peak = event.counter == Counter::peak_bytes ? allocator.peak_bytes : allocator.peak_blocks;
      peak = std::max(peak, event.size);
      allocator.peak_blocks_with_held = std::max(allocator.peak_blocks_with_held, allocator.peak_blocks);
    }
    return nullptr;
  }
  if (event.kind == EventKind::sync_latency && event.address >= format::kLatencyBuckets) {
    return "a latency lies in no bucket";
  }
  begin_synced_latency(arena);
  LatencyHistogram& histogram = arena.latency[static_cast<std::size_t>(event.operation)];
  if (event.kind == EventKind::sync_latency) {
    histogram.add_to_bucket(static_cast<std::uint32_t>(event.address), event.size);
  } else {
    histogram.note_max(event.size);
  }
  return nullptr;
}

const char* State::end_sync(const Event& event, ArenaState& arena) {
  AllocatorState& allocator = allocators_[arena.allocator_index];
  if (event.size != arena.blocks.size() - arena.held_blocks || event.address != arena.checksum) {
    allocator.has_failed_sync = all_.has_failed_sync = true;
    return "the replayed blocks differ from the game's own";
  }
  if (arena.phase == Phase::syncing) {
    begin_synced_latency(arena);
    arena.phase = Phase::known;
    --allocator.syncing_arenas;
    restart_extremes(allocator);
  }
  return nullptr;
}

void State::drop_arena(ArenaId id) {
  ArenaState& arena = arenas_.at(id);
  AllocatorState& allocator = allocators_[arena.allocator_index];
  clear_blocks(arena, false);
  for (const auto& [address, region] : arena.regions) count_region(region, arena, -1);
  allocator.latency_of_closed_arenas.resize(format::kOperations);
  for (std::size_t operation = 0; operation < format::kOperations; ++operation) {
    allocator.latency_of_closed_arenas[operation].merge(arena.latency[operation]);
  }
  allocator.arenas.erase(id);
  arenas_.erase(id);
}

/// The arena ended while the capture did not know all of it.
void State::lose_arena(ArenaId id) {
  const std::uint32_t index = arenas_.at(id).allocator_index;
  drop_arena(id);
  allocators_[index].peak_is_lower_bound = allocators_[index].counts_are_lower_bound = true;
  note_arena_gone(index);
}

void State::close_arena(ArenaId id) {
  recent_.arena = nullptr;
  ArenaState& closing = arenas_.at(id);
  const std::uint32_t index = closing.allocator_index;
  if (closing.phase == Phase::syncing) {
    --allocators_[index].syncing_arenas;
    return lose_arena(id);
  }
  closing.phase = Phase::closed;
  // A shard's regions go back to the arena that lent them, and only blocks that it leaked are worth keeping.
  if (closing.is_shard && arenas_.at(*allocators_[index].arenas.begin()).phase != Phase::closed) {
    for (const auto& [address, region] : closing.regions) count_region(region, closing, -1);
    closing.regions.clear();
    if (closing.blocks.size() == closing.held_blocks) drop_arena(id);
  }
  note_arena_gone(index);
}

void State::note_arena_gone(std::uint32_t allocator_index) {
  AllocatorState& allocator = allocators_[allocator_index];
  note_change(allocator_index);
  if (--allocator.open_arenas != 0) return;
  allocator.destroyed_ns = time_ns_;
  allocator.waits_for_sync = false;
  allocator.is_summary = allocator.arenas.empty();
  for (const ArenaId id : allocator.arenas) {
    for (const auto& [address, block] : arenas_.at(id).blocks) {
      if (!block.is_live()) continue;
      Site& site = site_to_change(block.site);
      if (site.abandoned_blocks++ == 0) sites_with_abandoned_blocks_.push_back(block.site);
      site.abandoned_bytes += block.size;
    }
  }
  all_.live_bytes -= allocator.live_bytes;
  all_.low_bytes = std::min(all_.low_bytes, all_.live_bytes);

  // The dead may keep as many blocks as the living have had, so that all that exists at exit can be drawn.
  destroyed_blocks_budget_ = std::max(destroyed_blocks_budget_, stored_blocks_ - destroyed_blocks_);
  destroyed_blocks_ += stored_blocks_of(allocator);
  destroyed_.push_back(allocator_index);
  summarise_old_allocators();
}

std::uint64_t State::stored_blocks_of(const AllocatorState& allocator) const {
  std::uint64_t blocks = 0;
  for (const ArenaId id : allocator.arenas) blocks += arenas_.at(id).blocks.size() + arenas_.at(id).regions.size();
  return blocks;
}

void State::let_go_of_abandoned_blocks() {
  for (auto newest = destroyed_.rbegin(); newest != destroyed_.rend() && !allocators_[*newest].is_bygone; ++newest) {
    allocators_[*newest].is_bygone = true;
  }
  for (const std::uint32_t index : sites_with_abandoned_blocks_) {
    Site& site = sites_[index];
    site.live_blocks -= std::exchange(site.abandoned_blocks, 0);
    site.live_bytes -= std::exchange(site.abandoned_bytes, 0);
  }
  sites_with_abandoned_blocks_.clear();
}

void State::summarise_old_allocators() {
  while (destroyed_.size() > kDestroyedKept || destroyed_blocks_ > destroyed_blocks_budget_) {
    AllocatorState& allocator = allocators_[destroyed_.front()];
    destroyed_.pop_front();
    const std::uint64_t blocks = stored_blocks_of(allocator);
    destroyed_blocks_ -= blocks;
    stored_blocks_ -= blocks;
    for (const ArenaId id : allocator.arenas) arenas_.erase(id);
    allocator.arenas.clear();
    std::vector<LatencyHistogram>().swap(allocator.latency_of_closed_arenas);
    std::vector<SlowOperation>().swap(allocator.slowest);
    allocator.is_summary = true;
  }
}

// Blocks from before the gap are forgotten at once. So whatever is counted during the sync is truly live, and no peak
// is ever made of old and new together.
void State::begin_gap() {
  if (!all_.waits_for_sync) gap_position_ = position_;
  recent_.arena = nullptr;
  all_.waits_for_sync = all_.has_missed_events = all_.peak_is_lower_bound = all_.counts_are_lower_bound = true;
  has_sync_begun_ = false;
  for (auto& [id, arena] : arenas_) {
    if (!arena.is_followed()) continue;
    clear_blocks(arena, false);
    for (const auto& [address, region] : arena.regions) count_region(region, arena, -1);
    arena.regions.clear();
    arena.phase = Phase::unknown;
    AllocatorState& allocator = allocators_[arena.allocator_index];
    allocator.waits_for_sync = allocator.has_missed_events = true;
    allocator.syncing_arenas = 0;
  }
}

void State::end_gap() {
  recent_.arena = nullptr;
  std::vector<ArenaId> lost;
  for (const auto& [id, arena] : arenas_) {
    if (arena.phase == Phase::unknown) lost.push_back(id);
    AllocatorState& allocator = allocators_[arena.allocator_index];
    if (!std::exchange(allocator.waits_for_sync, false)) continue;
    restart_extremes(allocator);
    note_change(arena.allocator_index);
  }
  std::ranges::sort(lost);
  for (const ArenaId id : lost) lose_arena(id);
  all_.waits_for_sync = false;
  restart_extremes(all_);
  move_peaks_out_of_gap();
}

// Nothing can be shown of a moment at which only part of the blocks had been sent.
void State::move_peaks_out_of_gap() {
  const auto move = [this](Position& peak) {
    if (peak > gap_position_ || (peak == 0 && gap_position_ == 0)) peak = position_ + 1;
  };
  const Position old_peak = all_.peak_position;
  move(all_.peak_position);
  for (AllocatorState& allocator : allocators_) move(allocator.peak_position);
  for (Site& site : sites_) {
    if (site.noted_peak == old_peak) site.noted_peak = all_.peak_position;
  }
}

void State::take_changes(const std::function<void(const AllocatorState&)>& visit) {
  for (const std::uint32_t index : changed_) {
    visit(allocators_[index]);
    allocators_[index].is_changed = false;
    restart_extremes(allocators_[index]);
  }
  if (!changed_.empty()) visit(all_);
  restart_extremes(all_);
  changed_.clear();
}

}  // namespace heapwright::analysis
