// A plugin that uses the C++ runtime of the process.
#include <cstdlib>

extern "C" {

void leak_a_block(std::size_t size) {
  void* volatile block = std::malloc(size);
  block = nullptr;
}

// It stands for a graphics library that only this copy of the plugin can see.
int SDL_Flip() {  // NOLINT(readability-identifier-naming)
  static int flips = 0;
  return ++flips;
}
int present() { return SDL_Flip(); }

int* make_one() { return new int; }
int* make_many() { return new int[3]; }
void drop_one(int* one) { delete one; }
void drop_many(int* many) { delete[] many; }
void delete_a_malloc_block() { delete static_cast<int*>(std::malloc(sizeof(int))); }
}
