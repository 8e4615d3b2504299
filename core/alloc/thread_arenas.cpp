#include "alloc/thread_arenas.hpp"

#include <algorithm>
#include <new>

#include "os/clock.hpp"
#include "os/thread_exit.hpp"

namespace heapwright::detail {
namespace {

// A thread has the same seat in every per-thread heap.
constexpr std::size_t kNoSeat = kMaxShards;
constinit Lock seats_lock;
constinit std::array<std::size_t, kMaxShards> threads_in_seat{};
// It stays valid after the thread has given it up, for the destructors that run later still.
constinit thread_local std::size_t own_seat = kNoSeat;

void leave_seat(void* threads) noexcept {
  const Hold hold(seats_lock);
  --*static_cast<std::size_t*>(threads);
}

HEAPWRIGHT_NOINLINE void claim_seat() noexcept {
  {
    const Hold hold(seats_lock);
    own_seat = static_cast<std::size_t>(std::ranges::min_element(threads_in_seat) - threads_in_seat.begin());
    ++threads_in_seat[own_seat];
  }
  os::at_thread_exit(leave_seat, &threads_in_seat[own_seat]);
}

std::size_t seat() noexcept {
  if (own_seat == kNoSeat) claim_seat();
  return own_seat;
}

}  // namespace

ThreadArenas* ThreadArenas::create(Arena& shared, std::string_view name, std::size_t span_bytes) noexcept {
  void* memory = map_memory(sizeof(ThreadArenas));
  return memory != nullptr ? new (memory) ThreadArenas(shared, name, span_bytes) : nullptr;
}

void ThreadArenas::destroy() noexcept {
  // The spans need not go back: the shared arena ends next, and a span is never a leak.
  for (std::size_t index = 0; index < kMaxShards; ++index) {
    if (at(index) != nullptr) places_[index].shard.~Shard();
  }
  unmap_memory(this, sizeof(ThreadArenas));
}

Arena* ThreadArenas::at(std::size_t index) noexcept {
  return stages_[index].load(std::memory_order_acquire) == Stage::open ? &places_[index].shard.arena : nullptr;
}

Arena& ThreadArenas::arena_for(std::size_t size, std::size_t alignment) noexcept {
  if (std::max(size, alignment) > span_bytes_ / 8) return shared_;
  const std::size_t index = seat();
  Arena* arena = at(index);
  return arena != nullptr ? *arena : open(index);
}

HEAPWRIGHT_NOINLINE Arena& ThreadArenas::open(std::size_t index) noexcept {
  Stage expected = Stage::unused;
  if (!stages_[index].compare_exchange_strong(expected, Stage::opening)) return shared_;
  auto* shard = new (&places_[index].shard) Shard({.name = name_, .parent = &shared_, .is_shard = true});
  stages_[index].store(Stage::open, std::memory_order_release);
  return shard->arena;
}

bool ThreadArenas::add_span() noexcept {
  const std::size_t index = seat();
  if (at(index) == nullptr) return false;
  const std::uint64_t start_ns = os::monotonic_ns();
  void* span = shared_.allocate_span(span_bytes_, alignof(std::max_align_t));
  if (span == nullptr) return false;
  Shard& shard = places_[index].shard;
  const RegionList::Region region{span, span_bytes_, RegionList::Origin::growth};
  if (shard.spans.add(shard.arena, region, os::monotonic_ns() - start_ns)) return true;
  shared_.deallocate(span);
  return false;
}

bool ThreadArenas::has_span(const void* span) noexcept {
  bool is_found = false;
  for_each([&](const Arena& arena) { is_found = is_found || arena.owns(span); });
  return is_found;
}

std::size_t ThreadArenas::trim() noexcept {
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < kMaxShards; ++index) {
    if (at(index) == nullptr) continue;
    Shard& shard = places_[index].shard;
    bytes += shard.spans.trim(shard.arena, [&](const RegionList::Region& span) { shared_.deallocate(span.base); });
  }
  return bytes;
}

}  // namespace heapwright::detail
