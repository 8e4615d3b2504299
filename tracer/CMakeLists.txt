add_subdirectory(stream)
add_subdirectory(stack)
add_subdirectory(guard/scan)

# One shared library, so that the game, its plugins and the preload share one tracer.
add_library(heapwright_tracer_runtime SHARED
  guard/annotated_arena.cpp
  guard/faults.cpp
  guard/heap_arena.cpp
  guard/heap_mappings.cpp
  guard/heap_regions.cpp
  guard/inspection.cpp
  guard/leaks.cpp
  guard/ledger.cpp
  guard/lock.cpp
  guard/malloc_heap.cpp
  guard/pool_arena.cpp
  guard/private_operators.cpp
  guard/registry.cpp
  guard/strays.cpp
  guard/sweep.cpp
  guard/sync.cpp
  runtime/annotation_api.cpp
  runtime/arena_api.cpp
  runtime/clock.cpp
  runtime/entry.cpp
  runtime/exec_hooks.cpp
  runtime/fork.cpp
  runtime/launcher_link.cpp
  runtime/libc_hooks.cpp
  runtime/names.cpp
  runtime/plain_report.cpp
  runtime/pool_api.cpp
  runtime/printing.cpp
  runtime/service.cpp
  runtime/session_api.cpp
  runtime/settings.cpp
  runtime/shutdown.cpp
  runtime/source_scope.cpp
  runtime/startup.cpp
  runtime/timeline.cpp
)
target_include_directories(heapwright_tracer_runtime PRIVATE include)
target_compile_definitions(heapwright_tracer_runtime PRIVATE HEAPWRIGHT_LIB_TO_BIN="${HEAPWRIGHT_LIB_TO_BIN}")
target_link_libraries(heapwright_tracer_runtime PRIVATE heapwright_scan heapwright_stack heapwright_stream)
set_target_properties(heapwright_tracer_runtime PROPERTIES OUTPUT_NAME heapwright-tracer EXPORT_NAME tracer_runtime SOVERSION 0)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Without it a prefetch for writing is one for reading. Processors that lack the instruction ignore it.
  target_compile_options(heapwright_tracer_runtime PRIVATE -mprfchw)
endif()

add_library(heapwright_preload MODULE preload/binding.cpp preload/malloc.cpp preload/new.cpp preload/swap.cpp)
set_source_files_properties(preload/swap.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_compile_options(heapwright_preload PRIVATE -fno-builtin -fno-plt -fsized-deallocation)
target_link_libraries(heapwright_preload PRIVATE heapwright_tracer_runtime heapwright_os)
set_target_properties(heapwright_preload PROPERTIES OUTPUT_NAME heapwright-preload INSTALL_RPATH $ORIGIN)

foreach(library heapwright_tracer_runtime heapwright_preload)
  heapwright_freestanding_target(${library})
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR}/core/alloc/include)
  # Bound at once, so that the loader never runs inside an allocation; and never unloaded, since its threads run on.

  target_link_options(${library} PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,--gc-sections,--as-needed,--exclude-libs,ALL)
endforeach()

install(TARGETS heapwright_tracer_runtime EXPORT heapwright-tracer-targets)
install(TARGETS heapwright_preload LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(DIRECTORY include/ TYPE INCLUDE)
