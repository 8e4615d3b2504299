#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <heapwright/heapwright.hpp>
#include <mutex>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace heapwright::test {

constexpr std::size_t operator""_KiB(unsigned long long count) { return count << 10; }
constexpr std::size_t operator""_MiB(unsigned long long count) { return count << 20; }

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

inline bool is_filled_with(const void* block, std::size_t bytes, unsigned char value) {
  const auto* first = static_cast<const unsigned char*>(block);
  return bytes == 0 || (*first == value && std::memcmp(first, first + 1, bytes - 1) == 0);
}

template <class Work>
void on_threads(int count, Work work) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int index = 0; index < count; ++index) threads.emplace_back(work, index);
}

/// The same tests run in both builds. In the traced one, a fault that a test did not expect fails it.
class AllocatorTest : public testing::Test {
 protected:
  AllocatorTest() {
    const FaultCallback record = [](const FaultInfo& fault, void* context) {
      auto* test = static_cast<AllocatorTest*>(context);
      const std::scoped_lock lock(test->mutex_);
      test->faults_.emplace_back(fault.kind);
    };
    configure({.listen = false, .print_reports = false, .fault_callback = record, .fault_context = this});
  }
  ~AllocatorTest() override {
    configure({.fault_callback = nullptr});
    EXPECT_THAT(faults_, testing::IsEmpty());
  }

  /// The faults since the last call. The shipping build reports none.
  void expect_faults(const std::vector<std::string>& kinds) {
    EXPECT_EQ(std::exchange(faults_, {}), detail::kIsTraced ? kinds : std::vector<std::string>());
  }

  /// Whether blocks have canaries, and released ones are held back.
  static bool is_check_mode() { return detail::Arena({}).block_overhead_bytes() > 8; }

 private:
  std::mutex mutex_;
  std::vector<std::string> faults_;
};

}  // namespace heapwright::test
