#include "heapwright/detail/region_list.hpp"

#include <algorithm>

namespace heapwright::detail {

RegionList::State RegionList::state() const noexcept {
  const Hold hold(lock_);
  return state_;
}

std::optional<RegionList::Region> RegionList::at(std::size_t index) const noexcept {
  const Hold hold(lock_);
  return index < regions_.size() ? std::optional(regions_[index]) : std::nullopt;
}

bool RegionList::overlaps(std::span<const std::byte> memory) const noexcept {
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  const Hold hold(lock_);
  return std::ranges::any_of(regions_, [&](const Region& region) {
    const auto base = reinterpret_cast<std::uintptr_t>(region.base);
    return start - base < region.bytes || base - start < memory.size();
  });
}

bool RegionList::add(Arena& arena, const Region& region, std::uint64_t growth_ns,
                     std::optional<std::uint64_t> expected_version) noexcept {
  const Hold hold(lock_);
  if (expected_version.value_or(state_.version) != state_.version || !regions_.push_back(region)) return false;
  if (!arena.add_region(region.base, region.bytes, growth_ns)) {
    regions_.pop_back();
    return false;
  }
  ++state_.version;
  state_.capacity_bytes += region.bytes;
  return true;
}

std::optional<RegionList::Region> RegionList::remove(Arena& arena, void* base) noexcept {
  if (!arena.remove_region(base)) return std::nullopt;
  const Hold hold(lock_);
  Region* entry = std::ranges::find(regions_, base, &Region::base);
  const Region region = *entry;
  regions_.erase(entry);
  state_.capacity_bytes -= region.bytes;
  return region;
}

}  // namespace heapwright::detail
