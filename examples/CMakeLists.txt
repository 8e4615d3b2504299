find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(lua REQUIRED IMPORTED_TARGET lua5.4)
pkg_check_modules(bullet REQUIRED IMPORTED_TARGET bullet)

# The same in both builds, and slow to optimise for no gain.
add_library(demo_options OBJECT demo/options.cpp)
heapwright_target(demo_options)
target_compile_options(demo_options PRIVATE -O0 -g1)
target_link_libraries(demo_options PRIVATE CLI11::CLI11)

function(heapwright_demo target program allocators)
  add_executable(${target}
    demo/audio.cpp
    demo/bugs.cpp
    demo/combat.cpp
    demo/game.cpp
    demo/level.cpp
    demo/main.cpp
    demo/memory.cpp
    demo/physics.cpp
    demo/script.cpp
  )
  heapwright_target(${target})
  target_link_libraries(${target} PRIVATE ${allocators} demo_options PkgConfig::lua PkgConfig::bullet Threads::Threads)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${program} INSTALL_RPATH $ORIGIN/${HEAPWRIGHT_BIN_TO_LIB})
  install(TARGETS ${target})
endfunction()

heapwright_demo(heapwright_demo_plain heapwright-demo-plain heapwright::core)
if(TARGET heapwright::tracer)
  heapwright_demo(heapwright_demo heapwright-demo heapwright::tracer)
  set_target_properties(heapwright_demo_plain PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
