/* A C engine's stack allocator and pool. With an argument it leaves an object out and releases a block twice. */
#include <heapwright/annotations.h>

static char stack[1024];
static double voices[4];

int main(int argc, char** argv) {
  const hw_annotated_heap_options heap_options = {.struct_size = sizeof heap_options, .name = "stack"};
  const hw_annotated_pool_options pool_options = {
      .struct_size = sizeof pool_options, .name = "voices", .object_bytes = sizeof voices[0]};
  hw_annotated_heap* heap = hw_annotated_heap_create(&heap_options);
  hw_annotated_pool* pool = hw_annotated_pool_create(&pool_options);
  unsigned failed = heap == NULL || pool == NULL || argv == NULL;

  failed |= hw_annotated_heap_add_region(heap, stack, sizeof stack);
  failed |= hw_annotated_heap_note_allocation(heap, stack, 100, 0);
  failed |= hw_annotated_heap_note_resize(heap, stack, 120, 128);
  failed |= hw_annotated_heap_note_allocation(heap, stack + 128, 50, 0);
  failed |= hw_annotated_heap_note_range_reset(heap, stack + 128, sizeof stack - 128);
  failed |= hw_annotated_heap_note_release(heap, stack);
  if (argc > 1) hw_annotated_heap_note_release(heap, stack); /* the second release */
  failed |= hw_annotated_heap_note_allocation(heap, stack, 10, 0);
  failed |= hw_annotated_heap_note_reset(heap);
  failed |= hw_annotated_heap_remove_region(heap, stack);

  failed |= hw_annotated_pool_add_chunk(pool, voices, 4);
  failed |= hw_annotated_pool_note_borrow(pool, &voices[0]);
  failed |= hw_annotated_pool_note_reset(pool);
  failed |= hw_annotated_pool_note_borrow(pool, &voices[1]); /* the object */
  if (argc == 1) failed |= hw_annotated_pool_note_release(pool, &voices[1]);
  failed |= hw_annotated_pool_remove_chunk(pool, voices);
  failed |= hw_annotated_pool_set_capacity(pool, 7);

  hw_annotated_pool_destroy(pool);
  hw_annotated_heap_destroy(heap);
  return (int)failed;
}
