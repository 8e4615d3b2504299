// One file of a game. It calls nothing in the libraries, so only the build's marker can fail a link.
#include <heapwright/heapwright.hpp>

#if defined(HEAPWRIGHT_TRACED)
int size_of_heap() { return sizeof(heapwright::Heap); }
#else
int main() { return 0; }
#endif
