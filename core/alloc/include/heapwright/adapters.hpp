#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <new>
#include <type_traits>
#include <utility>

#include "heapwright/detail/construct.hpp"
#include "heapwright/detail/failure.hpp"
#include "heapwright/heap.hpp"

namespace heapwright {
inline namespace HEAPWRIGHT_BUILD {

/// A standard allocator. It throws std::bad_alloc when the heap has no room, or aborts without exceptions.
/// A container's heap goes with its elements when it is moved or swapped, and stays when it is assigned a copy.
template <class T>
class Allocator {
 public:
  using value_type = T;
  using propagate_on_container_move_assignment = std::true_type;
  using propagate_on_container_swap = std::true_type;

  /// Implicit, so that a container can be given the heap itself.
  Allocator(Heap& heap) noexcept : heap_(&heap) {}
  template <class Other>
  Allocator(const Allocator<Other>& other) noexcept : heap_(&other.heap()) {}

  [[nodiscard]] HEAPWRIGHT_INLINE T* allocate(std::size_t count) {
    constexpr std::size_t kBytes = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    void* block = heap_->allocate(count <= SIZE_MAX / kBytes ? count * kBytes : SIZE_MAX, std::align_val_t{alignof(T)});
    if (block == nullptr) detail::throw_or_abort<std::bad_alloc>(heap_->name());
    return static_cast<T*>(block);
  }
  HEAPWRIGHT_INLINE void deallocate(T* block, std::size_t /*count*/) noexcept { heap_->deallocate(block); }

  [[nodiscard]] Heap& heap() const noexcept { return *heap_; }

  template <class Other>
  bool operator==(const Allocator<Other>& other) const noexcept {
    return heap_ == &other.heap();
  }

 private:
  Heap* heap_;
};

/// A heap for the std::pmr containers. It fails as Allocator does.
class MemoryResource final : public std::pmr::memory_resource {
 public:
  explicit MemoryResource(Heap& heap) noexcept : heap_(&heap) {}

  [[nodiscard]] Heap& heap() const noexcept { return *heap_; }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* block = heap_->allocate(bytes, std::align_val_t{alignment});
    if (block == nullptr) detail::throw_or_abort<std::bad_alloc>(heap_->name());
    return block;
  }
  void do_deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    heap_->deallocate(block);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  Heap* heap_;
};

/// Constructs a T in the heap. Null when there is no room. If the constructor throws, the block goes back.
template <class T, class... Args>
[[nodiscard]] HEAPWRIGHT_INLINE T* create(Heap& heap, Args&&... args) {
  void* block = heap.allocate(sizeof(T), std::align_val_t{alignof(T)});
  if (block == nullptr) return nullptr;
  detail::Undo undo([&] { heap.deallocate(block); });
  T* object = detail::construct<T>(block, std::forward<Args>(args)...);
  undo.dismiss();
  return object;
}

/// Destroys what create() made, also through a base class with a virtual destructor. Null is ignored.
template <class T>
HEAPWRIGHT_INLINE void destroy(Heap& heap, T* object) noexcept {
  if (object == nullptr) return;
  const volatile void* block = object;
  if constexpr (std::is_polymorphic_v<T> && !std::is_final_v<T>) {
    static_assert(detail::kFindsWholeObject || std::is_final_v<T>, "with MSVC, destroying a base class needs RTTI");
    block = dynamic_cast<const volatile void*>(object);
  }
  std::destroy_at(object);
  heap.deallocate(const_cast<void*>(block));
}

/// The deleter of UniquePtr.
struct Deleter {
  Heap* heap = nullptr;

  template <class T>
  HEAPWRIGHT_INLINE void operator()(T* object) const noexcept {
    heapwright::destroy(*heap, object);
  }
};

template <class T>
using UniquePtr = std::unique_ptr<T, Deleter>;

/// As create(), with an owner. Empty when there is no room.
template <class T, class... Args>
[[nodiscard]] HEAPWRIGHT_INLINE UniquePtr<T> create_unique(Heap& heap, Args&&... args) {
  return UniquePtr<T>(heapwright::create<T>(heap, std::forward<Args>(args)...), Deleter{&heap});
}

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright
