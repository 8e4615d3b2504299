#include "tests/support/process/sandbox.hpp"

#include <sys/stat.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>

namespace heapwright::test {

std::string built(const std::string& relative_path) { return BUILD_FOLDER "/" + relative_path; }
std::string source_path(const std::string& relative_path) { return SOURCE_FOLDER "/" + relative_path; }
bool is_emulated() { return !std::string_view(EMULATOR).empty(); }

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

// Not under TMPDIR, which may be too long for a socket's path.
Sandbox::Sandbox() : folder_("/tmp/heapwright-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr || mkdir(runtime_folder().c_str(), 0700) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make " + folder_);
  }
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Sandbox::socket_path(int pid) const { return runtime_folder() + '/' + std::to_string(pid) + ".sock"; }

bool Sandbox::exists(const std::string& name) const { return std::filesystem::exists(path(name)); }

std::string Sandbox::write(const std::string& name, const std::string& contents) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  std::ofstream file(path(name), std::ios::binary);
  if (!(file << contents << std::flush)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path(name));
  }
  return path(name);
}

Command Sandbox::command(std::vector<std::string> arguments, Environment environment) const {
  environment.emplace("HEAPWRIGHT_RUNTIME_DIR", runtime_folder());
  environment.emplace("XDG_CONFIG_HOME", path(".config"));
  environment.emplace("DEBUGINFOD_URLS", "");
  if (is_emulated() && arguments.at(0).starts_with(BUILD_FOLDER)) arguments.insert(arguments.begin(), EMULATOR);
  return {.arguments = std::move(arguments), .environment = std::move(environment), .folder = folder_};
}

Outcome Sandbox::run(std::vector<std::string> arguments, Environment environment) const {
  return start(std::move(arguments), std::move(environment)).wait();
}

Process Sandbox::start(std::vector<std::string> arguments, Environment environment) const {
  return Process(command(std::move(arguments), std::move(environment)));
}

Outcome Sandbox::heapwright(std::vector<std::string> arguments, Environment environment) const {
  arguments.insert(arguments.begin(), cli_program());
  return run(std::move(arguments), std::move(environment));
}

VirtualDisplay::VirtualDisplay(const std::string& size)
    : server_(
          {.arguments = {"Xvfb", "-displayfd", "1", "-screen", "0", size + "x24", "-nolisten", "tcp", "-noreset"}}) {
  const auto is_ready = [&] { return server_.out().ends_with('\n'); };
  if (!wait_until([&] { return is_ready() || !server_.is_running(); }) || !is_ready()) {
    throw std::runtime_error("Xvfb did not start: " + server_.err());
  }
  name_ = ':' + std::to_string(std::stoi(server_.out()));
}

// SIGTERM lets the server remove its socket.
VirtualDisplay::~VirtualDisplay() { server_.stop(SIGTERM); }

}  // namespace heapwright::test
