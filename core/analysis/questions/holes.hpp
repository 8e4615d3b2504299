#pragma once

#include <vector>

#include "analysis/model/layout.hpp"

namespace heapwright::analysis {

/// A site whose live blocks keep free space apart.
struct Pin {
  StackId stack{};
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;
  /// The heap's largest free block if the site's blocks were elsewhere.
  std::uint64_t largest_free_bytes_without = 0;
  /// The most free bytes that one such opening would add to the largest hole within it. Unlike the figure above it
  /// leaves out the blocks' own room, so a large block that splits nothing scores 0.
  std::uint64_t joined_bytes = 0;
  /// How many fewer holes there would be.
  std::uint64_t holes_joined = 0;
  /// The largest free block without the first PinGroup that has the site; 0 if none has.
  std::uint64_t largest_free_bytes_without_group = 0;
};

/// Sites whose blocks lie side by side or alternate, so that moving only one of them opens little.
struct PinGroup {
  std::vector<StackId> stacks;
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;
  /// The heap's largest free block if the blocks of all these sites were elsewhere.
  std::uint64_t largest_free_bytes_without = 0;
  /// The free bytes that they join into one hole. No other group of as many sites joins more.
  std::uint64_t free_bytes = 0;

  static constexpr std::size_t kMaxSites = 8;
};

/// The free blocks of at least `from_bytes` and less than twice that.
struct HoleClass {
  std::uint64_t from_bytes = 0;
  std::uint64_t holes = 0;
  std::uint64_t bytes = 0;
};

struct HoleReport {
  AllocatorId allocator{};
  FreeMap free;
  /// The largest request that is sure to succeed without growing the heap. TLSF looks at one block of a size class,
  /// so this can be up to 3% below what the largest free block holds. It is not known of an annotated heap.
  std::uint64_t largest_request_bytes = 0;
  /// Smallest first, without empty ones.
  std::vector<HoleClass> classes;
  /// Worst first: by largest_free_bytes_without, then by that of their group, then by joined_bytes. Only sites that
  /// open or join something, alone or in a group.
  std::vector<Pin> pins;
  /// Smallest first. Each joins a quarter more than any one site, and than the group before it.
  std::vector<PinGroup> groups;
};

/// Takes O(n log n) in the heap's blocks, however many sites there are.
HoleReport find_holes(const State& state, const Definitions& definitions, AllocatorId heap, const SiteOf& site_of = {});

std::vector<HoleClass> hole_classes(const FreeMap& free);

}  // namespace heapwright::analysis
