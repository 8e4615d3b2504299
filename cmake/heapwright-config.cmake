# find_package(heapwright [COMPONENTS core tracer tools])
#
#   core     heapwright::core, the plain allocators
#   tracer   heapwright::tracer, the same source instrumented
#   tools    heapwright::cli, and the functions of HeapwrightCheck.cmake
#
# Every component that was installed is loaded. None needs another CMake package.
foreach(_heapwright_component core tracer tools)
  include("${CMAKE_CURRENT_LIST_DIR}/heapwright-${_heapwright_component}-targets.cmake"
          OPTIONAL RESULT_VARIABLE _heapwright_file)
  if(_heapwright_file)
    set(heapwright_${_heapwright_component}_FOUND TRUE)
  endif()
endforeach()

if(heapwright_tools_FOUND)
  include("${CMAKE_CURRENT_LIST_DIR}/HeapwrightCheck.cmake")
endif()

foreach(_heapwright_component IN LISTS heapwright_FIND_COMPONENTS)
  if(heapwright_FIND_REQUIRED_${_heapwright_component} AND NOT heapwright_${_heapwright_component}_FOUND)
    set(heapwright_FOUND FALSE)
    string(CONCAT heapwright_NOT_FOUND_MESSAGE "This Heapwright has no component \"${_heapwright_component}\". "
                  "A full install has core, tracer and tools.")
  endif()
endforeach()
unset(_heapwright_component)
unset(_heapwright_file)
