// A plugin that uses the C++ runtime of the process.
#include <cstdlib>
#include <cstring>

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

[[gnu::weak]] void* eglGetProcAddress(const char* name);  // NOLINT(readability-identifier-naming)
bool sees_egl() { return eglGetProcAddress != nullptr; }

[[gnu::weak]] int SDL_GL_SwapBuffers();  // NOLINT(readability-identifier-naming)
int (*swap)() = SDL_GL_SwapBuffers;

/// Releases a block of the host's, and one that the C library makes.
void* trade_blocks(void* block) {
  std::free(block);
  std::free(strdup("made by the C library"));
  return std::calloc(1, 4321);
}

int* make_one() { return new int; }
int* make_many() { return new int[3]; }
void drop_one(int* one) { delete one; }
void drop_many(int* many) { delete[] many; }
void delete_a_malloc_block() { delete static_cast<int*>(std::malloc(sizeof(int))); }
}
