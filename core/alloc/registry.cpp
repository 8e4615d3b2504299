#include "heapwright/registry.hpp"

namespace heapwright {
inline namespace HEAPWRIGHT_BUILD {
namespace {

union NeverDestroyed {
  constexpr NeverDestroyed() noexcept : registry() {}
  ~NeverDestroyed() {}
  PoolRegistry registry;
};
constinit NeverDestroyed never_destroyed;

}  // namespace

PoolRegistry::~PoolRegistry() {
  // Each round may release children into pools that the round has passed.
  const auto returned = [&] {
    std::uint64_t total = 0;
    for_each_summary([&](const Summary& pool) { total += pool.stats.returned; });
    return total;
  };
  for (std::uint64_t before = UINT64_MAX; std::exchange(before, returned()) != returned();) run(Step::settle, newest_);
  for (const Step step : {Step::begin_reclaim, Step::close, Step::destroy_active, Step::settle}) run(step, newest_);
  for (Entry* entry = oldest_; entry != nullptr;) std::exchange(entry, entry->newer)->dispose();
}

PoolRegistry::Entry* PoolRegistry::find_entry(const void* type, std::string_view name) const noexcept {
  name = name.substr(0, detail::Name::kMaxBytes);
  Entry* entry = buckets_[bucket_of(type)];
  while (entry != nullptr && (entry->type != type || entry->core->name() != name)) entry = entry->next_in_bucket;
  return entry;
}

PoolRegistry::Entry* PoolRegistry::find_owner(const void* type, const void* object) const noexcept {
  Entry* candidate = nullptr;
  for (Entry* entry = buckets_[bucket_of(type)]; entry != nullptr; entry = entry->next_in_bucket) {
    if (entry->type != type) continue;
    if (candidate != nullptr && candidate->core->owns(object)) break;
    candidate = entry;
  }
  // The last pool of the type is not asked: if the object is not its own either, it refuses and reports that.
  return candidate;
}

bool PoolRegistry::publish(Entry* entry) noexcept {
  const detail::Hold hold(lock_);
  if (find_entry(entry->type, entry->core->name()) != nullptr) return false;
  std::atomic<Entry*>& bucket = buckets_[bucket_of(entry->type)];
  entry->next_in_bucket = bucket;
  bucket = entry;
  (newest_ != nullptr ? newest_.load()->newer : oldest_) = entry;
  newest_ = entry;
  return true;
}

void PoolRegistry::run(Step step, const Entry* last) {
  for (Entry* entry = oldest_; last != nullptr; entry = entry->newer) {
    entry->run(step);
    if (entry == last) return;
  }
}

PoolRegistry& pools() noexcept { return never_destroyed.registry; }

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright
