#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "heapwright/detail/compiler.hpp"
#include "heapwright/detail/system_memory.hpp"

namespace heapwright::detail {

/// Names the few chunks of a pool that an address could lie in, however many there are. Each granule of the address
/// space that a chunk touches has an entry in a hash table, which is at most a quarter full. The entries have no
/// keys: the pool tests each candidate by arithmetic anyway.
class ChunkIndex {
 public:
  ChunkIndex() = default;
  ChunkIndex(const ChunkIndex&) = delete;
  ChunkIndex& operator=(const ChunkIndex&) = delete;
  ~ChunkIndex() { clear(); }

  [[nodiscard]] bool empty() const noexcept { return entries_ == nullptr; }

  void clear() noexcept {
    if (entries_ != nullptr) unmap_memory(entries_, (mask_ + 1) * sizeof *entries_);
    entries_ = nullptr;
  }

  /// Makes room for so many chunks of so many bytes in all. It stays empty if there is no memory.
  void reset(std::size_t chunks, std::size_t bytes, std::size_t stride_bytes) noexcept {
    clear();
    granule_bits_ = static_cast<unsigned>(std::bit_width(stride_bytes)) + kLog2SlotsInGranule;
    mask_ = std::bit_ceil(4 * ((bytes >> granule_bits_) + 2 * chunks)) - 1;
    hash_shift_ = static_cast<unsigned>(std::countl_zero(std::uint64_t{mask_}));
    entries_ = static_cast<std::uint32_t*>(map_memory((mask_ + 1) * sizeof *entries_));
  }

  void add(std::size_t chunk, std::uintptr_t start, std::size_t bytes) noexcept {
    for (std::uintptr_t granule = start >> granule_bits_; granule <= (start + bytes - 1) >> granule_bits_; ++granule) {
      std::size_t place = place_of(granule);
      while (entries_[place] != 0) place = (place + 1) & mask_;
      entries_[place] = static_cast<std::uint32_t>(chunk + 1);
    }
  }

  /// Calls `holds(chunk)` for the candidates until it says true. False if it never does.
  template <class Holds>
  HEAPWRIGHT_INLINE bool find(std::uintptr_t address, Holds holds) const noexcept {
    for (std::size_t place = place_of(address >> granule_bits_); entries_[place] != 0; place = (place + 1) & mask_) {
      if (holds(std::size_t{entries_[place]} - 1)) return true;
    }
    return false;
  }

 private:
  static constexpr unsigned kLog2SlotsInGranule = 7;

  // Multiplying by the golden ratio spreads a chunk's consecutive granules evenly.
  [[nodiscard]] std::size_t place_of(std::uint64_t granule) const noexcept {
    return static_cast<std::size_t>(granule * 0x9E3779B97F4A7C15 >> hash_shift_);
  }

  std::uint32_t* entries_ = nullptr;
  std::size_t mask_ = 0;
  unsigned granule_bits_ = 0;
  unsigned hash_shift_ = 0;
};

}  // namespace heapwright::detail
