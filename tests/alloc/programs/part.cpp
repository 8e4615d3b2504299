// One file of a game. It calls nothing in the libraries, so only the build's marker can fail a link.
#include <X11/Xlib.h>

// As Qt and Unreal define them.
// NOLINTBEGIN(readability-identifier-naming)
#define slots
#define signals public
#define emit
#define check(condition) the_engines_check
#define verify(condition) the_engines_verify
// NOLINTEND(readability-identifier-naming)

#include <heapwright/heapwright.hpp>

#ifndef verify
#error "The engine's macro is gone"
#endif

#if defined(HEAPWRIGHT_TRACED)
int size_of_heap() { return sizeof(heapwright::Heap); }
#else
int main() { return 0; }
#endif
