#include <malloc.h>

#include <cstdio>
#include <exception>
#include <string>

#include "tests/bench/alloc/race.hpp"

int main(int argc, char** argv) try {
  using namespace heapwright::bench;
  const std::string part = argc > 1 ? argv[1] : "all";
  if (part == "count" && argc == 3) {
    run_counted_operations(std::stoul(argv[2]));
    return 0;
  }
  if (part != "all" && part != "heaps" && part != "pools" && part != "worst-case") {
    std::fprintf(stderr, "usage: %s [heaps|pools|worst-case]\n", argv[0]);
    return 2;
  }
  // Like our heap, glibc keeps its memory between rounds. Otherwise its time would be mostly page faults.
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  if (part == "all" || part == "heaps") race_heaps();
  if (part == "all" || part == "pools") race_pools();
  if (part == "all" || part == "worst-case") print_worst_case();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
