#pragma once

#include <SDL_stdinc.h>

#include <cstddef>

#include "heapwright/heap.hpp"

namespace heapwright {
inline namespace HEAPWRIGHT_BUILD {

/// While this exists, SDL 2.0.7 or later allocates from the heap, which must be thread-safe. Create it before any other
/// call of SDL, and destroy it after SDL_Quit. If SDL holds memory at either point, which it would then release to the
/// wrong allocator, the hooks stay out or in. A full heap is an error of SDL's call.
class Sdl2Hooks {
 public:
  explicit Sdl2Hooks(Heap& heap) noexcept : is_installed_(current == nullptr && SDL_GetNumAllocations() <= 0) {
    if (!is_installed_) return;
    current = &heap;
    SDL_GetMemoryFunctions(&malloc_, &calloc_, &realloc_, &free_);
    SDL_SetMemoryFunctions(allocate, allocate_zeroed, reallocate, deallocate);
  }
  Sdl2Hooks(const Sdl2Hooks&) = delete;
  Sdl2Hooks& operator=(const Sdl2Hooks&) = delete;
  ~Sdl2Hooks() {
    if (!is_installed_) return;
    current = nullptr;
    if (SDL_GetNumAllocations() <= 0) SDL_SetMemoryFunctions(malloc_, calloc_, realloc_, free_);
  }

  /// False if SDL already held memory, or had another heap.
  [[nodiscard]] bool is_installed() const noexcept { return is_installed_; }

 private:
  // Hooks that have had to stay outlive their heap, and fail.
  static void* SDLCALL allocate(std::size_t size) { return current != nullptr ? current->allocate(size) : nullptr; }
  static void* SDLCALL allocate_zeroed(std::size_t count, std::size_t size) {
    return current != nullptr ? current->allocate_zeroed(count, size) : nullptr;
  }
  static void* SDLCALL reallocate(void* block, std::size_t size) {
    return current != nullptr ? current->reallocate(block, size) : nullptr;
  }
  static void SDLCALL deallocate(void* block) {
    if (current != nullptr) current->deallocate(block);
  }

  static inline Heap* current = nullptr;
  bool is_installed_;
  SDL_malloc_func malloc_ = nullptr;
  SDL_calloc_func calloc_ = nullptr;
  SDL_realloc_func realloc_ = nullptr;
  SDL_free_func free_ = nullptr;
};

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright
