#include "analysis/questions/diff.hpp"

#include <fmt/format.h>

namespace heapwright::analysis {
namespace {

std::string site_identity(const DiffSide& side, const SiteTotals& site, SiteMatch match) {
  const AllocatorInfo& allocator = *side.definitions.allocator(site.allocator);
  std::string identity = fmt::format("{} {}", static_cast<int>(allocator.kind), allocator.name);
  for (const SourceFrame& frame : side.frames_of(site.stack)) {
    identity.append(1, '\0').append(frame_label(frame)).append(1, '\0');
    if (match == SiteMatch::by_function) {
      identity.append(own_name(frame.file));
    } else {
      fmt::format_to(std::back_inserter(identity), "{}:{}", frame.file, frame.line != 0 ? frame.line : frame.offset);
    }
  }
  return identity;
}

}  // namespace

Difference diff_sites(const DiffSide& earlier, const DiffSide& later, SiteMatch match) {
  Difference difference;
  std::vector<SiteChange>& changes = difference.changes;
  absl::flat_hash_map<std::string, std::size_t> indices;
  const auto add = [&](const DiffSide& side, std::int64_t sign) {
    // The heaviest of the stacks that match stands for them.
    std::vector<SiteTotals> sites = top_sites(side.sites, &SiteTotals::live_blocks);
    std::ranges::stable_sort(sites, std::greater{}, &SiteTotals::live_bytes);
    for (const SiteTotals& site : sites) {
      const auto [entry, is_new] = indices.try_emplace(site_identity(side, site, match), changes.size());
      if (is_new) changes.push_back({sign < 0, site.allocator, site.stack});
      changes[entry->second].blocks += sign * site.live_blocks;
      changes[entry->second].bytes += sign * site.live_bytes;
      difference.blocks += sign * site.live_blocks;
      difference.bytes += sign * site.live_bytes;
    }
  };
  add(later, 1);
  add(earlier, -1);
  std::erase_if(changes, [](const SiteChange& change) { return change.blocks == 0 && change.bytes == 0; });
  std::ranges::stable_sort(changes, std::greater{},
                           [](const SiteChange& change) { return std::pair(change.bytes, change.blocks); });
  return difference;
}

}  // namespace heapwright::analysis
