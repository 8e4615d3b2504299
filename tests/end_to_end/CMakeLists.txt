find_package(nlohmann_json REQUIRED)

heapwright_test(end_to_end_tests
  SOURCES attach_test.cpp demo_test.cpp install_test.cpp real_programs_test.cpp
  LIBRARIES heapwright_analysis heapwright_test_process nlohmann_json::nlohmann_json
  DEPENDS heapwright_cli heapwright_preload heapwright_demo heapwright_demo_plain
)
target_compile_definitions(end_to_end_tests PRIVATE LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
target_compile_definitions(end_to_end_tests PRIVATE HAS_VIEWER=$<BOOL:${HEAPWRIGHT_VIEWER}>)
if(HEAPWRIGHT_VIEWER)
  add_dependencies(end_to_end_tests heapwright_viewer)
endif()
