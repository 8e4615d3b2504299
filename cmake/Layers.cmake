# The build fails on an include against the layers. It looks again whenever a part has been rebuilt.
set(layered_parts)
foreach(part core traced tracer_runtime preload cli viewer demo)
  if(TARGET heapwright_${part})
    list(APPEND layered_parts heapwright_${part})
  endif()
endforeach()
add_custom_command(OUTPUT layers.checked DEPENDS ${layered_parts} ${PROJECT_SOURCE_DIR}/scripts/check-layers VERBATIM
                   COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-layers ${PROJECT_SOURCE_DIR}
                   COMMAND ${CMAKE_COMMAND} -E touch layers.checked)
add_custom_target(layers ALL DEPENDS layers.checked)
