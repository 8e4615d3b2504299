add_library(heapwright_test_process STATIC process.cpp sandbox.cpp)
heapwright_target(heapwright_test_process)
target_compile_options(heapwright_test_process PRIVATE -O0 -g1)
target_compile_definitions(heapwright_test_process PRIVATE BUILD_FOLDER="${PROJECT_BINARY_DIR}"
                                                           SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_compile_definitions(heapwright_test_process PRIVATE EMULATOR="${CMAKE_CROSSCOMPILING_EMULATOR}")
