#define _GNU_SOURCE
#include <dlfcn.h>
#include <malloc.h>
#include <unistd.h>

/* It finds the next malloc in its constructor, which runs before the preload's, and the next free much later. */
static void* (*next_malloc)(size_t);
__attribute__((constructor)) static void find_malloc(void) { next_malloc = dlsym(RTLD_NEXT, "malloc"); }

void* wrapped_allocate(size_t size) { return next_malloc(size); }
void wrapped_release(void* block) { ((void (*)(void*))dlsym(RTLD_NEXT, "free"))(block); }

/* The preload rewrites this symbol, and must leave the code beside it executable. */
void* valloc(size_t size) { return memalign((size_t)getpagesize(), size); }
