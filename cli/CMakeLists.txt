find_package(CLI11 REQUIRED)
include(launch.cmake)

add_executable(heapwright_cli
  main.cpp
  answers.cpp
  command.cpp
  console.cpp
  fault_printer.cpp
  shared_options.cpp
  traced_run.cpp
  # One file a command.
  check.cpp
  diff.cpp
  export.cpp
  frames.cpp
  holes.cpp
  list.cpp
  print_findings.cpp
  record.cpp
  report.cpp
  run.cpp
  size.cpp
  view.cpp
)
add_executable(heapwright::cli ALIAS heapwright_cli)
heapwright_target(heapwright_cli)
target_compile_definitions(heapwright_cli PRIVATE HEAPWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(heapwright_cli PRIVATE heapwright_analysis heapwright_launch CLI11::CLI11)
set_target_properties(heapwright_cli PROPERTIES OUTPUT_NAME heapwright EXPORT_NAME cli)

install(TARGETS heapwright_cli EXPORT heapwright-tools-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/schema DESTINATION ${CMAKE_INSTALL_DATADIR}/heapwright)
