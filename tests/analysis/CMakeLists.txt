add_subdirectory(gate)
