#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// How numbers and names are written for people, in the terminal and in the viewer.
namespace heapwright::analysis {

/// "1,204"
std::string count_text(std::uint64_t count);
/// "1 block", "1,204 blocks"
std::string counted(std::uint64_t count, std::string_view noun);
/// Three digits: "480 B", "1.50 KiB", "14.2 MiB".
std::string bytes_text(std::uint64_t bytes);
/// Three digits: "85 ns", "1.20 us", "16.7 ms", "12.5 s".
std::string duration_text(std::uint64_t ns);

/// Valid UTF-8 on one line: control characters and stray bytes become \xNN.
std::string printable(std::string_view text);
/// printable(), in double quotes.
std::string in_quotes(std::string_view text);

}  // namespace heapwright::analysis
