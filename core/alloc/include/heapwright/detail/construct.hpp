#pragma once

#include <new>
#include <type_traits>
#include <utility>

#include "heapwright/detail/compiler.hpp"

namespace heapwright::detail {

template <class T, class... Args>
concept Constructible =
    std::is_constructible_v<T, Args...> || (std::is_aggregate_v<T> && requires { T{std::declval<Args>()...}; });

/// Calls a constructor, or fills an aggregate.
template <class T, class... Args>
HEAPWRIGHT_INLINE T* construct(void* place, Args&&... args) {
  if constexpr (std::is_constructible_v<T, Args...>) {
    return ::new (place) T(std::forward<Args>(args)...);
  } else {
    return ::new (place) T{std::forward<Args>(args)...};
  }
}

/// Runs an action unless the scope reaches dismiss(). Unlike a try block, it compiles without exceptions.
template <class Action>
class Undo {
 public:
  HEAPWRIGHT_INLINE explicit Undo(Action action) noexcept : action_(action) {}
  Undo(const Undo&) = delete;
  Undo& operator=(const Undo&) = delete;
  HEAPWRIGHT_INLINE ~Undo() {
    if (is_needed_) action_();
  }

  HEAPWRIGHT_INLINE void dismiss() noexcept { is_needed_ = false; }

 private:
  Action action_;
  bool is_needed_ = true;
};

}  // namespace heapwright::detail
