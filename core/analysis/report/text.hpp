#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analysis/report/table.hpp"
#include "analysis/symbols/source_frame.hpp"

// How numbers, names and frames are written for people, in the terminal and in the viewer.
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

/// The function, with long template arguments as <...>, or "??".
std::string function_text(const SourceFrame& frame);
/// The path as it is, unless it lies below the current folder.
std::string_view relative_to_current_folder(std::string_view file);
/// "src/mixer.cpp:88", relative if the file is below the current folder, or else "libz.so.1+0x1f2e".
std::string location_text(const SourceFrame& frame);

/// A line a frame, in columns, with `label` before the first. Frames past `max_frames` are counted in a last line.
std::string stack_text(std::string_view label, std::span<const SourceFrame> frames, std::size_t max_frames);
/// The same as rows of three cells, to line several stacks up in one table.
std::vector<TableRow> stack_rows(std::string_view label, std::span<const SourceFrame> frames, std::size_t max_frames);

}  // namespace heapwright::analysis
