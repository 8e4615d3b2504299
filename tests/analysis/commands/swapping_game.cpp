// Swaps 5 times through the real GLX, EGL or SDL, and allocates 1,000 blocks before the fourth swap.
// It is a plugin of swapping_host.
#include <EGL/egl.h>
#include <GL/glx.h>
#include <SDL.h>
#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

namespace {

template <class Swap>
int play_frames(Swap swap) {
  for (int frame = 0; frame < 5; ++frame) {
    for (int block = 0; frame == 3 && block < 1000; ++block) std::free(std::malloc(4321));
    if (!swap()) return 1;
  }
  return 0;
}

int play_with_glx(decltype(&glXSwapBuffers) swap) {
  Display* display = glXGetCurrentDisplay();
  return play_frames([&] { return swap(display, glXGetCurrentDrawable()), true; });
}

int play_with_egl(decltype(&eglSwapBuffers) swap) {
  return play_frames([&] { return swap(eglGetCurrentDisplay(), eglGetCurrentSurface(EGL_DRAW)) == EGL_TRUE; });
}

}  // namespace

extern "C" int play(const char* way_text) {
  const std::string_view way = way_text;
  const bool has_gl = way.starts_with("gl") || way.starts_with("egl");
  SDL_SetHint(SDL_HINT_VIDEO_X11_FORCE_EGL, way.starts_with("egl") ? "1" : "0");
  if (SDL_Init(SDL_INIT_VIDEO) != 0) return 2;
  SDL_Window* window = SDL_CreateWindow("game", 0, 0, 64, 64, has_gl ? SDL_WINDOW_OPENGL : 0);
  if (window == nullptr || (has_gl && SDL_GL_CreateContext(window) == nullptr)) return 2;

  using Glx = decltype(&glXSwapBuffers);
  using Egl = decltype(&eglSwapBuffers);
  if (way == "glx-linked") return play_with_glx(glXSwapBuffers);
  if (way == "glx-dlsym") return play_with_glx(Glx(dlsym(dlopen("libGL.so.1", RTLD_LAZY), "glXSwapBuffers")));
  if (way == "glx-proc")
    return play_with_glx(Glx(glXGetProcAddressARB(reinterpret_cast<const GLubyte*>("glXSwapBuffers"))));
  if (way == "egl-linked") return play_with_egl(eglSwapBuffers);
  if (way == "egl-proc") {
    const auto get = decltype(&eglGetProcAddress)(dlsym(dlopen("libEGL.so.1", RTLD_LAZY), "eglGetProcAddress"));
    return play_with_egl(Egl(get("eglSwapBuffers")));
  }
  if (has_gl) return play_frames([&] { return SDL_GL_SwapWindow(window), true; });

  if (way == "sdl-renderer") {
    SDL_Renderer* renderer = SDL_CreateRenderer(window, -1, SDL_RENDERER_SOFTWARE);
    return play_frames([&] { return SDL_RenderPresent(renderer), true; });
  }
  // heapwright::frame(), which the launcher has loaded.
  const auto own_frame = reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "_ZN10heapwright6traced5frameEv"));
  return play_frames([&] {
    if (way == "frame-then-swap") own_frame();
    const bool has_swapped = SDL_GetWindowSurface(window) != nullptr && SDL_UpdateWindowSurface(window) == 0;
    if (way == "swap-then-frame") own_frame();
    return has_swapped;
  });
}
