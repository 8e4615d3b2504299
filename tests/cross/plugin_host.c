/* plugin_host DLL: loads the plain plugin as Unity does, by name, and uses it from threads that it did not start. */
#include <heapwright/heapwright.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("failed: %s\n", #condition), exit(1)))
#define CALL(name) ((__typeof__(&name))find(#name))

enum { kThreads = 4, kRounds = 25, kBlocks = 200 };

static HMODULE plugin;
static hw_heap* heap;
static hw_pool* pool;

static void (*find(const char* name))(void) {
  const FARPROC function = GetProcAddress(plugin, name);
  REQUIRE(function != NULL);
  return (void (*)(void))function;
}

static DWORD WINAPI play(void* unused) {
  (void)unused;
  unsigned char* blocks[kBlocks];
  for (int index = 0; index < kBlocks; ++index) {
    blocks[index] = CALL(hw_heap_allocate)(heap, 32 + index);
    REQUIRE(blocks[index] != NULL);
    memset(blocks[index], index, 32 + index);
    REQUIRE(CALL(hw_pool_release)(pool, CALL(hw_pool_borrow)(pool)) == HW_OK);
  }
  for (int index = 0; index < kBlocks; ++index) {
    REQUIRE(blocks[index][0] == index && blocks[index][31 + index] == index);
    CALL(hw_heap_deallocate)(heap, blocks[index]);
  }
  return 0;
}

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  plugin = LoadLibraryA(argv[1]);
  REQUIRE(plugin != NULL);
  const hw_heap_options options = {
      .struct_size = sizeof options, .bytes = 8 << 20, .threading = HW_THREADING_PER_THREAD};
  heap = CALL(hw_heap_create_with)(&options);
  pool = CALL(hw_pool_create)("bullets", 24);

  for (int round = 0; round < kRounds; ++round) {
    HANDLE threads[kThreads];
    for (int index = 0; index < kThreads; ++index) threads[index] = CreateThread(NULL, 0, play, NULL, 0, NULL);
    REQUIRE(WaitForMultipleObjects(kThreads, threads, TRUE, INFINITE) == WAIT_OBJECT_0);
  }
  hw_heap_stats stats = {.struct_size = sizeof stats};
  REQUIRE(CALL(hw_heap_get_stats)(heap, &stats) == HW_OK);
  REQUIRE(stats.allocations == kThreads * kRounds * kBlocks && stats.live_blocks == 0);
  REQUIRE(CALL(hw_heap_verify)(heap) == HW_OK && CALL(hw_pool_verify)(pool) == HW_OK);

  CALL(hw_pool_destroy)(pool);
  CALL(hw_heap_destroy)(heap);
  REQUIRE(CALL(hw_heap_allocate)(heap, 8) == NULL && CALL(hw_last_status)() == HW_INVALID_HANDLE);
  REQUIRE(FreeLibrary(plugin));
  return 0;
}
