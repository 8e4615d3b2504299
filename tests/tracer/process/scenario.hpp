#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>

// A program of scenarios runs the one that its first argument names.
namespace heapwright::test {

inline std::map<std::string_view, void (*)()>& scenarios() {
  static std::map<std::string_view, void (*)()> all;
  return all;
}

/// Tells the test, and waits for it to send SIGUSR1.
void pause_at(const char* word);

}  // namespace heapwright::test

#define SCENARIO(name)                                                                     \
  void name();                                                                             \
  const bool name##_is_listed = heapwright::test::scenarios().emplace(#name, name).second; \
  void name()

#define REQUIRE(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(99)))
