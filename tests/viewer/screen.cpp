#include "tests/viewer/screen.hpp"

#include <regex.h>

#include <array>
#include <sstream>

namespace heapwright::test {
namespace {

constexpr const char* kDumpName = "screen.txt";

std::vector<std::string> viewer_command(std::vector<std::string> arguments, const std::string& size) {
  arguments.insert(arguments.begin(), {viewer_program(), "--size", size, "--dump-text", kDumpName});
  return arguments;
}

}  // namespace

Screen::Screen(const std::string& dump) {
  std::istringstream lines(dump);
  int left = 0, top = 0, width = 0, height = 0;
  for (std::string piece; lines >> left >> top >> width >> height && lines.ignore() && getline(lines, piece);) {
    text_ += piece + " | ";
    pieces_.emplace_back(piece, Point{left + width / 2, top + height / 2});
  }
}

std::optional<std::string> Screen::find(const std::string& pattern) const {
  regex_t expression;
  if (regcomp(&expression, pattern.c_str(), REG_EXTENDED) != 0) throw std::invalid_argument(pattern);
  std::array<regmatch_t, 2> groups{};
  const bool is_found = regexec(&expression, text_.c_str(), groups.size(), groups.data(), 0) == 0;
  regfree(&expression);
  const regmatch_t group = groups[groups[1].rm_so >= 0 ? 1 : 0];
  return is_found ? std::optional(text_.substr(group.rm_so, group.rm_eo - group.rm_so)) : std::nullopt;
}

double Screen::number(const std::string& pattern) const {
  std::string digits = find(pattern).value_or("-1");
  std::erase(digits, ',');
  return std::stod(digits);
}

Screen::Point Screen::place_of(const std::string& start) const {
  for (const auto& [piece, point] : pieces_) {
    if (piece.starts_with(start)) return point;
  }
  throw std::runtime_error(start + " is not shown in" + text_);
}

DrivenViewer::DrivenViewer(const Sandbox& box, const VirtualDisplay& display, std::vector<std::string> arguments,
                           const std::string& size)
    : box_(box),
      environment_{{"DISPLAY", display.name()}},
      process_(box.start(viewer_command(std::move(arguments), size), environment_)) {
  wait_for("Help");
  // With no window manager, the window is at the screen's corner and gets the keys while the pointer is on it.
  move_to({3, 3});
}

Screen DrivenViewer::screen() const { return Screen(box_.exists(kDumpName) ? box_.read(kDumpName) : ""); }

Screen DrivenViewer::wait_for(const std::string& pattern) const {
  Screen latest("");
  const bool has_stopped = wait_until([&] { return (latest = screen()).find(pattern) || !process_.is_running(); });
  if (has_stopped && latest.find(pattern)) return latest;
  throw std::runtime_error(pattern + " never appeared in" + latest.text() + '\n' + process_.err());
}

void DrivenViewer::xdotool(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), "xdotool");
  const Outcome outcome = box_.run(std::move(arguments), environment_);
  if (outcome.status != 0) throw std::runtime_error("xdotool failed: " + outcome.err);
}

void DrivenViewer::move_to(Screen::Point point) const {
  xdotool({"mousemove", std::to_string(point.x), std::to_string(point.y)});
}

void DrivenViewer::click(Screen::Point point) const {
  move_to(point);
  xdotool({"click", "1"});
}

void DrivenViewer::drag(Screen::Point from, Screen::Point to, const std::string& button) const {
  move_to(from);
  xdotool({"mousedown", button});
  move_to(to);
  xdotool({"mouseup", button});
}

}  // namespace heapwright::test
