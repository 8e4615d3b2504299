#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/support/process/process.hpp"

namespace heapwright::test {

/// Paths of what the build made. A test names the targets that it runs in DEPENDS.
std::string built(const std::string& relative_path);
inline std::string cli_program() { return built("bin/heapwright"); }
inline std::string viewer_program() { return built("bin/heapwright-viewer"); }
inline std::string demo_program() { return built("bin/heapwright-demo"); }
/// A program whose target is defined under tests/.
inline std::string test_program(const std::string& name) { return built("tests/bin/" + name); }
std::string source_path(const std::string& relative_path);
/// Whether the build's programs run in an emulator, which a Sandbox puts in front of them.
bool is_emulated();

/// Throws if the file cannot be read.
std::string read_file(const std::string& path);

/// A temporary folder that is removed with this object. Commands run in it, with a runtime folder and a config
/// folder of their own, so that tests never see each other's games or the user's.
class Sandbox {
 public:
  using Environment = std::map<std::string, std::string>;

  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }
  [[nodiscard]] std::string runtime_folder() const { return path(".run"); }
  [[nodiscard]] std::string socket_path(int pid) const;

  [[nodiscard]] bool exists(const std::string& name) const;
  [[nodiscard]] std::string read(const std::string& name) const { return read_file(path(name)); }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& contents) const;

  /// To adjust before it is run.
  [[nodiscard]] Command command(std::vector<std::string> arguments, Environment environment = {}) const;
  Outcome run(std::vector<std::string> arguments, Environment environment = {}) const;
  [[nodiscard]] Process start(std::vector<std::string> arguments, Environment environment = {}) const;
  /// Runs bin/heapwright with these arguments.
  Outcome heapwright(std::vector<std::string> arguments, Environment environment = {}) const;

 private:
  std::string folder_;
};

/// An Xvfb server on a free display number.
class VirtualDisplay {
 public:
  explicit VirtualDisplay(const std::string& size = "1600x900");
  VirtualDisplay(const VirtualDisplay&) = delete;
  VirtualDisplay& operator=(const VirtualDisplay&) = delete;
  ~VirtualDisplay();

  /// The value for DISPLAY.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Process server_;
  std::string name_;
};

}  // namespace heapwright::test
