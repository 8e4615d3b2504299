/* Annotations for an engine's own allocators, in C. heapwright/annotations.hpp describes each call, and
 * heapwright/heapwright.h the handles, the structs and the errors.
 *
 * Unlike the rest of the C interface this differs between the builds: unless HEAPWRIGHT_TRACED is defined, as linking
 * heapwright::tracer does, every call compiles to nothing and succeeds. */
#ifndef HEAPWRIGHT_ANNOTATIONS_H
#define HEAPWRIGHT_ANNOTATIONS_H

#include "heapwright/heapwright.h"

#if defined(HEAPWRIGHT_TRACED)
#define HW_DETAIL_ANNOTATION HW_API
#define HW_DETAIL_SHIPS_AS(body) ;
#else
#define HW_DETAIL_ANNOTATION static inline
#define HW_DETAIL_SHIPS_AS(body) \
  { body; }
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

typedef struct hw_annotated_heap hw_annotated_heap;
typedef struct hw_annotated_pool hw_annotated_pool;

typedef struct hw_annotated_heap_options {
  size_t struct_size;
  const char* name;
  size_t max_bytes;
  size_t header_bytes;
  size_t granule_bytes;
} hw_annotated_heap_options;

typedef struct hw_annotated_pool_options {
  size_t struct_size;
  const char* name;
  size_t object_bytes;
  size_t stride_bytes;
  size_t max;
} hw_annotated_pool_options;

/* clang-format off */

HW_DETAIL_ANNOTATION hw_annotated_heap* hw_annotated_heap_create(const hw_annotated_heap_options* options)
    HW_DETAIL_SHIPS_AS((void)options; return (hw_annotated_heap*)1)
HW_DETAIL_ANNOTATION void hw_annotated_heap_destroy(hw_annotated_heap* heap)
    HW_DETAIL_SHIPS_AS((void)heap)
HW_DETAIL_ANNOTATION hw_status hw_annotated_heap_add_region(hw_annotated_heap* heap, const void* start, size_t bytes)
    HW_DETAIL_SHIPS_AS((void)heap; (void)start; (void)bytes; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_heap_remove_region(hw_annotated_heap* heap, const void* start)
    HW_DETAIL_SHIPS_AS((void)heap; (void)start; return HW_OK)
/* `extent_bytes` is 0 where the options say all. */
HW_DETAIL_ANNOTATION hw_status hw_annotated_heap_note_allocation(hw_annotated_heap* heap, const void* block,
                                                                 size_t size, size_t extent_bytes)
    HW_DETAIL_SHIPS_AS((void)heap; (void)block; (void)size; (void)extent_bytes; return HW_OK)
/* These two give HW_REFUSED, with a fault, for what is no live block. */
HW_DETAIL_ANNOTATION hw_status hw_annotated_heap_note_resize(hw_annotated_heap* heap, const void* block, size_t size,
                                                             size_t extent_bytes)
    HW_DETAIL_SHIPS_AS((void)heap; (void)block; (void)size; (void)extent_bytes; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_heap_note_release(hw_annotated_heap* heap, const void* block)
    HW_DETAIL_SHIPS_AS((void)heap; (void)block; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_heap_note_reset(hw_annotated_heap* heap)
    HW_DETAIL_SHIPS_AS((void)heap; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_heap_note_range_reset(hw_annotated_heap* heap, const void* start,
                                                                  size_t bytes)
    HW_DETAIL_SHIPS_AS((void)heap; (void)start; (void)bytes; return HW_OK)

HW_DETAIL_ANNOTATION hw_annotated_pool* hw_annotated_pool_create(const hw_annotated_pool_options* options)
    HW_DETAIL_SHIPS_AS((void)options; return (hw_annotated_pool*)1)
HW_DETAIL_ANNOTATION void hw_annotated_pool_destroy(hw_annotated_pool* pool)
    HW_DETAIL_SHIPS_AS((void)pool)
HW_DETAIL_ANNOTATION hw_status hw_annotated_pool_add_chunk(hw_annotated_pool* pool, const void* first_object,
                                                           size_t objects)
    HW_DETAIL_SHIPS_AS((void)pool; (void)first_object; (void)objects; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_pool_remove_chunk(hw_annotated_pool* pool, const void* first_object)
    HW_DETAIL_SHIPS_AS((void)pool; (void)first_object; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_pool_set_capacity(hw_annotated_pool* pool, size_t objects)
    HW_DETAIL_SHIPS_AS((void)pool; (void)objects; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_pool_note_borrow(hw_annotated_pool* pool, const void* object)
    HW_DETAIL_SHIPS_AS((void)pool; (void)object; return HW_OK)
/* HW_REFUSED, with a fault, for an object that is not out. */
HW_DETAIL_ANNOTATION hw_status hw_annotated_pool_note_release(hw_annotated_pool* pool, const void* object)
    HW_DETAIL_SHIPS_AS((void)pool; (void)object; return HW_OK)
HW_DETAIL_ANNOTATION hw_status hw_annotated_pool_note_reset(hw_annotated_pool* pool)
    HW_DETAIL_SHIPS_AS((void)pool; return HW_OK)

/* clang-format on */
/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#undef HW_DETAIL_ANNOTATION
#undef HW_DETAIL_SHIPS_AS

#endif
