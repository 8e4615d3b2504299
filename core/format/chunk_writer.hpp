#pragma once

#include <span>

#include "format/chunk.hpp"

struct ZSTD_CCtx_s;

namespace heapwright::format {

/// Compresses and frames chunks in a mapping of its own, without malloc.
class ChunkWriter {
 public:
  using Bytes = std::span<const std::byte>;

  ChunkWriter() noexcept;
  ChunkWriter(const ChunkWriter&) = delete;
  ChunkWriter& operator=(const ChunkWriter&) = delete;
  ~ChunkWriter();

  /// The whole chunk, valid until the next call; empty if there is no memory or the parts exceed kMaxChunkBytes.
  /// Each part gets entropy tables of its own.
  Bytes write(ChunkKind kind, std::span<const Bytes> parts) noexcept;
  Bytes write(ChunkKind kind, Bytes payload) noexcept { return write(kind, std::span(&payload, 1)); }

 private:
  std::size_t mapping_bytes_;
  std::byte* mapping_;
  ZSTD_CCtx_s* compressor_ = nullptr;
};

}  // namespace heapwright::format
