#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/support/process/sandbox.hpp"

namespace heapwright::test {

/// What --dump-text wrote of a frame.
class Screen {
 public:
  struct Point {
    int x;
    int y;
  };

  explicit Screen(const std::string& dump);

  /// All of it, with " | " between and around the pieces.
  [[nodiscard]] const std::string& text() const { return text_; }
  /// The first group of an extended regular expression, or all of its match if it has none.
  [[nodiscard]] std::optional<std::string> find(const std::string& pattern) const;
  /// The first group, as a number that may have commas; -1 if there is no match.
  [[nodiscard]] double number(const std::string& pattern) const;
  /// The middle of the first piece that starts so. Throws if there is none.
  [[nodiscard]] Point place_of(const std::string& start) const;

 private:
  std::vector<std::pair<std::string, Point>> pieces_;
  std::string text_ = " | ";
};

/// The real viewer on a display, worked with xdotool.
class DrivenViewer {
 public:
  DrivenViewer(const Sandbox& box, const VirtualDisplay& display, std::vector<std::string> arguments,
               const std::string& size = "1280x720");

  [[nodiscard]] Screen screen() const;
  /// Throws, with what is shown instead, if the pattern never appears.
  Screen wait_for(const std::string& pattern) const;

  void xdotool(std::vector<std::string> arguments) const;
  void move_to(Screen::Point point) const;
  void click(Screen::Point point) const;
  void click(const std::string& text) const { click(screen().place_of(text)); }
  void drag(Screen::Point from, Screen::Point to, const std::string& button) const;

  Process& process() { return process_; }

 private:
  const Sandbox& box_;
  Sandbox::Environment environment_;
  Process process_;
};

}  // namespace heapwright::test
