set(sources
  adapters_test.cpp
  heap_model_test.cpp
  heap_regions_test.cpp
  heap_test.cpp
  heap_threads_test.cpp
  pool_model_test.cpp
  pool_reuse_test.cpp
  pool_test.cpp
  registry_test.cpp
)

heapwright_test(alloc_tests SOURCES ${sources} LIBRARIES heapwright::core LABEL sanitizable)
# Each file would spend most of its time on the same headers.
set_target_properties(alloc_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
