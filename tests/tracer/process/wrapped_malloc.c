#include <dlfcn.h>
#include <stdlib.h>

void* wrapped_allocate(size_t size);
void wrapped_release(void* block);

int main(void) {
  wrapped_release(wrapped_allocate(9));
  /* What a deeply bound plugin that links jemalloc too would call. */
  ((void (*)(void*))dlsym(dlopen("libjemalloc.so.2", RTLD_NOW | RTLD_NOLOAD), "free"))(malloc(9));
  return 0;
}
