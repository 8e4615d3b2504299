// An ordinary program that ends with its memory in a chosen state:
//
//   leak-scenarios NAME kept|dropped
//
// Each scenario puts the only pointer to a block somewhere. With `dropped` that pointer is cleared, or is left where
// it no longer counts. The tests know the blocks by their sizes, which nothing else in the program asks for.
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>

#include "tests/tracer/scan/leak_sizes.hpp"

namespace {

using namespace heapwright::test::leak_sizes;
using Slot = void* volatile;

bool keeps = false;
Slot global_slot;
thread_local Slot thread_slot;
std::atomic<bool> is_ready{false};

/// Leaves no copy of an address below the caller's frame.
[[gnu::noinline]] void wipe_stack() {
  std::array<char, 8192> below;
  explicit_bzero(below.data(), below.size());
}

[[gnu::noinline]] void store_block(Slot& slot, std::size_t bytes) { slot = std::calloc(1, bytes); }

void plant(Slot& slot, std::size_t bytes = kFirst) {
  store_block(slot, bytes);
  if (!keeps) slot = nullptr;
  wipe_stack();
}

Slot& first_word(Slot& block) { return *static_cast<Slot*>(block); }

char* map(std::size_t bytes, int flags = MAP_PRIVATE | MAP_ANONYMOUS, int file = -1) {
  void* base = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  if (base == MAP_FAILED) std::abort();
  return static_cast<char*>(base);
}

template <class Work>
void leave_running(Work work) {
  is_ready = false;
  std::thread(work).detach();
  while (!is_ready) usleep(100);
}

[[noreturn]] void wait_for_ever() {
  const int events = epoll_create1(0);
  epoll_event event{};
  is_ready = true;
  epoll_wait(events, &event, 1, -1);
  _exit(70);
}

/// Fills a part of the stack with the address, and returns.
[[gnu::noinline]] void strew_stack() {
  std::array<Slot, 512> copies;
  store_block(copies[0], kFirst);
  for (Slot& copy : copies) copy = copies[0];
  if (keeps) global_slot = copies[0];
}

/// The same, below the frames of whatever is called next.
[[gnu::noinline]] void strew_deep_stack() {
  std::array<Slot, 256> spacer{};
  strew_stack();
  spacer[0] = nullptr;
}

void in_global() { plant(global_slot); }
void in_thread_local() { plant(thread_slot); }
void in_mapping() { plant(*reinterpret_cast<Slot*>(map(4096) + 128)); }
void in_shared_mapping() { plant(*reinterpret_cast<Slot*>(map(4096, MAP_SHARED | MAP_ANONYMOUS))); }
void empty_block() { plant(global_slot, 0); }

void in_huge_reservation() {
  constexpr std::size_t kBytes = std::size_t{256} << 30;
  plant(*reinterpret_cast<Slot*>(map(kBytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE) + kBytes / 3 * 2 / 8 * 8));
}

void in_truncated_file() {
  constexpr std::size_t kBytes = 1 << 20;
  const int file = memfd_create("level", 0);
  if (ftruncate(file, kBytes) != 0) std::abort();
  char* base = map(kBytes, MAP_SHARED, file);
  std::memset(base, 1, kBytes);
  plant(*reinterpret_cast<Slot*>(base));
  if (ftruncate(file, 8) != 0) std::abort();
}

void behind_guard_page() {
  const auto page = static_cast<std::size_t>(getpagesize());
  global_slot = std::aligned_alloc(page, 4 * page);
  auto* block = static_cast<char*>(global_slot);
  std::memset(block, 0, 4 * page);
  mprotect(block + page, page, PROT_NONE);
  plant(*reinterpret_cast<Slot*>(block + 3 * page));
}

void in_released_block() {
  global_slot = std::malloc(256);
  store_block(static_cast<Slot*>(global_slot)[16], kFirst);
  if (!keeps) std::free(global_slot);
}

void on_own_stack() {
  Slot local = nullptr;
  plant(local);
  std::exit(0);
}

void on_other_stack() {
  leave_running([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, nullptr);
    Slot local = nullptr;
    plant(local);
    wait_for_ever();
  });
}

void in_other_thread_local() {
  leave_running([] {
    plant(thread_slot);
    wait_for_ever();
  });
}

void in_register() {
  leave_running([] {
    Slot local = nullptr;
    plant(local);
    void* held = local;
    local = nullptr;
    for (is_ready = true;; sched_yield()) asm volatile("" : "+r"(held));
  });
}

/// Only a scan that holds the thread still sees the pointer in one place or the other.
void moving_between_slots() {
  leave_running([] {
    auto* far = reinterpret_cast<Slot*>(map(4096));
    plant(global_slot);
    for (is_ready = true;;) {
      *far = global_slot;
      global_slot = nullptr;
      sched_yield();
      global_slot = *far;
      *far = nullptr;
    }
  });
}

/// Allocations, moves, releases and starts of threads are all under way at exit.
void among_busy_threads() {
  const auto churn = [] {
    Slot held = std::malloc(24);
    for (std::size_t bytes = 32; bytes < 1 << 20; bytes *= 8) {
      if (void* moved = std::realloc(held, bytes)) held = moved;
    }
    std::free(held);
  };
  for (const bool starts_threads : {false, false, true, true}) {
    leave_running([churn, starts_threads] {
      for (is_ready = true;;) starts_threads ? std::thread(churn).join() : churn();
    });
  }
  plant(global_slot);
}

void in_dead_frames_of_thread() {
  leave_running([] {
    strew_deep_stack();
    wait_for_ever();
  });
}

void in_ended_thread() { std::thread(strew_stack).join(); }

void as_argument_of_ended_thread() {
  pthread_t thread{};
  store_block(global_slot, kFirst);
  pthread_create(
      &thread, nullptr, [](void* argument) { return argument; }, global_slot);
  pthread_join(thread, nullptr);
  if (!keeps) global_slot = nullptr;
}

void after_main_thread_ended() {
  const pthread_t main_thread = pthread_self();
  std::thread([main_thread] {
    pthread_join(main_thread, nullptr);
    on_own_stack();
  }).detach();
  pthread_exit(nullptr);
}

void exiting_from_fiber() {
  constexpr std::size_t kStackBytes = 64 << 10;
  static ucontext_t fiber;
  Slot local = nullptr;
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = map(kStackBytes), .ss_size = kStackBytes};
  makecontext(
      &fiber, [] { std::exit(0); }, 0);
  plant(local);
  setcontext(&fiber);
}

void with_no_descriptors_left() {
  const rlimit limit{64, 64};
  setrlimit(RLIMIT_NOFILE, &limit);
  plant(global_slot);
  while (open("/dev/null", O_RDONLY) >= 0) {
  }
}

void chain() {
  store_block(global_slot, kFirst);
  store_block(first_word(global_slot), kSecond);
  if (!keeps) global_slot = nullptr;
}

void cycle() {
  store_block(global_slot, kFirst);
  store_block(first_word(global_slot), kFirst);
  first_word(first_word(global_slot)) = global_slot;
  if (!keeps) global_slot = nullptr;
}

void interior() {
  constexpr std::size_t kOffset = 100;
  store_block(global_slot, kFirst);
  store_block(first_word(global_slot), kSecond);
  if (!keeps) global_slot = static_cast<char*>(global_slot) + kOffset;
}

/// A pointer past a header that says the right size is an owner. With another size it is not.
void with_header(std::size_t words, std::uintptr_t value) {
  store_block(global_slot, kFirst);
  auto* header = static_cast<std::uintptr_t*>(global_slot);
  for (std::size_t index = 0; index < words; ++index) header[index] = keeps ? value : value - 1;
  global_slot = header + words;
}
void length_prefix() { with_header(1, kFirst - 8); }
void array_count() { with_header(1, (kFirst - 8) / 16); }
void counted_string() { with_header(3, kFirst - 25); }

void aligned_by_wrapper() {
  store_block(global_slot, kFirst);
  Slot* aligned = static_cast<Slot*>(global_slot) + 8;
  if (keeps) aligned[-1] = global_slot;
  global_slot = const_cast<void**>(aligned);
}

struct Drawable {
  virtual ~Drawable() = default;
};
struct Audible {
  virtual ~Audible() = default;
};
struct Actor : Drawable, Audible {
  std::array<char, kFirst - 16> state{};
};
void second_base_class() {
  auto* actor = new Actor;
  global_slot = keeps ? static_cast<void*>(static_cast<Audible*>(actor)) : actor->state.data();
}

void c_library_state() {
  std::setlocale(LC_ALL, "C.UTF-8");
  std::puts("buffered");
  if (std::fopen("/dev/null", "r") == nullptr || dlopen("libanl.so.1", RTLD_NOW) == nullptr) std::abort();
  if (dlopen("libabsent.so", RTLD_NOW) != nullptr) std::abort();
  std::array<pthread_key_t, 40> keys{};
  for (pthread_key_t& key : keys) pthread_key_create(&key, nullptr);
  const auto use_library = [key = keys.back()] {
    pthread_setspecific(key, &keeps);
    std::fputs(std::strerror(-1), stdout);
  };
  std::array<std::thread, 8> joined;
  for (std::thread& thread : joined) thread = std::thread(use_library);
  leave_running([use_library] {
    use_library();
    wait_for_ever();
  });
  leave_running([] { is_ready = true; });
  for (std::thread& thread : joined) thread.join();
  plant(global_slot);
}

/// A thread that another process traces cannot be stopped by the scan.
void under_debugger() {
  static std::atomic<pid_t> traced;
  leave_running([] {
    traced = gettid();
    wait_for_ever();
  });
  std::array<int, 2> attached{};
  char result = 0;
  if (pipe(attached.data()) != 0) std::abort();
  prctl(PR_SET_PTRACER, getpid());
  if (fork() == 0) {
    result = static_cast<char>(ptrace(PTRACE_SEIZE, traced.load(), nullptr, nullptr));
    if (write(attached[1], &result, 1) == 1) waitpid(traced, nullptr, __WALL);
    _exit(0);
  }
  if (read(attached[0], &result, 1) != 1 || result != 0) std::abort();
  plant(global_slot);
}

struct Scenario {
  std::string_view name;
  void (*run)();
};
#define SCENARIO(name) \
  Scenario { #name, name }
constexpr std::array kScenarios{SCENARIO(in_global),
                                SCENARIO(in_thread_local),
                                SCENARIO(in_mapping),
                                SCENARIO(in_shared_mapping),
                                SCENARIO(in_huge_reservation),
                                SCENARIO(in_truncated_file),
                                SCENARIO(behind_guard_page),
                                SCENARIO(in_released_block),
                                SCENARIO(on_own_stack),
                                SCENARIO(on_other_stack),
                                SCENARIO(in_other_thread_local),
                                SCENARIO(in_register),
                                SCENARIO(among_busy_threads),
                                SCENARIO(moving_between_slots),
                                Scenario{"in_dead_frames", strew_stack},
                                SCENARIO(in_dead_frames_of_thread),
                                SCENARIO(in_ended_thread),
                                SCENARIO(as_argument_of_ended_thread),
                                SCENARIO(after_main_thread_ended),
                                SCENARIO(exiting_from_fiber),
                                SCENARIO(with_no_descriptors_left),
                                SCENARIO(empty_block),
                                SCENARIO(chain),
                                SCENARIO(cycle),
                                SCENARIO(interior),
                                SCENARIO(length_prefix),
                                SCENARIO(array_count),
                                SCENARIO(counted_string),
                                SCENARIO(aligned_by_wrapper),
                                SCENARIO(second_base_class),
                                SCENARIO(c_library_state),
                                SCENARIO(under_debugger)};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  keeps = std::string_view(argv[2]) == "kept";
  for (const Scenario& scenario : kScenarios) {
    if (scenario.name != argv[1]) continue;
    scenario.run();
    return 0;
  }
  return 2;
}
