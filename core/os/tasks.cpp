#include "os/tasks.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "os/saved_errno.hpp"

namespace heapwright::os {

Task current_task() noexcept { return {getpid(), gettid()}; }

bool has_ended(Task task) noexcept {
  const SavedErrno saved;
  return syscall(SYS_tgkill, task.process, task.thread, 0) != 0 && errno == ESRCH;
}

}  // namespace heapwright::os
