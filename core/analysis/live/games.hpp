#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heapwright::analysis {

struct RunningGame {
  std::uint32_t pid;
  /// The program and its arguments; empty if the system does not tell.
  std::vector<std::string> command;
};

/// This user's traced games that accept a viewer, by pid. Removes the sockets that dead ones left. Never blocks.
std::vector<RunningGame> list_games();

}  // namespace heapwright::analysis
