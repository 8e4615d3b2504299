#include "analysis/report/files.hpp"

#include <cstdio>
#include <stdexcept>

#include "analysis/text.hpp"
#include "os/file.hpp"

namespace heapwright::analysis {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const std::string& path) {
  const std::string cause = os::last_error();
  throw std::runtime_error("cannot " + std::string(verb) + ' ' + path + ": " + cause);
}

}  // namespace

std::string read_text_file(const std::string& path, std::size_t max_bytes) {
  const os::File file = os::File::open_to_read(path.c_str());
  if (!file) fail_to("read", path);
  std::string text(max_bytes + 1, '\0');
  std::size_t filled = 0;
  for (;;) {
    const auto count = file.read_some(std::as_writable_bytes(std::span(text)).subspan(filled));
    if (!count) fail_to("read", path);
    if (*count == 0) break;
    filled += *count;
  }
  if (filled > max_bytes) throw std::runtime_error(path + " is larger than the limit of " + bytes_text(max_bytes));
  text.resize(filled);
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error(path + " holds zero bytes, so it is binary or UTF-16; save it as UTF-8 text");
  }
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

void write_text_file(const std::string& path, std::string_view text) {
  if (path == "-") {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
      fail_to("write", "to standard output");
    }
    return;
  }
  const os::File file = os::File::create(path.c_str());
  if (!file || !file.write_all(std::as_bytes(std::span(text)))) fail_to("write", path);
}

}  // namespace heapwright::analysis
