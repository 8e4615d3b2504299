pkg_check_modules(libdw REQUIRED libdw libelf)

target_sources(heapwright_analysis PRIVATE
  debug_info.cpp elf_file.cpp folding.cpp module_symbols.cpp names.cpp stored_symbols.cpp symbols.cpp)
target_link_libraries(heapwright_analysis PRIVATE ${libdw_LINK_LIBRARIES} absl::node_hash_set absl::strings)
target_include_directories(heapwright_analysis SYSTEM PRIVATE ${libdw_INCLUDE_DIRS})
