// A plugin is its allocator library, linked whole. This makes it an error to link the other build's.
#include "heapwright/detail/build.hpp"
