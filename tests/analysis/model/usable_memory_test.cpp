#include "os/usable_memory.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "os/processes.hpp"

namespace heapwright::os {
namespace {

TEST(UsableMemory, IsTheLeastOfTheMachineItsGroupsAndItsLimits) {
  const os::TemporaryFolder root;
  const auto after_writing = [&root](const char* name, const char* text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
    return usable_memory_bytes(root.path());
  };
  EXPECT_EQ(usable_memory_bytes(root.path()), 0);
  EXPECT_EQ(after_writing("proc/meminfo", "MemTotal:       1000 kB\nMemFree:  10 kB\n"), 1'024'000);
  EXPECT_EQ(after_writing("proc/self/limits", "Max data size   unlimited   unlimited   bytes\n"), 1'024'000);
  EXPECT_EQ(after_writing("proc/self/cgroup", "4:memory:/old\n0::/jobs/ours\n"), 1'024'000);
  EXPECT_EQ(after_writing("sys/fs/cgroup/jobs/ours/memory.max", "max\n"), 1'024'000);
  EXPECT_EQ(after_writing("sys/fs/cgroup/jobs/theirs/memory.max", "5\n"), 1'024'000);
  EXPECT_EQ(after_writing("sys/fs/cgroup/jobs/memory.max", "900\n"), 900);
  EXPECT_EQ(after_writing("sys/fs/cgroup/memory.max", "800\n"), 800);
  EXPECT_EQ(after_writing("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "700\n"), 700);
  EXPECT_EQ(after_writing("proc/self/limits", "Max data size   600   unlimited   bytes\n"), 600);
  EXPECT_EQ(after_writing("proc/self/limits", "Max address space   500   550   bytes\n"), 500);
}

}  // namespace
}  // namespace heapwright::os
