find_package(absl REQUIRED GLOBAL)
find_package(fmt REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)

add_library(heapwright_analysis STATIC)
heapwright_target(heapwright_analysis)
target_link_libraries(heapwright_analysis PUBLIC heapwright_format absl::btree absl::flat_hash_map absl::flat_hash_set
                                                 fmt::fmt nlohmann_json::nlohmann_json)
add_subdirectory(model)
add_subdirectory(questions)
add_subdirectory(symbols)
add_subdirectory(live)
add_subdirectory(report)
add_subdirectory(gate)
