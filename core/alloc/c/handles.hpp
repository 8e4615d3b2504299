#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <new>
#include <optional>
#include <utility>

#include "heapwright/heap.hpp"
#include "heapwright/heapwright.h"

// What the C interface's heaps and pools share.
namespace heapwright::c {

/// Records the status for hw_last_status(), and returns it.
hw_status fail(hw_status status) noexcept;

inline hw_status status_of(bool is_done, hw_status otherwise) noexcept { return is_done ? HW_OK : fail(otherwise); }

template <class T>
T* or_out_of_memory(T* result) noexcept {
  if (result == nullptr) fail(HW_OUT_OF_MEMORY);
  return result;
}

/// Fields that the caller's version lacks are zero. Ones that this version lacks must be zero too.
template <class Struct>
std::optional<Struct> read_sized(const Struct* given) noexcept {
  constexpr std::size_t kLargestStruct = 4096;
  if (given == nullptr || given->struct_size < sizeof(std::size_t) || given->struct_size > kLargestStruct) return {};
  const auto* bytes = reinterpret_cast<const char*>(given);
  const std::size_t known = std::min(given->struct_size, sizeof(Struct));
  if (std::any_of(bytes + known, bytes + given->struct_size, [](char byte) { return byte != 0; })) return {};
  Struct copy{};
  std::memcpy(&copy, given, known);
  return copy;
}

/// Writes the fields that both versions have, and leaves their size in `struct_size`.
template <class Struct>
hw_status write_sized(Struct* target, Struct value) noexcept {
  if (target == nullptr || target->struct_size < sizeof(std::size_t)) return fail(HW_INVALID_ARGUMENT);
  value.struct_size = std::min(target->struct_size, sizeof(Struct));
  std::memcpy(target, &value, value.struct_size);
  return HW_OK;
}

inline std::string_view name_or(const char* name, std::string_view otherwise) noexcept {
  return name != nullptr && *name != 0 ? name : otherwise;
}

/// Part of every handle, so that one of another kind is never taken for a live one.
enum class HandleKind : std::uintptr_t { heap, pool, annotated_heap, annotated_pool, leak_scope, count };

/// Owns objects, and names each by a number that is never given out again. A handle is not an address, so checking
/// a stale one reads only this table.
template <class Object, class Opaque, HandleKind kKind>
class HandleTable {
 public:
  template <class... Args>
  Opaque* create(Args&&... args) noexcept {
    void* memory = or_out_of_memory(detail::map_memory(sizeof(Object)));
    if (memory == nullptr) return nullptr;
    for (std::uintptr_t index = 0; index < kEntries; ++index) {
      Entry& entry = entries_[index];
      if (entry.is_taken.exchange(true)) continue;
      entry.object = new (memory) Object(std::forward<Args>(args)...);
      const std::uintptr_t serial = ++generation_ * static_cast<std::uintptr_t>(HandleKind::count);
      const std::uintptr_t handle = (serial + static_cast<std::uintptr_t>(kKind)) * kEntries + index;
      entry.handle = handle;
      return reinterpret_cast<Opaque*>(handle);
    }
    detail::unmap_memory(memory, sizeof(Object));
    fail(HW_TOO_MANY);
    return nullptr;
  }

  /// Null, with the failure recorded, unless the handle is live.
  Object* find(const Opaque* opaque) noexcept {
    const auto handle = reinterpret_cast<std::uintptr_t>(opaque);
    const Entry& entry = entries_[handle % kEntries];
    if (handle != 0 && entry.handle.load(std::memory_order_acquire) == handle) return entry.object;
    fail(HW_INVALID_HANDLE);
    return nullptr;
  }

  /// Of two racing calls, one destroys.
  void destroy(const Opaque* opaque) noexcept {
    auto handle = reinterpret_cast<std::uintptr_t>(opaque);
    Entry& entry = entries_[handle % kEntries];
    if (handle == 0 || !entry.handle.compare_exchange_strong(handle, 0)) {
      fail(HW_INVALID_HANDLE);
      return;
    }
    entry.object->~Object();
    detail::unmap_memory(entry.object, sizeof(Object));
    entry.is_taken = false;
  }

 private:
  static constexpr std::uintptr_t kEntries = 4096;

  struct Entry {
    std::atomic<std::uintptr_t> handle{0};
    Object* object = nullptr;
    std::atomic<bool> is_taken{false};
  };

  std::array<Entry, kEntries> entries_{};
  std::atomic<std::uintptr_t> generation_{0};
};

struct OwnedHeap;

/// Keeps a heap from being destroyed while something is carved from it.
class ParentLink {
 public:
  explicit ParentLink(OwnedHeap* parent) noexcept;
  ParentLink(const ParentLink&) = delete;
  ParentLink& operator=(const ParentLink&) = delete;
  ~ParentLink();

 private:
  OwnedHeap* parent_;
};

struct OwnedHeap {
  OwnedHeap(OwnedHeap* parent, HeapOptions options) noexcept : link(parent), heap(std::move(options)) {}
  ParentLink link;
  Heap heap;
  std::atomic<std::size_t> children{0};
};

/// Null for no parent; nothing if the handle is stale.
std::optional<OwnedHeap*> find_parent(const hw_heap* handle) noexcept;

}  // namespace heapwright::c
