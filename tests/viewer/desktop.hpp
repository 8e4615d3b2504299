#pragma once

#include <memory>
#include <string>

namespace heapwright::test {

/// Does on an X display what a desktop's settings daemon and file manager do.
class Desktop {
 public:
  /// Throws if there is no such display.
  explicit Desktop(const std::string& display);
  ~Desktop();

  /// For the programs that start while this exists.
  void set_dots_per_inch(int dots) const;
  /// Drops a file, by the XDND protocol, on the window that is under the pointer. Throws if it is not taken.
  void drop(const std::string& uri) const;

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace heapwright::test
