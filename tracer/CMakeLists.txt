add_subdirectory(stream)
add_subdirectory(stack)
add_subdirectory(guard/scan)
