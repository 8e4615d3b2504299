#pragma once

#include <atomic>
#include <cstdint>

// Everything in the public headers that differs between compilers.

#if defined(_MSC_VER)
#define HEAPWRIGHT_INLINE __forceinline
#define HEAPWRIGHT_NOINLINE __declspec(noinline)
#define HEAPWRIGHT_TRACER_API
#define HEAPWRIGHT_FUNCTION_SIGNATURE __FUNCSIG__
#else
#define HEAPWRIGHT_INLINE __attribute__((always_inline)) inline
#define HEAPWRIGHT_NOINLINE __attribute__((noinline))
#define HEAPWRIGHT_TRACER_API __attribute__((visibility("default")))
#define HEAPWRIGHT_FUNCTION_SIGNATURE __PRETTY_FUNCTION__
#endif

// Keeps a variable that nothing uses, through the compiler and through --gc-sections.
#if defined(__ELF__)
#define HEAPWRIGHT_RETAIN __attribute__((used, retain))
#elif defined(_MSC_VER)
#define HEAPWRIGHT_RETAIN
#else
#define HEAPWRIGHT_RETAIN __attribute__((used))
#endif

// For the functions that touch block headers, which AddressSanitizer is told are out of bounds.
#if defined(_MSC_VER)
#define HEAPWRIGHT_UNSANITIZED __declspec(no_sanitize_address) inline
#elif defined(__SANITIZE_ADDRESS__)
#define HEAPWRIGHT_UNSANITIZED __attribute__((no_sanitize_address, noipa)) inline
#else
#define HEAPWRIGHT_UNSANITIZED __attribute__((no_sanitize_address)) inline
#endif

namespace heapwright::detail {

/// Whether dynamic_cast<void*> works. Only MSVC needs RTTI for that one cast.
#if defined(_MSC_VER) && !defined(_CPPRTTI)
inline constexpr bool kFindsWholeObject = false;
#else
inline constexpr bool kFindsWholeObject = true;
#endif

/// After a call into the tracer, keeps it from being a tail call, which would drop the caller from the stack.
HEAPWRIGHT_INLINE void keep_caller_frame() noexcept { std::atomic_signal_fence(std::memory_order_seq_cst); }

/// A hint, so any address will do.
HEAPWRIGHT_INLINE void prefetch([[maybe_unused]] std::uintptr_t address) noexcept {
#if !defined(_MSC_VER)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 1);
#endif
}

// For a word that is mostly used under a lock, and at a few places without it. Not every standard library has
// std::atomic_ref, and a std::atomic would keep the compiler from combining the other accesses.
#if defined(_MSC_VER)
using AliasingWord = std::uint64_t;
template <std::memory_order kOrder = std::memory_order_relaxed>
HEAPWRIGHT_UNSANITIZED std::uint64_t load_shared(const AliasingWord* word) noexcept {
  return std::atomic_ref(*const_cast<AliasingWord*>(word)).load(kOrder);
}
template <std::memory_order kOrder = std::memory_order_relaxed>
HEAPWRIGHT_UNSANITIZED void store_shared(AliasingWord* word, std::uint64_t value) noexcept {
  std::atomic_ref(*word).store(value, kOrder);
}
#else
using AliasingWord __attribute__((may_alias)) = std::uint64_t;
template <std::memory_order kOrder = std::memory_order_relaxed>
HEAPWRIGHT_UNSANITIZED std::uint64_t load_shared(const AliasingWord* word) noexcept {
  return __atomic_load_n(word, static_cast<int>(kOrder));
}
template <std::memory_order kOrder = std::memory_order_relaxed>
HEAPWRIGHT_UNSANITIZED void store_shared(AliasingWord* word, std::uint64_t value) noexcept {
  __atomic_store_n(word, value, static_cast<int>(kOrder));
}
#endif

}  // namespace heapwright::detail
