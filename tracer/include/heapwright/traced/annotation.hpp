#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "heapwright/detail/annotation_setup.hpp"
#include "heapwright/detail/compiler.hpp"

namespace heapwright::detail {

/// The tracer's side of AnnotatedHeap and AnnotatedPool, which document it. What TracedArena says of stacks holds here.
class HEAPWRIGHT_TRACER_API TracedAnnotation {
 public:
  explicit TracedAnnotation(const AnnotationSetup& setup) noexcept;
  TracedAnnotation(const TracedAnnotation&) = delete;
  TracedAnnotation& operator=(const TracedAnnotation&) = delete;
  ~TracedAnnotation();

  /// The units are a heap's bytes or a pool's objects.
  bool add_region(const void* start, std::size_t units) noexcept;
  bool remove_region(const void* start) noexcept;
  void set_capacity(std::size_t objects) noexcept;

  /// A pool ignores the size and the extent.
  void allocate(const void* block, std::size_t size, std::size_t extent) noexcept;
  bool resize(const void* block, std::size_t size, std::size_t extent) noexcept;
  bool release(const void* block) noexcept;
  void reset() noexcept;
  void reset_range(const void* start, std::size_t bytes) noexcept;

 private:
  void* state_;
};

/// For managed code, whose frames the tracer cannot unwind: while one exists, this thread's calls into heaps and pools
/// are put down to a line of source. Only such calls may be made meanwhile, since a `malloc` would not be traced.
class HEAPWRIGHT_TRACER_API SourceScope {
 public:
  /// Each call adds a record to the capture, so the caller keeps the result. 0 if there is no room.
  static std::uint32_t define_site(std::string_view function, std::string_view file, std::uint32_t line) noexcept;

  explicit SourceScope(std::uint32_t site) noexcept;
  SourceScope(const SourceScope&) = delete;
  SourceScope& operator=(const SourceScope&) = delete;
  ~SourceScope();

 private:
  bool was_inside_;
};

}  // namespace heapwright::detail
