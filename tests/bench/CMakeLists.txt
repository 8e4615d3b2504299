add_subdirectory(alloc)

# What scripts/benchmark runs. The flags are fixed, so that figures from any build type can be compared.
function(heapwright_workload target source)
  add_executable(${target} EXCLUDE_FROM_ALL ${source})
  heapwright_target(${target})
  target_compile_options(${target} PRIVATE -O2 -g)
  target_link_libraries(${target} PRIVATE Threads::Threads ${ARGN})
  add_dependencies(benchmarked_programs ${target})
endfunction()

add_custom_target(benchmarked_programs)
add_dependencies(benchmarked_programs heapwright_cli heapwright_preload heapwright_demo heapwright_demo_plain)
if(HEAPWRIGHT_VIEWER)
  add_dependencies(benchmarked_programs heapwright_viewer)
endif()

heapwright_workload(frame_churn frame_churn.cpp)
heapwright_workload(frame_churn_asan frame_churn.cpp)
target_compile_options(frame_churn_asan PRIVATE -fsanitize=address)
target_link_options(frame_churn_asan PRIVATE -fsanitize=address)
heapwright_workload(live_blocks live_blocks.cpp heapwright::tracer)
heapwright_workload(live_blocks_plain live_blocks.cpp heapwright::core)
set_target_properties(frame_churn_asan live_blocks_plain PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
