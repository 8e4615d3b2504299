#include "analysis/gate/suppressions.hpp"
#include "analysis/report/findings.hpp"
#include "analysis/report/text.hpp"
#include "analysis/report/wording.hpp"
#include "viewer/state/units.hpp"
#include "viewer/worker/parts.hpp"

namespace heapwright::viewer {
namespace {

bool is_in_range(const Context& context, std::uint64_t time_ns) {
  return !context.range_start || (time_ns >= context.range_start->time_ns && time_ns <= context.cursor.time_ns);
}

LeaksScene::Leak leak_row(const Context& context, const format::Leak& leak) {
  return {site_row(context, {leak.allocator, leak.stack, leak.blocks, leak.bytes}),
          std::string(analysis::name_of(leak.kind)),
          analysis::is_real_leak(leak.kind),
          leak.time_ns != 0 ? leak.time_ns : context.capture.end_ns(),
          analysis::leak_headline(leak, context.definitions),
          analysis::suppression_for(leak, context.stacks.symbols())};
}

LeaksScene reported_leaks(const Context& context, const std::vector<format::Leak>& records) {
  const std::vector<format::Leak> leaks = analysis::group_leaks(records, context.definitions, context.stacks.symbols());
  LeaksScene scene{.count = leaks.size()};
  std::map<format::LeakKind, std::uint64_t> bytes_by_kind;
  for (const format::Leak& leak : leaks) {
    bytes_by_kind[leak.kind] += leak.bytes;
    if (scene.leaks.size() < kMostRows) scene.leaks.push_back(leak_row(context, leak));
  }
  for (const auto& [kind, bytes] : bytes_by_kind) {
    scene.totals.push_back({std::string(analysis::name_of(kind)), analysis::is_real_leak(kind), bytes});
  }
  return scene;
}

/// The blocks from the range that are still there at the capture's end.
LeaksScene survivors(const Context& context) {
  const analysis::State& head = context.capture.head();
  std::vector<SiteCount> blocks;
  LeaksScene::Total total{"still live at the end"};
  for (const auto& [id, arena] : head.arenas()) {
    const AllocatorId allocator = head.allocators()[arena.allocator_index].id;
    for (const auto& [address, block] : arena.blocks) {
      if (!block.is_live() || !is_in_range(context, block.born_ns)) continue;
      blocks.push_back({allocator, head.sites()[block.site].stack, 1, block.size});
      total.bytes += block.size;
    }
  }
  LeaksScene scene{.totals = {total}};
  for (const SiteCount& site : merged_sites(context, blocks, &SiteCount::bytes)) {
    LeaksScene::Leak& row = scene.leaks.emplace_back(leak_row(
        context,
        {format::LeakKind::unclassified, site.allocator, site.stack, {}, site.blocks, site.bytes, head.time_ns()}));
    row.kind = "still live";
    row.headline = analysis::counted(site.bytes, "byte") + " in " + analysis::counted(site.blocks, "block") + " of " +
                   analysis::allocator_text(site.allocator, context.definitions) + " outlive the range";
  }
  return scene;
}

FaultRow fault_row(const Context& context, const analysis::FaultInfo& fault) {
  const analysis::Definitions& definitions = context.definitions;
  const std::string headline = analysis::fault_headline(fault, definitions);
  FaultRow row{
      .id = fault.id,
      .kind = std::string(analysis::name_of(fault.kind)),
      .headline = headline,
      .allocator = context.allocator_name(fault.allocator),
      .allocator_id = fault.owner != AllocatorId{} ? fault.owner : fault.allocator,
      .count = fault.count,
      .time_ns = fault.time_ns,
      .address = fault.address,
      .offset = fault.offset,
      .facts = {{"Address", address_of(fault.address)}, {"Found on", std::string(analysis::name_of(fault.trigger))}},
      .found = fault.found,
      .expected = fault.expected,
      .suppression = analysis::suppression_for(fault, context.stacks.symbols())};
  if (fault.intact_frame != format::kNoFrame) row.facts.emplace_back("Intact in frame", count_of(fault.intact_frame));
  if (fault.tag != format::NameId{}) row.facts.emplace_back("Tag", analysis::printable(definitions.name(fault.tag)));
  for (const auto& [title, stack] :
       {std::pair("Allocated", fault.allocated), {"Released", fault.released}, {"Detected", fault.detected}}) {
    if (stack != StackId{}) row.stacks.push_back({title, context.stacks.get(stack)});
  }
  return row;
}

}  // namespace

LeaksScene make_leaks(const Context& context, bool is_growing) {
  return context.range_start ? survivors(context)
                             : reported_leaks(context, is_growing ? context.definitions.leaks()
                                                                  : analysis::leak_records(context.capture));
}

std::vector<FaultRow> make_faults(const Context& context) {
  std::vector<FaultRow> rows;
  for (const analysis::FaultInfo& fault : analysis::group_faults(context.definitions, context.stacks.symbols())) {
    if (rows.size() < kMostRows && is_in_range(context, fault.time_ns)) rows.push_back(fault_row(context, fault));
  }
  return rows;
}

}  // namespace heapwright::viewer
