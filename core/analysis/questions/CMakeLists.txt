target_sources(heapwright_analysis PRIVATE
  filter.cpp
  frames.cpp
  holes.cpp
  pool_sizes.cpp
  sites.cpp
  slow_operations.cpp
  tag_peaks.cpp
)
target_link_libraries(heapwright_analysis PUBLIC heapwright_headers)
