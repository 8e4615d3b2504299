# Not optimised, so that each planted bug happens as it is written.
function(heapwright_planted_bugs target allocators)
  add_executable(${target} ${ARGN} cases.cpp main.cpp)
  heapwright_target(${target})
  target_compile_options(${target} PRIVATE -O0 -g)
  target_link_libraries(${target} PRIVATE ${allocators})
endfunction()

heapwright_planted_bugs(planted_bugs heapwright::tracer)
add_test(NAME Detection.FindsEachPlantedBugAndPassesItsTwin COMMAND ${PROJECT_SOURCE_DIR}/scripts/detection --verify)
set_tests_properties(Detection.FindsEachPlantedBugAndPassesItsTwin PROPERTIES
                     ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600 COST 100)

heapwright_planted_bugs(planted_bugs_valgrind heapwright::core EXCLUDE_FROM_ALL)
heapwright_planted_bugs(planted_bugs_asan heapwright::core EXCLUDE_FROM_ALL)
target_compile_options(planted_bugs_asan PRIVATE -fsanitize=address)
target_link_options(planted_bugs_asan PRIVATE -fsanitize=address)
set_target_properties(planted_bugs_valgrind planted_bugs_asan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_custom_target(detection_programs)
add_dependencies(detection_programs heapwright_cli heapwright_preload planted_bugs planted_bugs_asan planted_bugs_valgrind)
