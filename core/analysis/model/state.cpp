// The replay of blocks and regions, where nearly all the time goes.
#include "analysis/model/state.hpp"

namespace heapwright::analysis {
namespace {

// With these bounds no sum can overflow, not even as a signed number.
constexpr std::uint64_t kMaxAddress = std::uint64_t{1} << 60;
constexpr std::uint64_t kMaxBlockBytes = std::uint64_t{1} << 48;
constexpr std::uint64_t kMaxTotalBytes = std::uint64_t{1} << 61;

constexpr std::size_t kPrefetchHolds = 8;
constexpr const char* kTooManySites = "it exceeds the limit on call sites";

bool has_valid_extent(const Event& event) noexcept {
  return event.address < kMaxAddress && event.extent <= kMaxBlockBytes && event.size <= kMaxBlockBytes;
}

std::uint64_t& counter_of(ArenaState& arena, Counter counter) noexcept {
  return arena.counters[static_cast<std::size_t>(counter)];
}

void raise_live_bytes(AllocatorState& allocator, std::uint64_t bytes, Position position) noexcept {
  allocator.live_bytes += bytes;
  allocator.high_bytes = std::max(allocator.high_bytes, allocator.live_bytes);
  if (allocator.live_bytes > allocator.peak_bytes) {
    allocator.peak_bytes = allocator.live_bytes;
    allocator.peak_position = position;
  }
}

void note_low_bytes(AllocatorState& allocator) noexcept {
  allocator.low_bytes = std::min(allocator.low_bytes, allocator.live_bytes);
}

/// The block of a hold, or null if the hold is stale.
const Block* find_held(const ArenaState& arena, const ArenaState::Hold& hold) {
  const Block* block = arena.blocks.find(hold.address);
  return block != nullptr && block->is_held && block->hold_serial == hold.serial ? block : nullptr;
}

[[gnu::noinline]] void drop_stale_holds(ArenaState& arena) {
  std::erase_if(arena.holds, [&](const ArenaState::Hold& hold) { return find_held(arena, hold) == nullptr; });
}

/// Field by field, because a whole block would be put together on the stack and then stall its copy.
[[gnu::always_inline]] inline void describe_block(Block& block, const Event& event, std::uint32_t site,
                                                  std::uint64_t born_ns) noexcept {
  block.size = event.size;
  block.extent = event.extent;
  block.born_ns = born_ns;
  block.lead = event.lead;
  block.site = site;
  block.thread = event.thread;
  block.tag = event.tag;
  block.hold_serial = 0;
  block.form = event.form;
  block.alignment_log2 = event.alignment_log2;
  block.is_held = event.kind == EventKind::sync_held;
}

}  // namespace

[[gnu::noinline]] std::optional<std::uint32_t> State::find_or_add_site(AllocatorId family, StackId stack,
                                                                       const Definitions& definitions) {
  if (const auto found = find_site(family, stack)) return found;
  if (site_indices_.size() >= limits_.sites) return std::nullopt;
  const StackId canonical = definitions.canonical(stack);
  const auto [entry, is_new] = site_indices_.try_emplace(site_key(family, canonical), sites_.size());
  const std::uint32_t index = entry->second;
  if (is_new) sites_.push_back({.allocator = family, .stack = canonical});
  site_indices_[site_key(family, stack)] = index;
  if (number(stack) < 4 * site_indices_.size() + 1024) {
    if (number(stack) >= sites_by_stack_.size()) sites_by_stack_.resize(number(stack) + 1);
    sites_by_stack_[number(stack)] = {family, index};
  }
  return index;
}

[[gnu::always_inline]] inline std::optional<std::uint32_t> State::site_index(AllocatorId family, StackId stack,
                                                                             const Definitions& definitions) {
  if (has_short_cut(family, stack)) [[likely]]
    return sites_by_stack_[number(stack)].second;
  return find_or_add_site(family, stack, definitions);
}

[[gnu::always_inline]] inline void State::count_in(std::uint64_t address, const Block& block, ArenaState& arena) {
  AllocatorState& allocator = allocators_[arena.allocator_index];
  ++stored_blocks_;
  stored_extent_bytes_ += block.extent;
  if (block.is_held) {
    ++arena.held_blocks;
    ++allocator.held_blocks;
    allocator.held_bytes += block.extent;
    return;
  }
  arena.checksum += format::block_checksum(address, block.size);
  allocator.used_bytes += block.extent;
  if (block.is_span()) return;

  Site& site = site_to_change(block.site);
  site.live_bytes += block.size;
  site.peak_blocks = std::max(site.peak_blocks, ++site.live_blocks);
  site.min_size = std::min(site.min_size, block.size);
  site.max_size = std::max(site.max_size, block.size);
  allocator.peak_blocks = std::max(allocator.peak_blocks, ++allocator.live_blocks);
  allocator.peak_blocks_with_held =
      std::max(allocator.peak_blocks_with_held, allocator.live_blocks + allocator.held_blocks);
  raise_live_bytes(allocator, block.size, position_ + 1);
  raise_live_bytes(all_, block.size, position_ + 1);
}

[[gnu::always_inline]] inline void State::count_out(std::uint64_t address, const Block& block, ArenaState& arena) {
  AllocatorState& allocator = allocators_[arena.allocator_index];
  --stored_blocks_;
  stored_extent_bytes_ -= block.extent;
  if (block.is_held) {
    --arena.held_blocks;
    --allocator.held_blocks;
    allocator.held_bytes -= block.extent;
    return;
  }
  arena.checksum -= format::block_checksum(address, block.size);
  allocator.used_bytes -= block.extent;
  if (block.is_span()) return;

  Site& site = site_to_change(block.site);
  site.live_bytes -= block.size;
  --site.live_blocks;
  --allocator.live_blocks;
  allocator.live_bytes -= block.size;
  all_.live_bytes -= block.size;
}

[[gnu::always_inline]] inline void State::count_release(const Block& block, ArenaState& arena) {
  if (!block.is_live()) return;
  AllocatorState& allocator = allocators_[arena.allocator_index];
  ++counter_of(arena, Counter::releases);
  ++allocator.releases;
  ++all_.releases;
  note_low_bytes(allocator);
  note_low_bytes(all_);
  if (is_short_lived(block, time_ns_)) {
    ++sites_[block.site].short_lived_blocks;
    sites_[block.site].short_lived_bytes += block.size;
  }
}

[[gnu::always_inline]] inline void State::count_allocation(const Block& block, ArenaState& arena, std::uint64_t blocks,
                                                           std::uint64_t bytes) {
  if (block.is_span()) return;
  const auto add_to = [&](auto& totals) {
    totals.allocations += blocks;
    totals.allocated_bytes += bytes;
  };
  add_to(allocators_[arena.allocator_index]);
  add_to(all_);
  add_to(sites_[block.site]);
  counter_of(arena, Counter::allocations) += blocks;
  counter_of(arena, Counter::allocated_bytes) += bytes;
}

[[gnu::always_inline]] inline const char* State::problem_with_block(const Event& event) const noexcept {
  if (!has_valid_extent(event) || event.lead > event.address || event.lead + event.size > event.extent)
    return "a block does not fit its extent";
  if (stored_blocks_ >= limits_.blocks) return "it exceeds the limit on live blocks";
  if (stored_extent_bytes_ + all_.allocated_bytes > kMaxTotalBytes) return "it allocates more bytes than there are";
  return nullptr;
}

/// Any event that describes a block, whether or not one is at its address.
[[gnu::noinline]] const char* State::put_block(const Event& event, ArenaState& arena, const Definitions& definitions) {
  if (const char* problem = problem_with_block(event)) return problem;
  AllocatorState& allocator = allocators_[arena.allocator_index];
  const auto site = site_index(allocator.family, event.stack, definitions);
  if (!site) return kTooManySites;

  Block* old = arena.blocks.find(event.address);
  if (arena.phase == Phase::known) {
    if (event.kind == EventKind::allocate && old != nullptr) return "a block is allocated twice";
    if (event.kind == EventKind::resize && (old == nullptr || old->is_held))
      return "a block that is not live is resized";
  }
  const bool is_synced = event.kind == EventKind::sync_block || event.kind == EventKind::sync_held;
  const std::uint64_t old_size = event.kind == EventKind::resize ? (old == nullptr ? event.size : old->size) : 0;
  if (old != nullptr) count_out(event.address, *old, arena);
  const std::uint32_t hold_serial = old != nullptr ? old->hold_serial : 0;
  const bool keeps_age = event.kind == EventKind::resize && old != nullptr;
  const std::uint64_t born_ns = keeps_age ? old->born_ns : is_synced ? std::min(event.born_ns, time_ns_) : time_ns_;
  Block& block = old != nullptr ? *old : arena.blocks.add(event.address);
  describe_block(block, event, *site, born_ns);
  block.hold_serial = hold_serial;
  count_in(event.address, block, arena);
  if (is_synced || block.is_span()) return nullptr;

  count_allocation(block, arena, event.kind == EventKind::allocate ? 1 : 0,
                   event.size - std::min(event.size, old_size));
  if (event.size < old_size) {
    note_low_bytes(allocator);
    note_low_bytes(all_);
  }
  return nullptr;
}

/// The usual case of put_block.
[[gnu::always_inline]] inline const char* State::allocate_block(const Event& event, ArenaState& arena,
                                                                const Definitions& definitions) {
  if (problem_with_block(event) != nullptr || arena.blocks.find(event.address) != nullptr) [[unlikely]]
    return put_block(event, arena, definitions);
  const auto site = site_index(allocators_[arena.allocator_index].family, event.stack, definitions);
  if (!site) return kTooManySites;
  Block& block = arena.blocks.add(event.address);
  describe_block(block, event, *site, time_ns_);
  count_in(event.address, block, arena);
  count_allocation(block, arena, 1, block.size);
  return nullptr;
}

[[gnu::always_inline]] inline void State::hold(std::uint64_t address, Block& block, ArenaState& arena) {
  // Holds whose blocks were evicted by address go stale, and must not pile up.
  if (arena.holds.size() > 2 * arena.held_blocks + 64) drop_stale_holds(arena);
  block.is_held = true;
  block.hold_serial = ++arena.next_hold_serial;
  arena.holds.push_back({address, block.hold_serial});
  count_in(address, block, arena);
}

[[gnu::always_inline]] inline const char* State::release_block(const Event& event, ArenaState& arena) {
  Block* block = arena.blocks.find(event.address);
  if (arena.phase == Phase::known && (block == nullptr || block->is_held))
    return "a block that is not live is released";
  if (block == nullptr) {
    if (event.kind == EventKind::release) return nullptr;
    if (stored_blocks_ >= limits_.blocks) return "it exceeds the limit on live blocks";
    // It has no extent until the sync describes it, but has its place in the order of eviction.
    hold(event.address, arena.blocks.add(event.address) = {}, arena);
    return nullptr;
  }
  count_out(event.address, *block, arena);
  count_release(*block, arena);
  if (event.kind == EventKind::hold) {
    hold(event.address, *block, arena);
  } else {
    arena.blocks.erase(event.address);
  }
  return nullptr;
}

[[gnu::always_inline]] inline const char* State::evict_block(const Event& event, ArenaState& arena) {
  std::uint64_t address = event.address;
  const Block* block = address != 0 ? arena.blocks.find(address) : nullptr;
  for (; event.address == 0 && block == nullptr && !arena.holds.empty(); arena.holds.pop_front()) {
    address = arena.holds.front().address;
    block = find_held(arena, arena.holds.front());
  }
  if (block == nullptr || !block->is_held) {
    return arena.phase == Phase::known ? "a block that is not held is evicted" : nullptr;
  }
  count_out(address, *block, arena);
  arena.blocks.erase(address);
  if (arena.holds.size() > kPrefetchHolds) {
    arena.blocks.prefetch_bucket(arena.holds[kPrefetchHolds].address);
    arena.blocks.prefetch_entry(arena.holds[kPrefetchHolds / 2].address);
  }
  return nullptr;
}

/// `sign` is 1 or -1. A shard's regions are spans that another arena has counted as used, so they cancel that.
void State::count_region(const Region& region, const ArenaState& arena, std::uint64_t sign) {
  AllocatorState& allocator = allocators_[arena.allocator_index];
  stored_blocks_ += sign;
  stored_extent_bytes_ += sign * (region.size + region.extent);
  if (arena.is_shard && !region.is_dedicated) {
    allocator.used_bytes -= sign * region.extent;
  } else {
    allocator.capacity_bytes += sign * region.size;
  }
}

const char* State::put_region(const Event& event, ArenaState& arena) {
  if (!has_valid_extent(event) || stored_extent_bytes_ > kMaxTotalBytes) return "a region is larger than any memory";
  if (stored_blocks_ >= limits_.blocks) return "it exceeds the limit on live blocks";
  const auto [entry, is_new] = arena.regions.try_emplace(event.address);
  if (!is_new && arena.phase == Phase::known) return "a region is added twice";
  if (!is_new) count_region(entry->second, arena, -1);
  entry->second = {event.address, event.extent, event.size, event.form == format::Form::span};
  count_region(entry->second, arena, 1);
  return nullptr;
}

const char* State::remove_region(const Event& event, ArenaState& arena) {
  const auto found = arena.regions.find(event.address);
  if (found == arena.regions.end()) return arena.phase == Phase::known ? "an unknown region is removed" : nullptr;
  count_region(found->second, arena, -1);
  arena.regions.erase(found);
  return nullptr;
}

void State::clear_blocks(ArenaState& arena, bool are_released) {
  for (const auto& [address, block] : arena.blocks) {
    count_out(address, block, arena);
    if (are_released) count_release(block, arena);
  }
  arena.blocks.clear();
  arena.holds.clear();
}

[[gnu::always_inline]] inline void State::time_operation(const Event& event, ArenaState& arena) {
  if (event.wait_ns != 0) arena.latency[static_cast<std::size_t>(Operation::lock_wait)].add(event.wait_ns);
  if (event.operation == Operation::none) return;
  arena.latency[static_cast<std::size_t>(event.operation)].add(event.latency_ns);
  AllocatorState& allocator = allocators_[arena.allocator_index];
  if (event.latency_ns > allocator.slow_threshold_ns) [[unlikely]]
    note_slow_operation(event, allocator);
}

/// The kinds up to `evict`, which nearly all events are.
[[gnu::always_inline]] inline const char* State::apply_usual(const Event& event, ArenaState& arena,
                                                             const Definitions& definitions) {
  note_change(arena.allocator_index);
  time_operation(event, arena);
  if (event.kind == EventKind::allocate) return allocate_block(event, arena, definitions);
  return event.kind == EventKind::evict ? evict_block(event, arena) : release_block(event, arena);
}

inline const char* State::apply_to_arena(const Event& event, ArenaState& arena, const Definitions& definitions) {
  if (event.kind <= EventKind::evict) return apply_usual(event, arena, definitions);
  note_change(arena.allocator_index);
  const bool is_syncing = arena.phase == Phase::syncing;
  if (event.kind <= EventKind::timing) time_operation(event, arena);
  switch (event.kind) {
    case EventKind::sync_block:
    case EventKind::sync_held:
      if (!is_syncing) return nullptr;
      [[fallthrough]];
    case EventKind::resize: return put_block(event, arena, definitions);
    case EventKind::add_region: return put_region(event, arena);
    case EventKind::sync_region: return is_syncing ? put_region(event, arena) : nullptr;
    case EventKind::remove_region: return remove_region(event, arena);
    case EventKind::reset: clear_blocks(arena, true); return nullptr;
    case EventKind::counter:
    case EventKind::sync_latency:
    case EventKind::sync_slowest: return apply_sync_total(event, arena);
    case EventKind::open: return "an arena is opened twice";
    case EventKind::close: close_arena(event.arena); return nullptr;
    case EventKind::sync_begin: arena.holds.clear(); return nullptr;
    case EventKind::sync_end: return end_sync(event, arena);
    default: return nullptr;
  }
}

[[gnu::noinline]] const char* State::dispatch(const Event& event, const Definitions& definitions) {
  if (event.kind >= EventKind::frame &&
      (event.kind <= EventKind::sync_all_begin || event.kind >= EventKind::sync_all_end))
    return apply_global(event);
  if (recent_.arena == nullptr || recent_.id != event.arena) {
    const auto found = arenas_.find(event.arena);
    if (found == arenas_.end() || !found->second.is_followed()) return apply_without_arena(event, definitions);
    recent_.id = event.arena;
    recent_.arena = &found->second;
  }
  return apply_to_arena(event, *recent_.arena, definitions);
}

const char* State::apply(const Event& event, const Definitions& definitions) {
  time_ns_ = std::max(time_ns_, event.time_ns);
  const char* problem = dispatch(event, definitions);
  if (problem == nullptr) ++position_;
  return problem;
}

[[gnu::flatten]] const char* State::apply_run(std::span<const Event> events, const Definitions& definitions,
                                              std::uint64_t until_ns) {
  for (; !events.empty(); events = events.subspan(1)) {
    const Event& event = events.front();
    if (event.kind >= EventKind::frame || event.time_ns >= until_ns) break;
    prefetch(events);
    time_ns_ = std::max(time_ns_, event.time_ns);
    const bool is_recent = recent_.arena != nullptr && recent_.id == event.arena;
    const char* problem = nullptr;
    if (is_recent && event.kind <= EventKind::evict) [[likely]] {
      problem = apply_usual(event, *recent_.arena, definitions);
    } else {
      problem = dispatch(event, definitions);
    }
    if (problem != nullptr) return problem;
    ++position_;
  }
  return nullptr;
}

}  // namespace heapwright::analysis
