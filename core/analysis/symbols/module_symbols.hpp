#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/symbols/debug_info.hpp"
#include "analysis/symbols/elf_file.hpp"

namespace heapwright::analysis {

/// What a capture knows of a program or library.
struct ModuleIdentity {
  std::string path;
  /// Raw bytes, of which a capture keeps at most 32.
  std::string build_id;
  /// When the program started. A file with no build-id that changed later counts as rebuilt.
  std::uint64_t start_unix_ns = 0;
};

/// The names of one module, from the files that belong to the very build that ran.
class ModuleSymbols {
 public:
  ModuleSymbols(const ModuleIdentity& module, std::span<const std::string> folders);

  /// As DebugInfo::places_at, helped by the symbol tables. Never empty, but its texts can be.
  std::vector<CodePlace> places_at(std::uint64_t address);

  /// Why there are no names, if no file was found.
  [[nodiscard]] const std::string& problem() const noexcept { return problem_; }

 private:
  /// Keeps the file if it is of the module's build.
  void consider(const std::filesystem::path& path, const ModuleIdentity& module);
  void search_debug_files(const ModuleIdentity& module, std::span<const std::string> folders);

  std::vector<std::unique_ptr<ElfFile>> files_;
  std::unique_ptr<DebugInfo> debug_info_;
  std::string problem_;
};

}  // namespace heapwright::analysis
