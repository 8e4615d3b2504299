#pragma once

#include <cerrno>

namespace heapwright::os {

/// Restores errno at the end of a scope: a successful allocation must not change it.
class SavedErrno {
 public:
  SavedErrno() noexcept = default;
  SavedErrno(const SavedErrno&) = delete;
  SavedErrno& operator=(const SavedErrno&) = delete;
  ~SavedErrno() { errno = value_; }

 private:
  int value_ = errno;
};

}  // namespace heapwright::os
