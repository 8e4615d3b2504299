#include "tests/support/process/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ostream>
#include <system_error>
#include <thread>
#include <utility>

namespace heapwright::test {
namespace {

int memory_file(const std::string& contents) {
  const int descriptor = memfd_create("test-stream", MFD_CLOEXEC);
  if (descriptor < 0 || pwrite(descriptor, contents.data(), contents.size(), 0) != std::ssize(contents) ||
      // Without this, two processes that write at once overwrite each other.
      fcntl(descriptor, F_SETFL, O_APPEND) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  }
  return descriptor;
}

std::string contents_of(int descriptor) {
  std::string text;
  std::array<char, 16384> buffer{};
  while (true) {
    const ssize_t count = pread(descriptor, buffer.data(), buffer.size(), std::ssize(text));
    if (count <= 0) return text;
    text.append(buffer.data(), static_cast<std::size_t>(count));
  }
}

std::vector<std::string> environment_of(const Command& command) {
  std::vector<std::string> entries;
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string entry = *inherited;
    const std::string name = entry.substr(0, entry.find('='));
    const bool is_unset = std::ranges::find(command.unset, name) != command.unset.end();
    if (!is_unset && !name.starts_with("HEAPWRIGHT_") && !command.environment.contains(name)) entries.push_back(entry);
  }
  for (const auto& [name, value] : command.environment) {
    if (std::ranges::find(command.unset, name) == command.unset.end()) entries.emplace_back(name + '=').append(value);
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// The child starts with default signal handling and only the three streams, whatever the test runner had.
int spawn(const Command& command, const std::array<int, 3>& streams, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream) posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  posix_spawn_file_actions_addclosefrom_np(&actions, 3);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_of(command);
  const int error = posix_spawnp(&pid, arguments.at(0).c_str(), &actions, &attributes,
                                 null_terminated(arguments).data(), null_terminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// Leaves the child a zombie, so that its pid and group id cannot pass to a stranger while this object signals them.
siginfo_t peek_at_end(int pid, int options) {
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT | options) != 0 && errno == EINTR) {
  }
  return info;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << (outcome.timed_out ? " (timed out)" : "") << "\n--- stdout\n"
                << outcome.out << "--- stderr\n"
                << outcome.err;
}

Process::Process(const Command& command) : out_(memory_file("")), err_(memory_file("")), timeout_(command.timeout) {
  const int input = memory_file(command.input);
  const int error = spawn(command, {input, out_, err_}, pid_);
  close(input);
  if (error != 0) {
    close(out_);
    close(err_);
    throw std::system_error(error, std::generic_category(), "cannot start " + command.arguments[0]);
  }
}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), out_(other.out_), err_(other.err_), timeout_(other.timeout_) {}

Process::~Process() {
  if (pid_ == 0) return;
  signal_group(SIGKILL);
  waitpid(pid_, nullptr, 0);
  close(out_);
  close(err_);
}

bool Process::is_running() const { return peek_at_end(pid_, WNOHANG).si_pid == 0; }
std::string Process::out() const { return contents_of(out_); }
std::string Process::err() const { return contents_of(err_); }

bool Process::wait_for_output(const std::string& text) const {
  const auto has_appeared = [&] { return (out() + err()).find(text) != std::string::npos; };
  return wait_until([&] { return has_appeared() || !is_running(); }, timeout_) && has_appeared();
}

void Process::signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

void Process::signal_group(int number) const {
  if (pid_ != 0) kill(-pid_, number);
}

Outcome Process::wait() {
  const bool timed_out = !wait_until([&] { return !is_running(); }, timeout_);
  if (timed_out) signal_group(SIGKILL);
  const siginfo_t end = peek_at_end(pid_, 0);
  const bool was_killed = end.si_code != CLD_EXITED;
  return {.status = was_killed ? 128 + end.si_status : end.si_status,
          .signal = was_killed ? end.si_status : 0,
          .timed_out = timed_out,
          .out = out(),
          .err = err()};
}

Outcome Process::stop(int signal_number) {
  signal(signal_number);
  return wait();
}

Outcome run(const Command& command) { return Process(command).wait(); }

bool wait_until(const std::function<bool()>& condition, std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::chrono::microseconds pause{200};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
    pause = std::min<std::chrono::microseconds>(pause * 2, std::chrono::milliseconds{10});
  }
  return true;
}

}  // namespace heapwright::test
