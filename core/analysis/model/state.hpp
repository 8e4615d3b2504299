#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <deque>
#include <vector>

#include "analysis/model/address_map.hpp"
#include "analysis/model/definitions.hpp"
#include "analysis/model/latency.hpp"

namespace heapwright::analysis {

/// Byte counts of blocks are requested sizes, and leave out spans, unless they say otherwise. For a pool:
/// borrowed = allocations, returned = releases, active = live_blocks, pending = held_blocks.
struct Totals {
  /// A reallocation that moves is one allocation and one release. One in place only adds its growth to the bytes.
  std::uint64_t allocations = 0;
  std::uint64_t releases = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t live_blocks = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t peak_blocks = 0;
  std::uint64_t peak_bytes = 0;
  /// Extents, with headers and guards, of live blocks and of spans that are lent to other allocators.
  std::uint64_t used_bytes = 0;
  /// Quarantined or pending. The bytes are extents.
  std::uint64_t held_blocks = 0;
  std::uint64_t held_bytes = 0;
  /// Of its regions, as they were given.
  std::uint64_t capacity_bytes = 0;
  std::uint64_t failures = 0;
  std::uint64_t pool_capacity = 0;
  std::uint64_t pool_growths = 0;

  [[nodiscard]] std::uint64_t pool_idle() const noexcept {
    return pool_capacity - std::min(pool_capacity, live_blocks + held_blocks);
  }
};

/// A heap or pool. One that was destroyed keeps the state that it had just before.
struct AllocatorState : Totals {
  AllocatorId id{};
  AllocatorId family{};
  /// As in format::Arena.
  bool is_annotated = false;
  /// Where peak_bytes was first reached, as far as the capture saw it.
  Position peak_position = 0;
  /// The most that live and held blocks have been together.
  std::uint64_t peak_blocks_with_held = 0;
  std::uint64_t created_ns = 0;
  std::optional<std::uint64_t> destroyed_ns;
  /// It was destroyed long ago or in a gap, and only its totals are left: no blocks, regions or latencies.
  bool is_summary = false;
  /// It was destroyed and the game has gone on, so the blocks that it still had count as live at no site.
  bool is_bygone = false;
  /// A gap hid the peak, or some of the counts, for good.
  bool peak_is_lower_bound = false;
  bool counts_are_lower_bound = false;
  /// The slowest operations that the capture saw, slowest first: kSlowestKept of them, of any kind but lock_wait.
  std::vector<SlowOperation> slowest;

  /// False from a gap until its sync ends. The figures are then too low, and must not be shown as its state.
  [[nodiscard]] bool is_known() const noexcept { return !waits_for_sync && syncing_arenas == 0 && !has_failed_sync; }

  static constexpr std::size_t kSlowestKept = 16;

  // The rest is the replay's own.
  absl::btree_set<ArenaId> arenas;
  std::vector<LatencyHistogram> latency_of_closed_arenas;
  std::uint32_t arenas_seen = 0;
  std::uint32_t open_arenas = 0;
  std::uint32_t syncing_arenas = 0;
  std::uint32_t slow_threshold_ns = 0;
  bool has_missed_events = false;
  bool waits_for_sync = false;
  bool has_failed_sync = false;
  bool is_changed = false;
  /// The least and most live bytes since State::take_changes.
  std::uint64_t low_bytes = 0;
  std::uint64_t high_bytes = 0;
};

/// The totals of one stack in one family of allocators. The counts are of what the capture saw, so not of gaps.
struct Site {
  AllocatorId allocator{};
  StackId stack{};
  std::uint64_t live_blocks = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
  /// Released in the frame of their allocation or the next; in frame 0, or with no frames, within 16 ms.
  std::uint64_t short_lived_blocks = 0;
  std::uint64_t short_lived_bytes = 0;
  /// The site's own most live blocks, and the sizes that it asked for.
  std::uint64_t peak_blocks = 0;
  std::uint64_t min_size = UINT64_MAX;
  std::uint64_t max_size = 0;
  /// The live ones whose allocator has been destroyed since the last frame or mark, as at exit.
  std::uint64_t abandoned_blocks = 0;
  std::uint64_t abandoned_bytes = 0;
  /// For State::bytes_at_peak: the share that it had of the peak at `noted_peak`.
  std::uint64_t noted_bytes = 0;
  Position noted_peak = 0;
};

struct Block {
  std::uint64_t size = 0;
  /// It occupies `extent` bytes from its address less `lead`.
  std::uint64_t extent = 0;
  std::uint64_t born_ns = 0;
  std::uint32_t lead = 0;
  /// Into State::sites().
  std::uint32_t site = 0;
  ThreadId thread{};
  NameId tag{};
  /// Tells this hold from earlier ones of the same address.
  std::uint32_t hold_serial = 0;
  format::Form form{};
  std::uint8_t alignment_log2 = 0;
  bool is_held = false;

  [[nodiscard]] bool is_span() const noexcept { return form == format::Form::span; }
  [[nodiscard]] bool is_live() const noexcept { return !is_held && !is_span(); }
};

struct Region {
  /// Where blocks can lie.
  std::uint64_t start = 0;
  std::uint64_t extent = 0;
  /// As it was given to the arena.
  std::uint64_t size = 0;
  /// Mapped for one large or guarded block, so no other can use its room.
  bool is_dedicated = false;
};

/// How much of an arena the replay knows.
enum class Phase : std::uint8_t { known, unknown, syncing, closed };

struct ArenaState {
  struct Hold {
    std::uint64_t address;
    std::uint32_t serial;
  };

  /// By address. Live ones, held ones and spans.
  AddressMap<Block> blocks;
  absl::btree_map<std::uint64_t, Region> regions;
  /// Into State::allocators().
  std::uint32_t allocator_index = 0;
  Phase phase = Phase::known;
  /// Its regions are spans of another arena of the same allocator.
  bool is_shard = false;
  /// Oldest first. An entry whose block has gone, or has another serial, is stale.
  std::deque<Hold> holds;
  std::uint32_t next_hold_serial = 0;
  std::uint64_t held_blocks = 0;
  std::uint64_t checksum = 0;
  std::array<std::uint64_t, format::kCounters> counters{};
  Latencies latency;
  /// The histograms of the sync that is under way have begun to replace the old ones.
  bool has_synced_latency = false;

  [[nodiscard]] bool is_followed() const noexcept { return phase == Phase::known || phase == Phase::syncing; }
};

/// What a program's allocators hold at one position. It grows with live blocks, stacks and allocators, never with
/// events. A copy is independent, and may go to another thread.
class State {
 public:
  explicit State(const Limits& limits = {}) : limits_(limits) {}

  [[nodiscard]] Position position() const noexcept { return position_; }
  [[nodiscard]] std::uint64_t time_ns() const noexcept { return time_ns_; }
  /// The frame that is under way, which is also the number of those that have ended.
  [[nodiscard]] std::uint64_t frame() const noexcept { return frame_; }
  /// False from a gap until every arena has been synced.
  [[nodiscard]] bool is_known() const noexcept { return all_.is_known(); }
  /// There was a gap before this position, so totals by site, and the overall peak, are lower bounds.
  [[nodiscard]] bool has_missed_events() const noexcept { return all_.has_missed_events; }

  /// Over all heaps and pools that exist.
  [[nodiscard]] std::uint64_t live_bytes() const noexcept { return all_.live_bytes; }
  [[nodiscard]] std::uint64_t peak_bytes() const noexcept { return all_.peak_bytes; }
  [[nodiscard]] Position peak_position() const noexcept { return all_.peak_position; }
  /// As one allocator with id 0: the figures above, and the allocations, releases and bytes that the capture saw.
  [[nodiscard]] const AllocatorState& all() const noexcept { return all_; }

  /// All that have existed, in order of appearance.
  [[nodiscard]] const std::vector<AllocatorState>& allocators() const noexcept { return allocators_; }
  [[nodiscard]] const AllocatorState* allocator(AllocatorId id) const;
  [[nodiscard]] LatencyHistogram latency(AllocatorId id, Operation operation) const;

  /// Later states only append to it. A site that has only lent spans is all zeros.
  [[nodiscard]] const std::vector<Site>& sites() const noexcept { return sites_; }
  /// The site's share of peak_bytes().
  [[nodiscard]] std::uint64_t bytes_at_peak(const Site& site) const noexcept {
    return site.noted_peak == peak_position() ? site.noted_bytes : site.live_bytes - site.abandoned_bytes;
  }
  [[nodiscard]] std::optional<std::uint32_t> find_site(AllocatorId family, StackId stack) const {
    if (has_short_cut(family, stack)) return sites_by_stack_[number(stack)].second;
    const auto found = site_indices_.find(site_key(family, stack));
    return found != site_indices_.end() ? std::optional(found->second) : std::nullopt;
  }
  /// Whether a block counts as short-lived if the next event releases it.
  [[nodiscard]] bool is_short_lived(const Block& block, std::uint64_t released_ns) const noexcept {
    // Frame 0 is often a long load, whose blocks are judged by the clock.
    if (frame_ >= 2) return block.born_ns >= previous_frame_start_ns_;
    return (frame_ == 1 && block.born_ns >= frame_start_ns_) || block.born_ns + kShortLifeNs >= released_ns;
  }

  [[nodiscard]] const ArenaState* arena(ArenaId id) const;
  [[nodiscard]] const absl::flat_hash_map<ArenaId, ArenaState>& arenas() const noexcept { return arenas_; }
  /// The allocator that an event of this arena would change; null while the arena's events are ignored.
  [[nodiscard]] const AllocatorState* allocator_of(ArenaId id) const;
  [[nodiscard]] const Block* block(ArenaId arena, std::uint64_t address) const;
  /// Live and held blocks, spans and regions.
  [[nodiscard]] std::uint64_t stored_blocks() const noexcept { return stored_blocks_; }
  /// The most memory that it takes until its tables have grown once more. Costs a visit to each arena.
  [[nodiscard]] std::uint64_t table_bytes() const noexcept;

  /// Describes a timed event that is about to be applied.
  [[nodiscard]] SlowOperation operation_of(const Event& event) const;

  // The rest is for Capture and Cursor.

  /// Null, or what is impossible about the event, which then has changed no block or total.
  [[nodiscard]] const char* apply(const Event& event, const Definitions& definitions);
  /// Applies events from the front, faster than apply() would. Stops before a frame, mark, gap or part of a sync, at
  /// `until_ns`, or at a problem, which it returns. position() tells how far it came.
  [[nodiscard]] const char* apply_run(std::span<const Event> events, const Definitions& definitions,
                                      std::uint64_t until_ns = UINT64_MAX);
  /// A hint that the first of these events is applied next, and the others follow.
  [[gnu::always_inline]] void prefetch(std::span<const Event> events) const noexcept {
    if (events.size() <= kPrefetchEvents || recent_.arena == nullptr) return;
    // An event of another arena fetches something useless, which costs less than telling.
    recent_.arena->blocks.prefetch_bucket(events[kPrefetchEvents].address);
    recent_.arena->blocks.prefetch_entry(events[kPrefetchEvents / 2].address);
    // The events themselves lie in the cache of the core that decoded them.
    __builtin_prefetch(&events[std::min(events.size() - 1, 2 * kPrefetchEvents)].address);
  }
  /// Visits the allocators that have changed since the last call.
  void take_changes(const std::function<void(const AllocatorState&)>& visit);

 private:
  friend class Keyframe;

  static constexpr std::size_t kPrefetchEvents = 32;
  static constexpr std::uint64_t kShortLifeNs = 16'000'000;

  /// The arena of the last event. A copy starts empty, since it would point into the original.
  struct RecentArena {
    RecentArena() = default;
    RecentArena(const RecentArena& /*other*/) noexcept {}
    RecentArena& operator=(const RecentArena& other) noexcept {
      if (this != &other) arena = nullptr;
      return *this;
    }
    ArenaId id{};
    ArenaState* arena = nullptr;
  };

  static std::uint64_t site_key(AllocatorId family, StackId stack) noexcept {
    return std::uint64_t{number(family)} << 32 | number(stack);
  }

  [[nodiscard]] bool has_short_cut(AllocatorId family, StackId stack) const noexcept {
    return number(stack) < sites_by_stack_.size() && sites_by_stack_[number(stack)].first == family &&
           family != AllocatorId{};
  }

  // Blocks and regions, in state.cpp.
  const char* dispatch(const Event& event, const Definitions& definitions);
  const char* apply_usual(const Event& event, ArenaState& arena, const Definitions& definitions);
  const char* apply_to_arena(const Event& event, ArenaState& arena, const Definitions& definitions);
  [[nodiscard]] const char* problem_with_block(const Event& event) const noexcept;
  const char* allocate_block(const Event& event, ArenaState& arena, const Definitions& definitions);
  const char* put_block(const Event& event, ArenaState& arena, const Definitions& definitions);
  const char* release_block(const Event& event, ArenaState& arena);
  const char* evict_block(const Event& event, ArenaState& arena);
  const char* put_region(const Event& event, ArenaState& arena);
  const char* remove_region(const Event& event, ArenaState& arena);
  void hold(std::uint64_t address, Block& block, ArenaState& arena);
  void count_in(std::uint64_t address, const Block& block, ArenaState& arena);
  void count_out(std::uint64_t address, const Block& block, ArenaState& arena);
  void count_allocation(const Block& block, ArenaState& arena, std::uint64_t blocks, std::uint64_t bytes);
  void count_release(const Block& block, ArenaState& arena);
  void count_region(const Region& region, const ArenaState& arena, std::uint64_t sign);
  void clear_blocks(ArenaState& arena, bool are_released);
  void time_operation(const Event& event, ArenaState& arena);
  void note_slow_operation(const Event& event, AllocatorState& allocator);
  [[gnu::always_inline]] void note_change(std::uint32_t allocator_index) {
    if (allocators_[allocator_index].is_changed) return;
    allocators_[allocator_index].is_changed = true;
    changed_.push_back(allocator_index);
  }
  /// A site's share of the peak is noted at its first change after that peak, so a new peak costs nothing.
  Site& site_to_change(std::uint32_t index) {
    Site& site = sites_[index];
    site.noted_bytes = bytes_at_peak(site);
    site.noted_peak = all_.peak_position;
    return site;
  }
  std::optional<std::uint32_t> site_index(AllocatorId family, StackId stack, const Definitions& definitions);
  std::optional<std::uint32_t> find_or_add_site(AllocatorId family, StackId stack, const Definitions& definitions);

  // The life of arenas, gaps and syncs, in state_arenas.cpp.
  const char* apply_global(const Event& event);
  const char* apply_without_arena(const Event& event, const Definitions& definitions);
  const char* open_arena(const Event& event, const Definitions& definitions);
  const char* apply_sync_total(const Event& event, ArenaState& arena);
  const char* end_sync(const Event& event, ArenaState& arena);
  void close_arena(ArenaId id);
  void drop_arena(ArenaId id);
  void lose_arena(ArenaId id);
  void note_arena_gone(std::uint32_t allocator_index);
  [[nodiscard]] std::uint64_t stored_blocks_of(const AllocatorState& allocator) const;
  void let_go_of_abandoned_blocks();
  void summarise_old_allocators();
  void begin_gap();
  void end_gap();
  void move_peaks_out_of_gap();

  Limits limits_;
  Position position_ = 0;
  std::uint64_t time_ns_ = 0;
  std::uint64_t frame_ = 0;
  std::uint64_t frame_start_ns_ = 0;
  std::uint64_t previous_frame_start_ns_ = 0;
  bool has_sync_begun_ = false;
  Position gap_position_ = 0;
  AllocatorState all_;
  std::uint64_t stored_blocks_ = 0;
  std::uint64_t stored_extent_bytes_ = 0;
  std::vector<AllocatorState> allocators_;
  absl::flat_hash_map<AllocatorId, std::uint32_t> allocator_indices_;
  absl::flat_hash_map<ArenaId, ArenaState> arenas_;
  RecentArena recent_;
  std::vector<Site> sites_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> site_indices_;
  /// A short cut past site_indices_: real stack ids are dense, and nearly each allocates from one family.
  std::vector<std::pair<AllocatorId, std::uint32_t>> sites_by_stack_;
  std::vector<std::uint32_t> changed_;
  std::vector<std::uint32_t> sites_with_abandoned_blocks_;
  /// Destroyed allocators that still have their details, oldest first, and the blocks that those hold.
  std::deque<std::uint32_t> destroyed_;
  std::uint64_t destroyed_blocks_ = 0;
  std::uint64_t destroyed_blocks_budget_ = 1 << 18;
};

}  // namespace heapwright::analysis
