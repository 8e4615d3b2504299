#pragma once

#include <bit>

#include "alloc/c/handles.hpp"
#include "heapwright/pool.hpp"

// A Pool of objects whose size, constructor and destructor are given at run time.
namespace heapwright::c {

/// The options of the pool that this thread is working on. An object has no room to say which pool it is of.
inline constinit thread_local const hw_pool_options* options_in_use = nullptr;

/// Stands for the first byte of an object.
struct RawObject {
  RawObject() noexcept { run(options_in_use->construct); }
  RawObject(const RawObject&) = delete;
  RawObject& operator=(const RawObject&) = delete;
  ~RawObject() { run(options_in_use->destroy); }

  void run(hw_pool_hook hook) noexcept {
    if (hook != nullptr) hook(options_in_use->context, this);
  }
};

class OwnedPool {
 public:
  OwnedPool(OwnedHeap* parent, const hw_pool_options& given) noexcept : link_(parent), given_(given) {
    const hw_pool_options* outer = std::exchange(options_in_use, &given_);
    pool_.emplace(translated(parent), detail::ObjectBytes{given.object_bytes});
    options_in_use = outer;
  }
  OwnedPool(const OwnedPool&) = delete;
  OwnedPool& operator=(const OwnedPool&) = delete;
  ~OwnedPool() {
    const hw_pool_options* outer = std::exchange(options_in_use, &given_);
    pool_.reset();
    options_in_use = outer;
  }

 private:
  friend class PoolInUse;

  // Two captured pointers fit inside a std::function, so this does not allocate.
  PoolOptions<RawObject> translated(OwnedHeap* parent) const noexcept {
    constexpr std::array kReuse{Reuse::construct, Reuse::reset_on_release, Reuse::reset_on_borrow};
    const std::size_t natural_alignment = std::size_t{1} << std::countr_zero(given_.object_bytes | Heap::kAlignment);
    PoolOptions<RawObject> options{.name = name_or(given_.name, "pool"),
                                   .initial = given_.initial,
                                   .max = given_.max,
                                   .alignment = given_.alignment != 0 ? given_.alignment : natural_alignment,
                                   .parent = parent != nullptr ? &parent->heap : nullptr,
                                   .thread_safe = !given_.single_threaded,
                                   .reuse = kReuse[given_.reuse]};
    if (given_.grow_by != 0) options.grow_by = given_.grow_by;
    const auto wrap = [context = given_.context](auto& function, auto hook) {
      if (hook != nullptr) function = [hook, context](auto& object) { return hook(context, &object); };
    };
    wrap(options.reset, given_.reset);
    wrap(options.on_borrow, given_.on_borrow);
    wrap(options.on_release, given_.on_release);
    wrap(options.is_clean, given_.is_clean);
    if (given_.on_limit != nullptr) {
      options.on_limit = [hook = given_.on_limit, context = given_.context](const PoolStats&) { return hook(context); };
    }
    return options;
  }

  ParentLink link_;
  const hw_pool_options given_;
  std::optional<Pool<RawObject>> pool_;
};

/// The only way to an owned pool. False for null.
class PoolInUse {
 public:
  explicit PoolInUse(OwnedPool* owned) noexcept : owned_(owned), outer_(options_in_use) {
    if (owned != nullptr) options_in_use = &owned->given_;
  }
  PoolInUse(const PoolInUse&) = delete;
  PoolInUse& operator=(const PoolInUse&) = delete;
  ~PoolInUse() { options_in_use = outer_; }

  explicit operator bool() const noexcept { return owned_ != nullptr; }
  Pool<RawObject>* operator->() const noexcept { return &*owned_->pool_; }

 private:
  OwnedPool* owned_;
  const hw_pool_options* outer_;
};

}  // namespace heapwright::c
