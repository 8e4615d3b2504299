#pragma once

#include <string_view>

#include "heapwright/config.hpp"
#include "heapwright/detail/compiler.hpp"

// What heapwright/traced/session.hpp declares and documents, compiled to nothing.
namespace heapwright {
inline namespace shipping {

HEAPWRIGHT_INLINE bool configure(const Config& /*config*/) noexcept { return true; }
HEAPWRIGHT_INLINE void frame() noexcept {}
HEAPWRIGHT_INLINE void mark(std::string_view /*name*/) noexcept {}
HEAPWRIGHT_INLINE bool sweep() noexcept { return true; }

class [[maybe_unused]] Tag {
 public:
  HEAPWRIGHT_INLINE explicit Tag(std::string_view /*name*/) noexcept {}
  Tag(const Tag&) = delete;
  Tag& operator=(const Tag&) = delete;
};

class [[maybe_unused]] NoAllocationScope {
 public:
  HEAPWRIGHT_INLINE NoAllocationScope() noexcept {}
  NoAllocationScope(const NoAllocationScope&) = delete;
  NoAllocationScope& operator=(const NoAllocationScope&) = delete;
};

class [[maybe_unused]] LeakScope {
 public:
  HEAPWRIGHT_INLINE explicit LeakScope(std::string_view /*name*/,
                                       ScopeThreads /*threads*/ = ScopeThreads::this_thread) noexcept {}
  LeakScope(const LeakScope&) = delete;
  LeakScope& operator=(const LeakScope&) = delete;

  [[nodiscard]] HEAPWRIGHT_INLINE LeakTotals outstanding() const noexcept { return {}; }
  HEAPWRIGHT_INLINE LeakTotals close() noexcept { return {}; }
};

}  // namespace shipping
}  // namespace heapwright
