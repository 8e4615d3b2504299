#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

#include "tests/tracer/process/scenario.hpp"

// The ways in which a process begins, divides and ends.
namespace {

using heapwright::test::pause_at;

std::array<char*, 1100> kept_blocks;

void keep_blocks() {
  for (char*& block : kept_blocks) block = static_cast<char*>(std::malloc(777));
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

SCENARIO(wait_to_be_ended) {
  keep_blocks();
  pause_at("ready");
  for (int churn = 0; churn < 1'000'000; ++churn) std::free(std::malloc(16));
  std::puts("done");
}

SCENARIO(exit_at_once) {
  keep_blocks();
  _exit(0);
}

SCENARIO(overflow_then_crash) {
  keep_blocks();
  kept_blocks[5][777] = 0;
  *static_cast<volatile int*>(nullptr) = 1;
}

SCENARIO(overflow_then_abort) {
  keep_blocks();
  kept_blocks[5][777] = 0;
  std::abort();
}

SCENARIO(write_to_unmapped_pages) {
  constexpr std::size_t kBytes = 65536;
  auto* pages = static_cast<char*>(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  munmap(pages, kBytes);
  pages[kBytes - 1] = 1;
}

SCENARIO(crash_into_own_handler) {
  std::signal(SIGSEGV, [](int /*signal*/) { _exit(42); });
  static_cast<char*>(std::malloc(4800))[4800] = 1;
}

SCENARIO(allocate_while_ending) {
  static struct Late {
    ~Late() { std::free(std::realloc(block, 5000)); }
    void* block = std::malloc(100);
  } late;
  pthread_key_t key = 0;
  pthread_key_create(&key, [](void* block) { std::free(std::realloc(block, 5000)); });
  for (int threads = 0; threads < 5000; ++threads)
    std::thread([=] { pthread_setspecific(key, std::malloc(8)); }).join();
}

SCENARIO(main_thread_ends_first) {
  std::thread([main = pthread_self()] {
    pthread_join(main, nullptr);
    std::puts("last");
  }).detach();
  pthread_exit(nullptr);
}

SCENARIO(fork_among_busy_threads) {
  pthread_atfork([] { std::free(std::malloc(1)); }, nullptr, [] { std::free(std::malloc(1)); });
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::yield()) std::free(std::malloc(100));
    });
  }
  for (int forks = 0; forks < 20; ++forks) {
    const pid_t child = fork();
    if (child == 0) {
      keep_blocks();
      _exit(0);
    }
    REQUIRE(status_of(child) == 0);
  }
}

SCENARIO(fork_among_busy_streams) {
  std::FILE* stream = std::fopen("/proc/self/maps", "r");
  const std::jthread flusher([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) std::fflush(nullptr);
  });
  const std::jthread reader([stream](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::yield()) {
      flockfile(stream);
      std::free(std::malloc(100));
      funlockfile(stream);
    }
  });
  for (int forks = 0; forks < 50; ++forks) {
    const pid_t child = fork();
    if (child == 0) _exit(std::fflush(nullptr));
    REQUIRE(status_of(child) == 0);
  }
}

SCENARIO(main_thread_ends_with_no_descriptor_left) {
  // The first pthread_exit opens libgcc.
  std::thread([] { pthread_exit(nullptr); }).join();
  std::thread([main = pthread_self()] {
    const rlimit none{0, 1024};
    const rlimit some{1024, 1024};
    setrlimit(RLIMIT_NOFILE, &none);
    pthread_join(main, nullptr);
    usleep(100'000);
    setrlimit(RLIMIT_NOFILE, &some);
    std::puts("last");
  }).detach();
  pthread_exit(nullptr);
}

SCENARIO(become_a_daemon) {
  if (fork() != 0) return;
  keep_blocks();
  kept_blocks[0][777] = 0;
}

SCENARIO(child_overflows) {
  keep_blocks();
  const pid_t child = fork();
  if (child == 0) {
    kept_blocks[0][777] = 0;
    std::free(kept_blocks[0]);
    std::exit(0);
  }
  REQUIRE(status_of(child) == 0);
}

pid_t fork_by_system_call() { return static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)); }

SCENARIO(fork_without_handlers) {
  static void* const inherited = std::malloc(555);
  for (pid_t (*divide)() : {+[] { return _Fork(); }, fork_by_system_call}) {
    const pid_t child = divide();
    if (child == 0) {
      std::free(inherited);
      keep_blocks();
      _exit(0);
    }
    for (int churn = 0; churn < 1000; ++churn) std::free(std::malloc(16));
    REQUIRE(status_of(child) == 0);
  }
}

// With the C library's malloc this may hang, so it is not a scenario for that.
SCENARIO(fork_without_handlers_among_busy_threads) {
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::free(std::malloc(100));
  });
  for (int forks = 0; forks < 10; ++forks) {
    const pid_t child = _Fork();
    if (child == 0) {
      keep_blocks();
      _exit(0);
    }
    REQUIRE(status_of(child) == 0);
  }
}

SCENARIO(child_without_handlers_overflows) {
  keep_blocks();
  const pid_t child = fork_by_system_call();
  if (child == 0) {
    kept_blocks[0][777] = 0;
    std::free(kept_blocks[0]);
    _exit(0);
  }
  REQUIRE(status_of(child) == 0);
}

SCENARIO(child_without_handlers_overflows_and_never_allocates) {
  keep_blocks();
  const pid_t child = fork_by_system_call();
  if (child == 0) {
    kept_blocks[0][777] = 0;
    _exit(0);
  }
  REQUIRE(status_of(child) == 0);
}

SCENARIO(child_overflows_and_crashes) {
  const pid_t child = fork();
  if (child == 0) overflow_then_crash();
  REQUIRE(status_of(child) != 0);
}

SCENARIO(run_a_helper) { REQUIRE(std::system("exec true") == 0); }

SCENARIO(hold_much_then_exec) {
  REQUIRE(std::malloc(2 << 20) != nullptr);
  execl("/proc/self/exe", "again", "exit_at_once", nullptr);
}

SCENARIO(overflow_then_exec) {
  keep_blocks();
  kept_blocks[0][777] = 0;
  execlp("true", "true", nullptr);
}

SCENARIO(exec_without_the_tracer) { execle("/bin/true", "true", nullptr, std::array<char*, 1>{}.data()); }

}  // namespace
