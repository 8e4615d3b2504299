// Links to no graphics library, and plays the game that it loads. Usage: swapping_host PLUGIN local|global WAY
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

int main(int count, char** words) {
  if (count != 4) return 2;
  if (dlsym(RTLD_DEFAULT, "glXSwapBuffers") != nullptr || dlerror() == nullptr) return 3;
  if (dlsym(RTLD_NEXT, "eglSwapBuffers") != nullptr) return 6;
  // Under the preload, the next malloc after the program's is the one that the program calls.
  if (dlsym(RTLD_NEXT, "malloc") != dlsym(RTLD_DEFAULT, "malloc")) return 4;
  void* game = dlopen(words[1], RTLD_NOW | (std::string_view(words[2]) == "local" ? RTLD_LOCAL : RTLD_GLOBAL));
  if (std::string_view(words[2]) == "local" && dlsym(RTLD_DEFAULT, "SDL_RenderPresent") != nullptr) return 7;
  return game == nullptr ? 5 : reinterpret_cast<int (*)(const char*)>(dlsym(game, "play"))(words[3]);
}
