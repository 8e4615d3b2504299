target_sources(heapwright_analysis PRIVATE
  capture.cpp
  cursor.cpp
  definitions.cpp
  event_loader.cpp
  keyframes.cpp
  latency.cpp
  layout.cpp
  point.cpp
  slices.cpp
  state.cpp
  state_arenas.cpp
  state_queries.cpp
  status.cpp
  timeline.cpp
)
