#include "tracer/stream/capture_file.hpp"

#include <algorithm>

#include "tracer/stream/complain.hpp"

namespace heapwright::tracer {
namespace {

/// The rest is left for the names that `run` stores at the end.
constexpr std::uint64_t share_of_events(std::uint64_t limit_bytes) noexcept { return limit_bytes - limit_bytes / 8; }

}  // namespace

bool CaptureFile::Part::write(Bytes chunk) noexcept {
  bytes += chunk.size();
  return file.write_all(chunk);
}

void CaptureFile::open(os::File file, std::string_view path, std::uint64_t limit_bytes) noexcept {
  close();
  current_ = {std::move(file)};
  path_ = os::Path(path);
  real_path_ = os::real_path_of_ordinary_file(path_.c_str());
  limit_bytes_ = limit_bytes;
  if (limit_bytes != 0 && (real_path_.empty() || !successor_path().view().ends_with(".next"))) {
    complain("the size of ", path, " is not limited: it must be an ordinary file, with a path under 1,000 bytes");
    limit_bytes_ = 0;
  }
  full_bytes_ = share_of_events(limit_bytes_);
  has_passed_limit_ = false;
  error_ = nullptr;
}

void CaptureFile::close() noexcept {
  if (successor_.file) os::remove_file(successor_path().c_str());
  current_ = {};
  successor_ = {};
  is_successor_ready_ = false;
}

void CaptureFile::fail(const char* cause) noexcept {
  error_ = cause;
  close();
  complain("cannot write ", path_.view(), ": ", error_, "; the program goes on, and the capture is incomplete");
}

void CaptureFile::write(Bytes chunk) noexcept {
  if (is_successor_ready_ && current_.bytes + chunk.size() > full_bytes_) hand_over();
  if (!current_.file) return;
  if (chunk.empty()) return fail("out of memory");
  if (!current_.write(chunk)) return fail(os::last_error());
  write_to_successor(chunk);
  if (limit_bytes_ != 0 && current_.bytes > limit_bytes_ && !std::exchange(has_passed_limit_, true)) {
    complain(path_.view(), " passes its limit of ", limit_bytes_ >> 20,
             " MiB, which is too little for the live blocks and their stacks");
  }
}

bool CaptureFile::begin_successor() noexcept {
  if (limit_bytes_ == 0 || !current_.file || successor_.file || current_.bytes < full_bytes_ / 2) return false;
  successor_ = {os::File::create_exclusively(successor_path().c_str())};
  if (!successor_.file) fail(os::last_error());
  return static_cast<bool>(successor_.file);
}

void CaptureFile::write_to_successor(Bytes chunk) noexcept {
  if (!successor_.file) return;
  if (chunk.empty()) return fail("out of memory");
  if (!successor_.write(chunk)) fail(os::last_error());
}

// The next sync must fit into the second half of a file, or the game would do nothing but sync.
void CaptureFile::note_successor_is_ready() noexcept {
  if (!successor_.file || std::exchange(is_successor_ready_, true)) return;
  full_bytes_ = std::max(share_of_events(limit_bytes_), 2 * successor_.bytes);
}

bool CaptureFile::is_successor_late() const noexcept {
  return successor_.file && !is_successor_ready_ && current_.bytes > full_bytes_ / 8 * 5;
}

void CaptureFile::hand_over() noexcept {
  if (!os::rename_file(successor_path().c_str(), real_path_.c_str())) return fail(os::last_error());
  current_ = std::exchange(successor_, {});
  is_successor_ready_ = false;
}

}  // namespace heapwright::tracer
