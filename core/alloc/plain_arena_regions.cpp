#include <algorithm>

#include "heapwright/detail/plain_arena.hpp"
#include "os/memory_checker.hpp"

namespace heapwright::detail {

PlainArena::PlainArena(const ArenaSetup<PlainArena>& setup) noexcept
    : path_(setup.is_locked ? Path::locked : Path::unlocked), is_locked_(setup.is_locked) {
  if (os::checker::is_present()) {
    path_ = Path::watched;
    os::checker::open_allocator(this);
  }
  shards_[0] = this;
  if (!setup.is_shard) return;
  first_ = setup.parent;
  const Access access(*first_);
  const std::uint64_t shard = ++first_->shard_count_;
  first_->shards_[shard] = this;
  shard_bits_ = shard << Storage::kShardShift;
}

PlainArena::~PlainArena() {
  if (path_ != Path::watched) return;
  os::checker::close_allocator(this);
  for (const Region& region : regions_) os::checker::allow(reinterpret_cast<void*>(region.base), region.bytes);
}

bool PlainArena::add_region(void* base, std::size_t bytes, std::uint64_t /*growth_ns*/) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(base);
  const Region added{address, bytes, UsableRange::of(address, bytes)};
  if (base == nullptr || added.range.extent == 0) return false;
  const Access access(*this);
  const auto overlaps = [&](const Region& other) {
    return address < other.base + other.bytes && other.base < address + bytes;
  };
  if (std::ranges::any_of(regions_, overlaps) || !regions_.push_back(added)) return false;
  capacity_bytes_ += bytes;
  usable_bytes_ += added.range.extent;
  open_region(added);
  return true;
}

void PlainArena::open_region(const Region& region) noexcept {
  Storage::store(region.range.start, region.range.extent);
  Storage::store(region.range.start + region.range.extent, 0);
  tlsf_.insert(region.range.start);
  if (path_ == Path::watched) os::checker::forbid(reinterpret_cast<void*>(region.base), region.bytes);
}

bool PlainArena::remove_region(void* base) noexcept {
  const Access access(*this);
  Region* region = std::ranges::find(regions_, reinterpret_cast<std::uintptr_t>(base), &Region::base);
  if (region == regions_.end()) return false;
  if (Storage::load(region->range.start) != (region->range.extent | Storage::kFree)) return false;
  tlsf_.remove(region->range.start);
  capacity_bytes_ -= region->bytes;
  usable_bytes_ -= region->range.extent;
  if (path_ == Path::watched) os::checker::allow(base, region->bytes);
  regions_.erase(region);
  return true;
}

void PlainArena::reset() noexcept {
  const Access access(*this);
  if (path_ == Path::watched) {
    os::checker::close_allocator(this);
    os::checker::open_allocator(this);
  }
  tlsf_.clear();
  for (const Region& region : regions_) open_region(region);
  used_bytes_.store(0, std::memory_order_relaxed);
  releases_ = allocations_;
}

bool PlainArena::owns(const void* address) const noexcept {
  const Access access(*this);
  return std::ranges::any_of(regions_, [&](const Region& region) {
    return reinterpret_cast<std::uintptr_t>(address) - region.base < region.bytes;
  });
}

ArenaStats PlainArena::stats() const noexcept {
  const Access access(*this);
  return {.capacity_bytes = capacity_bytes_,
          .used_bytes = used_bytes(),
          .peak_used_bytes = peak_used_bytes_,
          .free_bytes = usable_bytes_ - used_bytes(),
          .live_blocks = static_cast<std::size_t>(allocations_ - releases_),
          .allocations = allocations_,
          .releases = releases_};
}

std::size_t PlainArena::largest_request() const noexcept {
  const Access access(*this);
  return std::max(tlsf_.largest_extent(), kHeaderBytes) - kHeaderBytes;
}

void PlainArena::walk(BlockVisitor visitor, void* context) const {
  const Hold hold(lock_, is_locked_);
  for (const Region& region : regions_) {
    const Block end = region.range.start + region.range.extent;
    for (Block block = region.range.start; block < end;) {
      auto* address = reinterpret_cast<void*>(block + kHeaderBytes);
      const std::uint64_t header = header_of(address);
      const std::size_t extent = header & Storage::kExtentMask;
      if (extent < kMinExtentBytes) break;
      const BlockState taken = (header & Storage::kSpan) != 0 ? BlockState::span : BlockState::used;
      const BlockState state = (header & Storage::kFree) != 0 ? BlockState::free : taken;
      visitor(context, {address, usable_bytes_of(header), extent, state});
      block += extent;
    }
  }
}

bool PlainArena::is_inside(Block block) const noexcept {
  return block % kGranuleBytes == kHeaderBytes && std::ranges::any_of(regions_, [&](const Region& region) {
           return block - region.range.start <= region.range.extent - kMinExtentBytes;
         });
}

// Reads nothing outside the regions, whatever has been written into them.
bool PlainArena::verify() const noexcept {
  const Access access(*this);
  std::size_t used_bytes_seen = 0;
  std::size_t live_blocks = 0;
  std::size_t free_blocks = 0;
  for (const Region& region : regions_) {
    const Block end = region.range.start + region.range.extent;
    std::uint64_t follows_free = 0;
    for (Block block = region.range.start; block != end; block += Storage::extent(block)) {
      const std::uint64_t header = Storage::load(block);
      const std::size_t extent = header & Storage::kExtentMask;
      if (extent < kMinExtentBytes || extent > end - block) return false;
      if ((header & Storage::kFollowsFree) != follows_free) return false;
      if ((header & Storage::kFree) != 0) {
        if (header != (extent | Storage::kFree) || Storage::load(block + extent - kHeaderBytes) != extent) return false;
        ++free_blocks;
        follows_free = Storage::kFollowsFree;
      } else {
        if (owner_of(header) != this) return false;
        used_bytes_seen += extent;
        if ((header & Storage::kSpan) == 0) ++live_blocks;
        follows_free = 0;
      }
    }
    if (Storage::load(end) != follows_free) return false;
  }
  const auto is_free = [&](Block block) { return is_inside(block) && (Storage::load(block) & Storage::kFree) != 0; };
  return used_bytes_seen == used_bytes() && live_blocks == allocations_ - releases_ &&
         tlsf_.has_sound_lists(free_blocks, is_free);
}

}  // namespace heapwright::detail
