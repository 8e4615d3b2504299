#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "format/chunk.hpp"
#include "os/file.hpp"

struct ZSTD_DCtx_s;

namespace heapwright::format {

/// The input is no capture that this version can read. The message names it and the cause.
class UnreadableCapture : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws UnreadableCapture unless `start` begins with the header of a capture that this version can read.
void check_file_header(std::span<const std::byte> start, const std::string& source_name);

class ChunkDecompressor {
 public:
  ChunkDecompressor();

  /// Valid until the next call. Nothing if the stored bytes are damaged.
  std::optional<std::span<const std::byte>> payload_of(std::span<const std::byte> stored);

 private:
  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::vector<std::byte> raw_;
};

/// Reads the chunks of a file, which is untrusted and may still be growing.
class ChunkReader {
 public:
  /// Why next() gave no chunk.
  enum class Stop { end_of_file, partial_chunk, damaged };

  /// Throws UnreadableCapture.
  explicit ChunkReader(const std::string& path);
  ChunkReader(os::File file, const std::string& name);

  /// Moves to the next chunk and gives its kind. A later call finds what has been appended meanwhile.
  std::optional<ChunkKind> next();
  /// The current chunk's contents, valid until next(). Nothing if they are damaged, which ends the reading.
  /// A chunk that is not asked for costs neither a read nor a check.
  std::optional<std::span<const std::byte>> payload();
  /// The current chunk as it is stored, for another thread to decompress. False if it cannot be read.
  [[nodiscard]] bool read_stored(std::vector<std::byte>& into) const;

  [[nodiscard]] Stop stop() const noexcept { return stop_; }
  /// Where the current chunk starts, and where the one after it does.
  [[nodiscard]] std::uint64_t chunk_offset() const noexcept { return chunk_offset_; }
  [[nodiscard]] std::uint64_t next_offset() const noexcept { return next_offset_; }
  [[nodiscard]] std::uint64_t file_bytes() const noexcept { return file_bytes_; }
  /// Makes next() continue at an offset that one of the above gave.
  void seek(std::uint64_t offset) noexcept;

 private:
  os::File file_;
  ChunkDecompressor decompressor_;
  std::vector<std::byte> stored_;
  std::uint64_t file_bytes_ = 0;
  std::uint64_t chunk_offset_ = sizeof(FileHeader);
  std::uint64_t next_offset_ = sizeof(FileHeader);
  Stop stop_ = Stop::end_of_file;
};

}  // namespace heapwright::format
