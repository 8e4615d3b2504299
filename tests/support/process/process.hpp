#pragma once

#include <chrono>
#include <functional>
#include <iosfwd>
#include <map>
#include <string>
#include <vector>

namespace heapwright::test {

/// Long, because it only ends a test that has already failed, and the machine may be loaded.
inline constexpr std::chrono::seconds default_timeout{120};

struct Command {
  /// The program, looked up in PATH, and its arguments.
  std::vector<std::string> arguments;
  /// Added to this process's environment, from which every HEAPWRIGHT_ variable is taken out first.
  std::map<std::string, std::string> environment{};
  std::vector<std::string> unset{};
  /// The working folder; empty for this process's.
  std::string folder{};
  std::string input{};
  std::chrono::milliseconds timeout = default_timeout;
};

struct Outcome {
  /// As a shell reports it: 128 + N for signal N.
  int status = 0;
  /// The signal that ended the process, or 0.
  int signal = 0;
  bool timed_out = false;
  std::string out;
  std::string err;
};

/// For `EXPECT_EQ(outcome.status, 0) << outcome`.
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A child in a process group of its own. The whole group is killed on a timeout and by the destructor, so a failed
/// test leaves nothing running. Output goes to files in memory, so the child never blocks on it.
class Process {
 public:
  /// Throws std::system_error if the program cannot start.
  explicit Process(const Command& command);
  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  [[nodiscard]] int pid() const { return pid_; }
  [[nodiscard]] bool is_running() const;
  /// What has been written so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

  /// Whether the text appeared on either stream before the process ended or its timeout passed.
  [[nodiscard]] bool wait_for_output(const std::string& text) const;

  void signal(int number) const;
  /// Signals the descendants too, as a terminal does for Ctrl-C.
  void signal_group(int number) const;

  /// Waits for the end, for at most the command's timeout from now.
  Outcome wait();
  /// Sends the signal, then waits.
  Outcome stop(int signal_number);

 private:
  int pid_ = 0;
  int out_ = -1;
  int err_ = -1;
  std::chrono::milliseconds timeout_;
};

Outcome run(const Command& command);

/// Polls the condition. False if the timeout passed first.
[[nodiscard]] bool wait_until(const std::function<bool()>& condition,
                              std::chrono::milliseconds timeout = default_timeout);

}  // namespace heapwright::test
