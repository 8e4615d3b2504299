#include "alloc/c/handles.hpp"
#include "heapwright/pool.hpp"

namespace heapwright::c {
namespace {

/// Stands for the first byte of an object whose size only the pool knows. Its constructor leaves it as it is.
struct RawObject {
  RawObject() noexcept {}  // NOLINT(modernize-use-equals-default)
};

struct OwnedPool {
  OwnedPool(OwnedHeap* parent, PoolOptions<RawObject> options, std::size_t object_bytes) noexcept
      : link(parent), pool(std::move(options), detail::ObjectBytes{object_bytes}) {}
  ParentLink link;
  Pool<RawObject> pool;
};

constinit HandleTable<OwnedPool, hw_pool, 1> owned_pools;

bool is_sound(const hw_pool_options& given) {
  return given.object_bytes != 0 && given.object_bytes <= UINT32_MAX &&
         (given.alignment & (given.alignment - 1)) == 0 && (given.max == 0 || given.initial <= given.max);
}

hw_pool* create_pool(const hw_pool_options* options) {
  const auto given = read_sized(options);
  if (!given || !is_sound(*given)) {
    fail(HW_INVALID_ARGUMENT);
    return nullptr;
  }
  const auto parent = find_parent(given->parent);
  if (!parent) return nullptr;
  const std::size_t natural_alignment = std::size_t{1} << std::countr_zero(given->object_bytes | Heap::kAlignment);
  PoolOptions<RawObject> translated{.name = given->name != nullptr && *given->name != 0 ? given->name : "pool",
                                    .initial = given->initial,
                                    .max = given->max,
                                    .alignment = given->alignment != 0 ? given->alignment : natural_alignment,
                                    .parent = *parent != nullptr ? &(*parent)->heap : nullptr,
                                    .thread_safe = !given->single_threaded};
  if (given->grow_by != 0) translated.grow_by = given->grow_by;
  hw_pool* handle = owned_pools.create(*parent, std::move(translated), given->object_bytes);
  if (handle == nullptr || owned_pools.find(handle)->pool.stats().capacity == given->initial) return handle;
  owned_pools.destroy(handle);
  fail(HW_OUT_OF_MEMORY);
  return nullptr;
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
  OwnedPool* owned = owned_pools.find(pool);
  return owned != nullptr ? or_out_of_memory(owned->pool.borrow()) : nullptr;
}

HW_API hw_status hw_pool_release(hw_pool* pool, void* object) {
  OwnedPool* owned = owned_pools.find(pool);
  if (owned == nullptr) return HW_INVALID_HANDLE;
  return status_of(owned->pool.release(static_cast<RawObject*>(object)), HW_REFUSED);
}

HW_API hw_status hw_pool_release_later(hw_pool* pool, void* object) {
  OwnedPool* owned = owned_pools.find(pool);
  if (owned == nullptr) return HW_INVALID_HANDLE;
  return status_of(owned->pool.release_later(static_cast<RawObject*>(object)), HW_REFUSED);
}

HW_API size_t hw_pool_collect(hw_pool* pool) {
  OwnedPool* owned = owned_pools.find(pool);
  return owned != nullptr ? owned->pool.collect() : 0;
}

HW_API hw_status hw_pool_release_all(hw_pool* pool) {
  OwnedPool* owned = owned_pools.find(pool);
  if (owned == nullptr) return HW_INVALID_HANDLE;
  owned->pool.release_all();
  return HW_OK;
}

HW_API size_t hw_pool_prewarm(hw_pool* pool, size_t count) {
  OwnedPool* owned = owned_pools.find(pool);
  return owned != nullptr ? owned->pool.prewarm(count) : 0;
}

HW_API size_t hw_pool_trim(hw_pool* pool, size_t keep) {
  OwnedPool* owned = owned_pools.find(pool);
  return owned != nullptr ? owned->pool.trim(keep) : 0;
}

HW_API hw_status hw_pool_get_stats(hw_pool* pool, hw_pool_stats* stats) {
  const OwnedPool* owned = owned_pools.find(pool);
  if (owned == nullptr) return HW_INVALID_HANDLE;
  const PoolStats now = owned->pool.stats();
  return write_sized(stats, {.capacity = now.capacity,
                             .active = now.active,
                             .pending = now.pending,
                             .idle = now.idle,
                             .peak_active = now.peak_active,
                             .borrowed = now.borrowed,
                             .returned = now.returned,
                             .growths = now.growths,
                             .failures = now.failures,
                             .refused_releases = now.refused_releases});
}

HW_API hw_status hw_pool_for_each(hw_pool* pool, void (*visit)(void*, void*), void* context) {
  OwnedPool* owned = owned_pools.find(pool);
  if (owned == nullptr) return HW_INVALID_HANDLE;
  if (visit == nullptr) return fail(HW_INVALID_ARGUMENT);
  owned->pool.for_each([&](RawObject& object) { visit(context, &object); });
  return HW_OK;
}

HW_API hw_status hw_pool_verify(hw_pool* pool) {
  const OwnedPool* owned = owned_pools.find(pool);
  return owned != nullptr ? status_of(owned->pool.verify(), HW_DAMAGED) : HW_INVALID_HANDLE;
}

}  // extern "C"
}  // namespace heapwright::c
