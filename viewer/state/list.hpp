#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace heapwright::viewer {

/// A list starts with this many rows. The worker makes the rest when the user scrolls towards them, or sorts.
inline constexpr std::size_t kFirstRows = 500;

inline std::uint64_t next_list_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

/// The first rows of a list whose length grows with the capture, or all of them.
template <class Row>
struct List : std::vector<Row> {
  /// With the rows that have not been made.
  std::size_t total = 0;
  /// Only a copy has the same, so a table need not sort the same rows twice.
  std::uint64_t serial = next_list_serial();
};

}  // namespace heapwright::viewer
