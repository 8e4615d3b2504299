#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <string_view>

#include "heapwright/detail/build.hpp"

namespace heapwright {

/// What happens to an object between two borrowers.
enum class Reuse : std::uint8_t {
  /// It is destroyed on release, and constructed on borrow.
  construct,
  /// It stays alive, with its buffers, and is reset on release.
  reset_on_release,
  /// It stays alive, and is reset when it is next borrowed.
  reset_on_borrow,
};

/// What borrow() does when there is no object to lend and the pool cannot grow.
enum class AtLimit : std::uint8_t {
  return_null,
  /// Throws PoolExhausted, or aborts in a program without exceptions.
  throw_exception,
};

class PoolExhausted : public std::bad_alloc {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "heapwright: the pool is exhausted"; }
};

struct PoolStats {
  /// active + pending + idle.
  std::size_t capacity = 0;
  std::size_t active = 0;
  /// Released with release_later(), and not yet collected.
  std::size_t pending = 0;
  std::size_t idle = 0;
  std::size_t peak_active = 0;
  std::uint64_t borrowed = 0;
  std::uint64_t returned = 0;
  /// Objects constructed and destroyed.
  std::uint64_t created = 0;
  std::uint64_t destroyed = 0;
  /// How often a borrow found no idle object and the pool grew.
  std::uint64_t growths = 0;
  /// Borrows that got nothing.
  std::uint64_t failures = 0;
  /// Double and foreign releases.
  std::uint64_t refused_releases = 0;
};

inline namespace HEAPWRIGHT_BUILD {

class Heap;

template <class T>
struct PoolOptions {
  /// Shown in reports. It is copied. Empty for the name of T.
  std::string_view name{};
  /// The idle objects to start with.
  std::size_t initial = 0;
  /// The objects to add when a borrow finds none idle. 0 for a pool that does not grow by itself.
  std::size_t grow_by = 32;
  /// 0 for no limit.
  std::size_t max = 0;
  /// Raised to a power of two, and to T's own alignment.
  std::size_t alignment = 0;
  /// The heap that the objects' memory comes from, instead of the system. It must outlive the pool.
  Heap* parent = nullptr;
  bool thread_safe = true;
  /// Whether the initial objects are prewarmed, or only have their room set aside.
  bool prewarm = true;
  Reuse reuse = Reuse::construct;
  AtLimit at_limit = AtLimit::return_null;

  // Hooks run with no lock held, so they may use this pool and others. Each may take a base class of T.

  /// Runs before `at_limit` applies. Returns true if it has released an object, and the borrow should try again.
  std::function<bool(const PoolStats&)> on_limit{};
  /// Makes an object, instead of T().
  std::function<T()> factory{};
  /// Readies an object for its next borrower, instead of T::reset(). With neither, the object is made anew.
  std::function<void(T&)> reset{};
  /// Runs last in a borrow.
  std::function<void(T&)> on_borrow{};
  /// Runs first in a release, or for a pending object when it is collected.
  std::function<void(T&)> on_release{};
  /// The tracer calls it after each reset, and reports false as a `dirty-reset` fault. A shipping pool ignores it.
  std::function<bool(const T&)> is_clean{};
};

}  // namespace HEAPWRIGHT_BUILD
}  // namespace heapwright
