#pragma once

#include "cli/command.hpp"

// Hidden commands that describe the others, so that the man page and the completion cannot fall behind them.
namespace heapwright::cli {

std::vector<Command> all_commands();

Command print_manual_command();
Command print_words_command();

}  // namespace heapwright::cli
