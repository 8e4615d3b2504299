# `cmake --build build --target benchmark_allocators` builds these and prints their tables.
find_path(HEAPWRIGHT_BOOST_POOL boost/pool/pool.hpp)
find_path(HEAPWRIGHT_CALLGRIND valgrind/callgrind.h)
find_library(HEAPWRIGHT_MIMALLOC mimalloc)
find_library(HEAPWRIGHT_JEMALLOC jemalloc)
if(NOT (HEAPWRIGHT_BOOST_POOL AND HEAPWRIGHT_CALLGRIND AND HEAPWRIGHT_MIMALLOC AND HEAPWRIGHT_JEMALLOC))
  message(STATUS "No allocator benchmarks: they need Boost.Pool, Valgrind, mimalloc and jemalloc")
  return()
endif()

add_executable(allocator_benchmark EXCLUDE_FROM_ALL heaps.cpp main.cpp pools.cpp race.cpp worst_case.cpp)
heapwright_target(allocator_benchmark)
# The first library that defines malloc and new serves the program, so the system's come before the peers.
target_link_libraries(allocator_benchmark PRIVATE heapwright::core heapwright_test_process
  -Wl,--push-state,--no-as-needed,-lstdc++,-lc ${HEAPWRIGHT_MIMALLOC} ${HEAPWRIGHT_JEMALLOC} -Wl,--pop-state)
target_compile_definitions(allocator_benchmark PRIVATE MIMALLOC_LIBRARY="${HEAPWRIGHT_MIMALLOC}"
                                                       JEMALLOC_LIBRARY="${HEAPWRIGHT_JEMALLOC}")

add_custom_target(benchmark_allocators COMMAND allocator_benchmark USES_TERMINAL)
