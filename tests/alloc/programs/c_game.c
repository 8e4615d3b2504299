#include <heapwright/heapwright.h>

int main(void) {
  hw_heap* heap = hw_heap_create("audio", 1 << 20);
  hw_pool* pool = hw_pool_create("voices", 48);
  hw_tag_push("mixer");
  void* samples = hw_heap_allocate(heap, 480);
  const hw_status status = hw_pool_release(pool, hw_pool_borrow(pool));
  hw_tag_pop();
  hw_frame();
  hw_mark("done");
  hw_heap_deallocate(heap, samples);
  hw_pool_destroy(pool);
  hw_heap_destroy(heap);
  return samples != NULL && status == HW_OK && hw_last_status() == HW_OK ? 0 : 1;
}
