#include <dlfcn.h>

// Linked with -static-libstdc++, so its new and delete are its own, and the plugin's are the process's.
int main(int argc, char** argv) {
  void* plugin = dlopen(argv[1], RTLD_NOW);
  const auto make = [&](const char* name) { return reinterpret_cast<int* (*)()>(dlsym(plugin, name))(); };
  const auto drop = [&](const char* name, int* it) { reinterpret_cast<void (*)(int*)>(dlsym(plugin, name))(it); };
  delete make("make_one");
  delete[] make("make_many");
  drop("drop_one", new int);
  drop("drop_many", new int[3]);
  if (argc > 2) {
    drop("drop_one", make("make_many"));
    drop("delete_a_malloc_block", nullptr);
  }
}
