#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

namespace heapwright::detail {

/// Zeroed pages, or null. An unused page lies on either side, so a write just outside them damages nothing.
/// Heaps and pools keep their books in such pages and never call malloc, so `new` can be routed to them.
void* map_memory(std::size_t bytes, std::size_t alignment = 1) noexcept;
void unmap_memory(void* base, std::size_t bytes, std::size_t alignment = 1) noexcept;

/// Makes the system back every page now. The contents become unspecified.
void prefault(void* base, std::size_t bytes) noexcept;

/// A vector that holds its first few items in itself, and the rest in mapped pages.
template <class Item>
class PageVector {
  static_assert(std::is_trivially_copyable_v<Item>);

 public:
  PageVector() = default;
  PageVector(const PageVector&) = delete;
  PageVector& operator=(const PageVector&) = delete;
  ~PageVector() { unmap(); }

  [[nodiscard]] Item* begin() const noexcept { return items_; }
  [[nodiscard]] Item* end() const noexcept { return items_ + size_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  Item& operator[](std::size_t index) const noexcept { return items_[index]; }
  [[nodiscard]] Item& back() const noexcept { return items_[size_ - 1]; }

  /// False if there is no memory for it.
  [[nodiscard]] bool push_back(const Item& item) noexcept {
    if (size_ == capacity_ && !grow()) return false;
    items_[size_++] = item;
    return true;
  }

  void pop_back() noexcept { --size_; }

  /// Keeps the order of the others.
  void erase(Item* item) noexcept {
    std::memmove(item, item + 1, static_cast<std::size_t>(end() - item - 1) * sizeof(Item));
    --size_;
  }

 private:
  static constexpr std::size_t kInlineItems = 4;

  bool grow() noexcept {
    const std::size_t capacity = capacity_ * 16;
    auto* items = static_cast<Item*>(map_memory(capacity * sizeof(Item)));
    if (items == nullptr) return false;
    std::memcpy(items, items_, size_ * sizeof(Item));
    unmap();
    items_ = items;
    capacity_ = capacity;
    return true;
  }

  void unmap() noexcept {
    if (items_ != inline_items_) unmap_memory(items_, capacity_ * sizeof(Item));
  }

  Item inline_items_[kInlineItems]{};
  Item* items_ = inline_items_;
  std::size_t size_ = 0;
  std::size_t capacity_ = kInlineItems;
};

}  // namespace heapwright::detail
