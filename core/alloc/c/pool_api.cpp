#include "alloc/c/owned_pool.hpp"

namespace heapwright::c {
namespace {

constinit HandleTable<OwnedPool, hw_pool, HandleKind::pool> owned_pools;

bool is_sound(const hw_pool_options& given) {
  return given.object_bytes != 0 && given.object_bytes <= UINT32_MAX &&
         (given.alignment & (given.alignment - 1)) == 0 && (given.max == 0 || given.initial <= given.max) &&
         given.reuse <= HW_REUSE_RESET_ON_BORROW;
}

hw_pool* create_pool(const hw_pool_options* options) {
  const auto given = read_sized(options);
  if (!given || !is_sound(*given)) {
    fail(HW_INVALID_ARGUMENT);
    return nullptr;
  }
  const auto parent = find_parent(given->parent);
  if (!parent) return nullptr;
  hw_pool* handle = owned_pools.create(*parent, *given);
  if (handle == nullptr || PoolInUse(owned_pools.find(handle))->stats().capacity == given->initial) return handle;
  owned_pools.destroy(handle);
  fail(HW_OUT_OF_MEMORY);
  return nullptr;
}

Handle<RawObject> handle_in(const hw_loan& loan) noexcept {
  static_assert(std::is_trivially_copyable_v<Handle<RawObject>> && sizeof(Handle<RawObject>) <= sizeof loan);
  Handle<RawObject> handle;
  std::memcpy(static_cast<void*>(&handle), &loan, sizeof handle);
  return handle;
}

}  // namespace

extern "C" {

HW_API hw_pool* hw_pool_create(const char* name, size_t object_bytes) {
  const hw_pool_options options{.struct_size = sizeof(hw_pool_options), .name = name, .object_bytes = object_bytes};
  return create_pool(&options);
}

HW_API hw_pool* hw_pool_create_with(const hw_pool_options* options) { return create_pool(options); }

HW_API void hw_pool_destroy(hw_pool* pool) { owned_pools.destroy(pool); }

HW_API void* hw_pool_borrow(hw_pool* pool) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? or_out_of_memory(owned->borrow()) : nullptr;
}

HW_API hw_status hw_pool_release(hw_pool* pool, void* object) {
  const PoolInUse owned(owned_pools.find(pool));
  if (!owned) return HW_INVALID_HANDLE;
  return status_of(owned->release(static_cast<RawObject*>(object)), HW_REFUSED);
}

HW_API hw_status hw_pool_release_later(hw_pool* pool, void* object) {
  const PoolInUse owned(owned_pools.find(pool));
  if (!owned) return HW_INVALID_HANDLE;
  return status_of(owned->release_later(static_cast<RawObject*>(object)), HW_REFUSED);
}

HW_API size_t hw_pool_collect(hw_pool* pool) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? owned->collect() : 0;
}

HW_API hw_status hw_pool_release_all(hw_pool* pool) {
  const PoolInUse owned(owned_pools.find(pool));
  if (!owned) return HW_INVALID_HANDLE;
  owned->release_all();
  return HW_OK;
}

HW_API size_t hw_pool_prewarm(hw_pool* pool, size_t count) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? owned->prewarm(count) : 0;
}

HW_API size_t hw_pool_trim(hw_pool* pool, size_t keep) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? owned->trim(keep) : 0;
}

HW_API bool hw_pool_owns(hw_pool* pool, const void* object) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned && owned->owns(static_cast<const RawObject*>(object));
}

HW_API hw_loan hw_pool_loan_of(hw_pool* pool, const void* object) {
  const PoolInUse owned(owned_pools.find(pool));
  const Handle<RawObject> handle =
      owned ? owned->handle_of(static_cast<const RawObject*>(object)) : Handle<RawObject>();
  hw_loan loan{};
  if (handle != Handle<RawObject>()) std::memcpy(&loan, &handle, sizeof handle);
  return loan;
}

HW_API void* hw_pool_get(hw_pool* pool, hw_loan loan) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? owned->get(handle_in(loan)) : nullptr;
}

HW_API hw_status hw_pool_release_loan(hw_pool* pool, hw_loan loan) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? status_of(owned->release(handle_in(loan)), HW_REFUSED) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_pool_release_loan_later(hw_pool* pool, hw_loan loan) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? status_of(owned->release_later(handle_in(loan)), HW_REFUSED) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_pool_get_stats(hw_pool* pool, hw_pool_stats* stats) {
  const PoolInUse owned(owned_pools.find(pool));
  if (!owned) return HW_INVALID_HANDLE;
  const PoolStats now = owned->stats();
  return write_sized(stats, {.capacity = now.capacity,
                             .active = now.active,
                             .pending = now.pending,
                             .idle = now.idle,
                             .peak_active = now.peak_active,
                             .borrowed = now.borrowed,
                             .returned = now.returned,
                             .growths = now.growths,
                             .failures = now.failures,
                             .refused_releases = now.refused_releases,
                             .created = now.created,
                             .destroyed = now.destroyed});
}

HW_API hw_status hw_pool_for_each(hw_pool* pool, void (*visit)(void*, void*), void* context) {
  const PoolInUse owned(owned_pools.find(pool));
  if (!owned) return HW_INVALID_HANDLE;
  if (visit == nullptr) return fail(HW_INVALID_ARGUMENT);
  owned->for_each([&](RawObject& object) { visit(context, &object); });
  return HW_OK;
}

HW_API hw_status hw_pool_verify(hw_pool* pool) {
  const PoolInUse owned(owned_pools.find(pool));
  return owned ? status_of(owned->verify(), HW_DAMAGED) : HW_INVALID_HANDLE;
}

}  // extern "C"
}  // namespace heapwright::c
