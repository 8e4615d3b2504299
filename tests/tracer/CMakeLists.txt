add_subdirectory(stack)
add_subdirectory(scan)
add_subdirectory(guard)
add_subdirectory(process)
