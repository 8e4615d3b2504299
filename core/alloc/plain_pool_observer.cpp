#include "heapwright/detail/plain_pool_observer.hpp"

#include <algorithm>

#include "os/memory_checker.hpp"

namespace heapwright::detail {

PlainPoolObserver::PlainPoolObserver(const Setup& setup) noexcept
    : is_watched_(os::checker::is_present()), object_bytes_(setup.object_bytes) {
  constexpr std::size_t kRedZoneBytes = 16;
  const std::size_t step = is_watched_ ? std::max(setup.alignment, kRedZoneBytes) : setup.alignment;
  const std::size_t lead = is_watched_ ? step : 0;
  const std::size_t body = setup.object_bytes + (is_watched_ ? kRedZoneBytes : 0);
  layout_ = {lead, lead + (body + step - 1) / step * step, is_watched_};
  if (is_watched_) os::checker::open_allocator(this);
}

PlainPoolObserver::~PlainPoolObserver() {
  if (is_watched_) os::checker::close_allocator(this);
}

bool PlainPoolObserver::add_chunk(void* base, std::size_t slots, std::uint64_t /*growth_ns*/) noexcept {
  if (is_watched_) os::checker::forbid(base, slots * layout_.stride_bytes);
  return true;
}

void PlainPoolObserver::show(void* object) noexcept {
  os::checker::allocated(this, object, object_bytes_);
  // An object that was kept alive is still initialised.
  os::checker::allow(object, object_bytes_);
}

void PlainPoolObserver::hide(void* object) noexcept { os::checker::released(this, object, object_bytes_); }

}  // namespace heapwright::detail
