#include <csignal>

#include "tests/tracer/process/scenario.hpp"

namespace {

sigset_t go_on_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  return signals;
}

}  // namespace

// The signal is blocked only in main(), so it would kill the process if a thread of the tracer took it.
void heapwright::test::pause_at(const char* word) {
  std::puts(word);
  const sigset_t signals = go_on_signal();
  int signal = 0;
  sigwait(&signals, &signal);
}

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const sigset_t signals = go_on_signal();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  REQUIRE(argc == 2);
  heapwright::test::scenarios().at(argv[1])();
}
