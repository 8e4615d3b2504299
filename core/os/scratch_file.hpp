#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "os/file.hpp"

namespace heapwright::os {

/// A file on disk that has no name, so that it is gone however this process ends.
struct ScratchFile {
  File file;
  /// Opens the same file, in this process.
  std::string path;
};

/// In $TMPDIR, or else in /var/tmp, which unlike /tmp is never held in memory. On failure `file` is not open.
inline ScratchFile create_scratch_file() {
  const char* folder = std::getenv("TMPDIR");
  std::string name = std::string(folder != nullptr && *folder != 0 ? folder : "/var/tmp") + "/heapwright-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(name.c_str());
  return {File(descriptor), "/proc/self/fd/" + std::to_string(descriptor)};
}

}  // namespace heapwright::os
