# Both ends of the rings. The launcher links this too, because under `run` it is the one that drains them.
add_library(heapwright_stream STATIC capture_file.cpp catalog.cpp drain.cpp ring_merger.cpp ring_writer.cpp server.cpp viewer_link.cpp)
heapwright_freestanding_target(heapwright_stream)
target_link_libraries(heapwright_stream PUBLIC heapwright_format_writer)
