#include "analysis/questions/holes.hpp"

#include <bit>

#include "heapwright/detail/tlsf.hpp"

namespace heapwright::analysis {
namespace {

/// TLSF takes any block of a higher class, but only the first of the request's own, and the capture does not say
/// which is first. So the sure request is the smallest hole of the highest class.
std::uint64_t surely_served_extent(const FreeMap& free) {
  const auto class_bytes = std::max<std::uint64_t>(detail::kGranuleBytes, std::bit_floor(free.largest_free_bytes) / 32);
  const std::uint64_t class_floor = free.largest_free_bytes / class_bytes * class_bytes;
  std::uint64_t extent = free.largest_free_bytes;
  for (const Hole& hole : free.holes) {
    if (hole.extent >= class_floor) extent = std::min(extent, hole.extent);
  }
  return extent;
}

/// Credits the site of each run of neighbouring blocks with the room that their going would open.
template <class PinOf>
void open_runs(const OccupiedRegion& occupied, PinOf pin_of) {
  const auto& extents = occupied.extents;
  const auto free_from = [&](std::size_t index) { return index == 0 ? occupied.region.start : extents[index - 1].end; };
  const auto free_to = [&](std::size_t index) {
    return index == extents.size() ? occupied.region.start + occupied.region.extent : extents[index].start;
  };
  for (std::size_t first = 0, after = 0; first < extents.size(); first = after) {
    Pin* pin = pin_of(*extents[first].block);
    while (++after < extents.size() && pin_of(*extents[after].block) == pin) {
    }
    if (pin == nullptr) continue;
    std::uint64_t holes = 0;
    std::uint64_t hole_bytes = 0;
    std::uint64_t largest_hole_bytes = 0;
    for (std::size_t index = first; index <= after; ++index) {
      const std::uint64_t bytes = free_to(index) - free_from(index);
      holes += bytes != 0 ? 1 : 0;
      hole_bytes += bytes;
      largest_hole_bytes = std::max(largest_hole_bytes, bytes);
      if (index != after) pin->bytes += extents[index].block->size;
    }
    pin->blocks += after - first;
    pin->largest_free_bytes_without = std::max(pin->largest_free_bytes_without, free_to(after) - free_from(first));
    pin->joined_bytes = std::max(pin->joined_bytes, hole_bytes - largest_hole_bytes);
    pin->holes_joined += holes - std::min<std::uint64_t>(holes, 1);
  }
}

}  // namespace

std::vector<HoleClass> hole_classes(const FreeMap& free) {
  std::vector<HoleClass> classes(64);
  for (const Hole& hole : free.holes) {
    HoleClass& size_class = classes[std::bit_width(hole.extent) - 1];
    size_class = {std::bit_floor(hole.extent), size_class.holes + 1, size_class.bytes + hole.extent};
  }
  std::erase_if(classes, [](const HoleClass& size_class) { return size_class.holes == 0; });
  return classes;
}

HoleReport find_holes(const State& state, const Definitions& definitions, AllocatorId heap, const SiteOf& site_of) {
  HoleReport report{.allocator = heap};
  const auto regions = occupied_regions(state, heap);
  if (!regions) return report;
  report.free = free_map(*regions);
  report.classes = hole_classes(report.free);
  if (!definitions.allocator(heap)->is_annotated) {
    const std::uint64_t extent = surely_served_extent(report.free);
    report.largest_request_bytes =
        extent - std::min(extent, detail::kHeaderBytes + definitions.allocator(heap)->guard_bytes);
  }

  // The spans of a per-thread heap are no site's doing, and cannot be moved.
  const auto& arenas = state.allocator(heap)->arenas;
  const bool has_shards = std::ranges::any_of(arenas, [&](ArenaId id) { return state.arena(id)->is_shard; });
  std::map<StackId, Pin> pins;
  std::vector<Pin*> pins_by_site(state.sites().size());
  const auto pin_of = [&](const Block& block) -> Pin* {
    if (block.is_span() && has_shards) return nullptr;
    if (pins_by_site[block.site] == nullptr) {
      const StackId own = state.sites()[block.site].stack;
      const StackId stack = site_of ? site_of(own) : own;
      pins_by_site[block.site] = &pins.try_emplace(stack, Pin{.stack = stack}).first->second;
    }
    return pins_by_site[block.site];
  };
  for (const OccupiedRegion& region : *regions) open_runs(region, pin_of);

  const std::uint64_t largest = report.free.largest_free_bytes;
  for (auto& [stack, pin] : pins) {
    if (pin.largest_free_bytes_without <= largest && pin.holes_joined == 0) continue;
    pin.largest_free_bytes_without = std::max(pin.largest_free_bytes_without, largest);
    report.pins.push_back(pin);
  }
  std::ranges::stable_sort(report.pins, std::greater{}, [](const Pin& pin) {
    return std::tuple(pin.largest_free_bytes_without, pin.joined_bytes, pin.holes_joined);
  });
  return report;
}

}  // namespace heapwright::analysis
