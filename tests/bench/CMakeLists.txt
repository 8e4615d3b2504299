add_subdirectory(alloc)
