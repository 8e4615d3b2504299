#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace heapwright::viewer {

/// What the file browser shows of a folder.
struct Folder {
  struct Entry {
    std::string name;
    bool is_folder = false;
    std::uint64_t bytes = 0;
  };

  /// Absolute.
  std::filesystem::path path;
  /// "..", the captures and then the folders that are not hidden, each by name.
  std::vector<Entry> entries;
  /// Why it could not be read.
  std::string error;
};

Folder read_folder(const std::filesystem::path& path);

/// A path as the user typed it: "~" is the home folder, and spaces around it do not count.
std::filesystem::path typed_path(std::string_view text, const std::filesystem::path& relative_to);

}  // namespace heapwright::viewer
