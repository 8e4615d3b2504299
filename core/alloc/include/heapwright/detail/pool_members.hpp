#pragma once

// The longer members of Pool. Only heapwright/pool.hpp includes this.
namespace heapwright {
inline namespace HEAPWRIGHT_BUILD {

template <class T>
Pool<T>::Pool(PoolOptions<T> options, detail::ObjectBytes bytes)
    : core_({.name = options.name.empty() ? detail::type_name<T>() : options.name,
             .object_bytes = bytes.count,
             .type_bytes = sizeof(T),
             .alignment = options.alignment > alignof(T) ? options.alignment : alignof(T),
             .grow_by = options.grow_by,
             .max = options.max,
             .parent = options.parent,
             .is_locked = options.thread_safe,
             .is_simple = options.reuse == Reuse::construct && !options.factory && !options.reset &&
                          !options.on_borrow && !options.on_release,
             .may_own_memory = !std::is_trivially_destructible_v<T>}),
      objects_(std::move(options)) {
  if (!objects_.options().prewarm) {
    core_.reserve_idle(objects_.options().initial, false);
    return;
  }
  detail::Undo undo([&] { trim(); });
  prewarm(objects_.options().initial);
  undo.dismiss();
}

template <class T>
Pool<T>::~Pool() {
  settle();
  core_.observer().close();
  destroy_active();
}

template <class T>
template <class... Args>
HEAPWRIGHT_SLOW_PATH T* Pool<T>::borrow_slowly(Args&&... args) {
  detail::PoolCore::Loan loan = core_.take();
  while (loan.slot == nullptr) {
    if (!handle_limit()) return nullptr;
    loan = core_.take();
  }
  Place place = place_of(loan.slot, loan.contents);
  core_.observer().lend(place.object, loan.timing);
  detail::Undo undo([&] {
    objects_.destroy(place);
    core_.abandon(loan);
  });
  if (loan.contents == detail::SlotState::stale) reset_and_check(place);
  objects_.prepare(place, std::forward<Args>(args)...);
  if (objects_.options().on_borrow) objects_.options().on_borrow(*place.object);
  undo.dismiss();
  core_.activate(loan);
  return place.object;
}

template <class T>
bool Pool<T>::handle_limit() {
  const PoolOptions<T>& options = objects_.options();
  if (options.on_limit && options.on_limit(stats())) return true;
  core_.note_failure();
  if (options.at_limit == AtLimit::throw_exception) detail::throw_or_abort<PoolExhausted>(name());
  return false;
}

template <class T>
HEAPWRIGHT_SLOW_PATH bool Pool<T>::release_slowly(T* object, bool is_deferred) {
  if (object == nullptr) return false;
  if (std::is_trivially_destructible_v<T> && !detail::kIsTraced && !is_deferred && core_.can_release_at_once() &&
      core_.release_at_once(object)) {
    return true;
  }
  if (reclaims_.load(std::memory_order_relaxed) != 0 && core_.serial_of(object) == 0) return false;
  const bool is_accepted = core_.observer().accept_release(object, is_deferred);
  detail::PoolSlot* slot = is_accepted ? core_.claim(object, detail::PoolCore::kAnySerial) : nullptr;
  if (slot == nullptr) {
    core_.note_refusal();
    return false;
  }
  is_deferred ? core_.defer(slot) : retire(slot, false);
  detail::keep_caller_frame();
  return true;
}

// Here the pool decides before the observer, because a stale handle is no fault.
template <class T>
HEAPWRIGHT_SLOW_PATH bool Pool<T>::release_loan(Handle<T> handle, bool is_deferred) {
  detail::PoolSlot* slot = core_.claim(handle.object_, handle.serial_);
  if (slot == nullptr) return false;
  core_.observer().accept_release(handle.object_, is_deferred);
  is_deferred ? core_.defer(slot) : retire(slot, false);
  detail::keep_caller_frame();
  return true;
}

template <class T>
void Pool<T>::retire(detail::PoolSlot* slot, bool was_pending) {
  using detail::SlotState;
  const PoolOptions<T>& options = objects_.options();
  Place place = place_of(slot, SlotState::active);
  SlotState kept_as = SlotState::empty;
  const detail::Undo finish([&] {
    if (kept_as == SlotState::empty || !place.is_alive) {
      objects_.destroy(place);
      kept_as = SlotState::empty;
    }
    was_pending ? core_.put(slot, kept_as) : core_.finish_release(slot, kept_as);
  });
  if (options.on_release) options.on_release(*place.object);
  // After a reclaim a late reset would release children that are other borrowers' by then.
  if (options.reuse == Reuse::reset_on_borrow && reclaims_.load(std::memory_order_relaxed) == 0) {
    kept_as = SlotState::stale;
  } else if (objects_.are_kept()) {
    reset_and_check(place);
    kept_as = SlotState::ready;
  } else if (options.reset) {
    options.reset(*place.object);
  }
}

template <class T>
void Pool<T>::reset_and_check(Place& place) {
  objects_.reset(place);
  if constexpr (detail::kIsTraced) {
    const auto& is_clean = objects_.options().is_clean;
    if (place.is_alive && is_clean && !is_clean(*place.object)) core_.observer().report_dirty_reset(place.object, 0);
  }
}

template <class T>
void Pool<T>::reset_stale() {
  while (detail::PoolSlot* slot = core_.withdraw(detail::SlotState::stale)) {
    Place place = place_of(slot, detail::SlotState::stale);
    core_.observer().wake(place.object);
    const detail::Undo finish(
        [&] { core_.put(slot, place.is_alive ? detail::SlotState::ready : detail::SlotState::empty); });
    detail::Undo undo([&] { objects_.destroy(place); });
    objects_.reset(place);
    undo.dismiss();
  }
}

template <class T>
HEAPWRIGHT_SLOW_PATH std::size_t Pool<T>::collect() {
  std::size_t collected = 0;
  for (const std::size_t pending = core_.stats().pending; collected < pending; ++collected) {
    detail::PoolSlot* slot = core_.withdraw(detail::SlotState::pending);
    if (slot == nullptr) break;
    core_.observer().end_pending(slot->object);
    retire(slot, true);
  }
  return collected;
}

template <class T>
HEAPWRIGHT_SLOW_PATH void Pool<T>::release_all() {
  ++reclaims_;
  const detail::Undo finish([&] { --reclaims_; });
  reset_stale();
  for (auto cursor = core_.cursor(); void* object = core_.next_active(cursor);) {
    release_loan(Handle<T>(static_cast<T*>(object), cursor.serial), false);
  }
  while (collect() != 0) {
  }
}

template <class T>
std::size_t Pool<T>::prewarm(std::size_t count) {
  core_.reserve_idle(count, true);
  while (objects_.are_kept() && objects_.can_make() && core_.idle_objects_alive() < count) {
    detail::PoolSlot* slot = core_.withdraw(detail::SlotState::empty);
    if (slot == nullptr) break;
    Place place = place_of(slot, detail::SlotState::empty);
    core_.observer().wake(place.object);
    const detail::Undo finish(
        [&] { core_.put(slot, place.is_alive ? detail::SlotState::ready : detail::SlotState::empty); });
    objects_.make(place);
  }
  return core_.stats().idle;
}

template <class T>
std::size_t Pool<T>::trim(std::size_t keep) {
  std::size_t trimmed = 0;
  if (core_.stats().idle > keep) {
    // An object that goes must have had its reset, which may be what releases its children.
    reset_stale();
    core_.sort_idle(true);
    for (auto loan = core_.withdraw_surplus(keep); loan.slot != nullptr; loan = core_.withdraw_surplus(keep)) {
      Place place = place_of(loan.slot, loan.contents);
      core_.observer().wake(place.object);
      objects_.destroy(place);
      core_.put(loan.slot, detail::SlotState::vacant);
      ++trimmed;
    }
    core_.sort_idle(false);
  }
  core_.release_vacant_chunks();
  return trimmed;
}

template <class T>
void Pool<T>::settle() {
  do {
    reset_stale();
  } while (collect() != 0 || (core_.idle_objects_alive() != 0 && trim() != 0));
}

template <class T>
void Pool<T>::destroy_active() noexcept {
  ++reclaims_;
  for (auto cursor = core_.cursor(); void* object = core_.next_active(cursor);) {
    detail::PoolSlot* slot = core_.claim(object, cursor.serial);
    Place place = place_of(slot, detail::SlotState::active);
    objects_.destroy(place);
    core_.finish_release(slot, detail::SlotState::empty);
  }
  settle();
}

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright
