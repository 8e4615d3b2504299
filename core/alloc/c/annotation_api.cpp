// Only the instrumented library has this file.
#include "alloc/c/handles.hpp"
#include "heapwright/annotations.h"
#include "heapwright/annotations.hpp"

namespace heapwright::c {
namespace {

constinit HandleTable<AnnotatedHeap, hw_annotated_heap, HandleKind::annotated_heap> annotated_heaps;
constinit HandleTable<AnnotatedPool, hw_annotated_pool, HandleKind::annotated_pool> annotated_pools;

}  // namespace

extern "C" {

HW_API hw_annotated_heap* hw_annotated_heap_create(const hw_annotated_heap_options* options) {
  const auto given = read_sized(options);
  if (status_of(given.has_value(), HW_INVALID_ARGUMENT) != HW_OK) return nullptr;
  return annotated_heaps.create(
      AnnotatedHeapOptions{name_or(given->name, "heap"), given->max_bytes, given->header_bytes, given->granule_bytes});
}

HW_API void hw_annotated_heap_destroy(hw_annotated_heap* heap) { annotated_heaps.destroy(heap); }

HW_API hw_status hw_annotated_heap_add_region(hw_annotated_heap* heap, const void* start, size_t bytes) {
  AnnotatedHeap* found = annotated_heaps.find(heap);
  return found != nullptr ? status_of(found->add_region(start, bytes), HW_INVALID_ARGUMENT) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_annotated_heap_remove_region(hw_annotated_heap* heap, const void* start) {
  AnnotatedHeap* found = annotated_heaps.find(heap);
  return found != nullptr ? status_of(found->remove_region(start), HW_INVALID_ARGUMENT) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_annotated_heap_note_allocation(hw_annotated_heap* heap, const void* block, size_t size,
                                                   size_t extent_bytes) {
  AnnotatedHeap* found = annotated_heaps.find(heap);
  if (found == nullptr) return HW_INVALID_HANDLE;
  found->note_allocation(block, size, extent_bytes);
  return HW_OK;
}

HW_API hw_status hw_annotated_heap_note_resize(hw_annotated_heap* heap, const void* block, size_t size,
                                               size_t extent_bytes) {
  AnnotatedHeap* found = annotated_heaps.find(heap);
  return found != nullptr ? status_of(found->note_resize(block, size, extent_bytes), HW_REFUSED) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_annotated_heap_note_release(hw_annotated_heap* heap, const void* block) {
  AnnotatedHeap* found = annotated_heaps.find(heap);
  return found != nullptr ? status_of(found->note_release(block), HW_REFUSED) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_annotated_heap_note_reset(hw_annotated_heap* heap) {
  AnnotatedHeap* found = annotated_heaps.find(heap);
  if (found == nullptr) return HW_INVALID_HANDLE;
  found->note_reset();
  return HW_OK;
}

HW_API hw_status hw_annotated_heap_note_range_reset(hw_annotated_heap* heap, const void* start, size_t bytes) {
  AnnotatedHeap* found = annotated_heaps.find(heap);
  if (found == nullptr) return HW_INVALID_HANDLE;
  found->note_reset(start, bytes);
  return HW_OK;
}

HW_API hw_annotated_pool* hw_annotated_pool_create(const hw_annotated_pool_options* options) {
  const auto given = read_sized(options);
  if (status_of(given.has_value(), HW_INVALID_ARGUMENT) != HW_OK) return nullptr;
  return annotated_pools.create(
      AnnotatedPoolOptions{name_or(given->name, "pool"), given->object_bytes, given->stride_bytes, given->max});
}

HW_API void hw_annotated_pool_destroy(hw_annotated_pool* pool) { annotated_pools.destroy(pool); }

HW_API hw_status hw_annotated_pool_add_chunk(hw_annotated_pool* pool, const void* first_object, size_t objects) {
  AnnotatedPool* found = annotated_pools.find(pool);
  return found != nullptr ? status_of(found->add_chunk(first_object, objects), HW_INVALID_ARGUMENT) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_annotated_pool_remove_chunk(hw_annotated_pool* pool, const void* first_object) {
  AnnotatedPool* found = annotated_pools.find(pool);
  return found != nullptr ? status_of(found->remove_chunk(first_object), HW_INVALID_ARGUMENT) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_annotated_pool_set_capacity(hw_annotated_pool* pool, size_t objects) {
  AnnotatedPool* found = annotated_pools.find(pool);
  if (found == nullptr) return HW_INVALID_HANDLE;
  found->set_capacity(objects);
  return HW_OK;
}

HW_API hw_status hw_annotated_pool_note_borrow(hw_annotated_pool* pool, const void* object) {
  AnnotatedPool* found = annotated_pools.find(pool);
  if (found == nullptr) return HW_INVALID_HANDLE;
  found->note_borrow(object);
  return HW_OK;
}

HW_API hw_status hw_annotated_pool_note_release(hw_annotated_pool* pool, const void* object) {
  AnnotatedPool* found = annotated_pools.find(pool);
  return found != nullptr ? status_of(found->note_release(object), HW_REFUSED) : HW_INVALID_HANDLE;
}

HW_API hw_status hw_annotated_pool_note_reset(hw_annotated_pool* pool) {
  AnnotatedPool* found = annotated_pools.find(pool);
  if (found == nullptr) return HW_INVALID_HANDLE;
  found->note_reset();
  return HW_OK;
}

}  // extern "C"
}  // namespace heapwright::c
