#pragma once

#include "tracer/runtime/state.hpp"

namespace heapwright::tracer {

/// Gives the process its role and, unless it is a bystander, its session. Safe inside the first malloc.
void ensure_started(bool is_preloaded) noexcept;

void start_for_own_allocators() noexcept;

/// Before the game's own use of the tracer: afterwards there is a session, even in a bystander.
inline void ensure_session() noexcept {
  const Role role = runtime.role.load(std::memory_order_acquire);
  if (role != Role::launched && role != Role::standalone && role != Role::forked) [[unlikely]] {
    start_for_own_allocators();
  }
}

/// Zeroed memory for a session that no other process sees; null if there is none.
Session* map_private_session() noexcept;

/// Describes the process in the catalog.
void define_process() noexcept;

}  // namespace heapwright::tracer
