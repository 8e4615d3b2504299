#include "os/own_process.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "os/file.hpp"
#include "os/saved_errno.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void _IO_list_lock() noexcept;
extern "C" void _IO_list_unlock() noexcept;
extern "C" void _IO_list_resetlock() noexcept;
// NOLINTEND(readability-identifier-naming)

namespace heapwright::os {
namespace {

const link_map* module_at(const void* address) noexcept {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

}  // namespace

std::uint32_t this_process_id() noexcept { return static_cast<std::uint32_t>(getpid()); }

std::string_view read_command_line(std::span<char> into) noexcept {
  const auto size = File::open_to_read("/proc/self/cmdline").read_at(0, std::as_writable_bytes(into));
  return {into.data(), size.value_or(0)};
}

Path folder_of_module(const void* address) noexcept {
  const link_map* module = module_at(address);
  std::array<char, PATH_MAX> path{};
  if (module == nullptr || realpath(module->l_name, path.data()) == nullptr) return {};
  return Path(std::string_view(path.data(), std::strrchr(path.data(), '/')));
}

bool is_c_library_internal(std::uintptr_t return_address) noexcept {
  // These two allocate for their caller, and are short.
  constexpr std::uintptr_t kFunctionBytes = 64;
  if (return_address - reinterpret_cast<std::uintptr_t>(&strdup) < kFunctionBytes ||
      return_address - reinterpret_cast<std::uintptr_t>(&strndup) < kFunctionBytes) {
    return false;
  }
  const link_map* module = module_at(reinterpret_cast<const void*>(return_address));
  return module != nullptr && (module == module_at(gnu_get_libc_version()) ||
                               module == module_at(reinterpret_cast<const void*>(getauxval(AT_BASE))));
}

// A game that loads the tracer as a plugin has the C library before it, and never calls the tracer's own.
void* next_definition(const char* name) noexcept {
  void* next = dlsym(RTLD_NEXT, name);
  return next != nullptr ? next : dlsym(RTLD_DEFAULT, name);
}

bool is_defined_ahead_of(const void* own, const char* name) noexcept {
  const SavedErrno saved;
  void* function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr || module_at(function) == module_at(own)) return false;
  // A program that is not position-independent and takes a function's address gets a stub, which is no definition.
  Dl_info module{};
  void* symbol = nullptr;
  return dladdr1(function, &module, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr ||
         static_cast<const ElfW(Sym)*>(symbol)->st_shndx != SHN_UNDEF;
}

void* cxx_runtime_function(const char* name) noexcept {
  void* function = dlsym(RTLD_NEXT, name);
  for (const char* library : {"libstdc++.so.6", "libc++.so.1"}) {
    void* handle = function == nullptr ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (handle != nullptr) function = dlsym(handle, name);
  }
  return function;
}

int on_fork(void (*before)(), void (*in_parent)(), void (*in_child)(), void* module) noexcept {
  using Register = int(void (*)(), void (*)(), void (*)(), void*);
  return reinterpret_cast<Register*>(next_definition("__register_atfork"))(before, in_parent, in_child, module);
}

void zero_in_children(void* byte) noexcept {
  const SavedErrno saved;
  madvise(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(byte) & -getauxval(AT_PAGESZ)), 1, MADV_WIPEONFORK);
}

void lock_streams() noexcept { _IO_list_lock(); }

void unlock_streams(bool is_in_child) noexcept { is_in_child ? _IO_list_resetlock() : _IO_list_unlock(); }

void add_to_environment(const char* name, const char* value) noexcept { setenv(name, value, 1); }

void on_exit(void (*run)(int, void*)) noexcept { ::on_exit(run, nullptr); }

void end_process_now(int status) noexcept {
  for (;;) syscall(SYS_exit_group, status);
}

void trap_into_debugger() noexcept { raise(SIGTRAP); }

}  // namespace heapwright::os
