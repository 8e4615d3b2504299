#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// The small files that users write, and the reports that they ask for. Failures throw std::runtime_error.
namespace heapwright::analysis {

/// A UTF-8 file, without its byte order mark.
std::string read_text_file(const std::string& path, std::size_t max_bytes);

/// The path "-" is standard output.
void write_text_file(const std::string& path, std::string_view text);

}  // namespace heapwright::analysis
