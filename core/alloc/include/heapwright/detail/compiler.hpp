#pragma once

#if defined(_MSC_VER)
#define HEAPWRIGHT_INLINE __forceinline
#define HEAPWRIGHT_NOINLINE __declspec(noinline)
#define HEAPWRIGHT_TRACER_API
#else
#define HEAPWRIGHT_INLINE __attribute__((always_inline)) inline
#define HEAPWRIGHT_NOINLINE __attribute__((noinline))
#define HEAPWRIGHT_TRACER_API __attribute__((visibility("default")))
#endif
