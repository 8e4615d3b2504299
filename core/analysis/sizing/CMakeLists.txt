target_sources(heapwright_analysis PRIVATE heap_sizes.cpp recorder.cpp script.cpp)
