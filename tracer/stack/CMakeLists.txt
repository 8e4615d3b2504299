pkg_check_modules(LIBUNWIND REQUIRED IMPORTED_TARGET GLOBAL libunwind-generic)

add_library(heapwright_stack STATIC
  capture.cpp
  depot.cpp
  eh_frame.cpp
  link_walker.cpp
  modules.cpp
  reference_unwinder.cpp
  rule_table.cpp
  source_sites.cpp
  stack_memo.cpp
  unwind_rule.cpp
  walker.cpp
  workspace.cpp
)
heapwright_freestanding_target(heapwright_stack)
# A vector load of words that were just stored one by one stalls, and the walker would be full of them.
target_compile_options(heapwright_stack PRIVATE -fno-tree-slp-vectorize)
# libunwind also defines _Unwind_*. Loading libgcc_s before it keeps the game's exceptions and pthread_exit with libgcc.
target_link_libraries(heapwright_stack PUBLIC heapwright_stream heapwright_os
                      PRIVATE -Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state PkgConfig::LIBUNWIND)
