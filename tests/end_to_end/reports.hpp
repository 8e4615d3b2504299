#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/support/process/sandbox.hpp"

namespace heapwright::test {

using Json = nlohmann::json;

struct Checked {
  Outcome outcome;
  Json report;
};

/// `heapwright check` with these arguments, and the JSON that it wrote.
inline Checked check(const Sandbox& box, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"check", "--json", "check.json"});
  const Outcome outcome = box.heapwright(arguments);
  return {outcome, box.exists("check.json") ? Json::parse(box.read("check.json")) : Json::object()};
}

/// The entries of a list whose `key` has this value.
inline std::vector<Json> entries_with(const Json& list, const std::string& key, const std::string& value) {
  std::vector<Json> found;
  for (const Json& entry : list) {
    if (entry.at(key) == value) found.push_back(entry);
  }
  return found;
}

inline std::uint64_t sum_of(const std::vector<Json>& entries, const std::string& key) {
  std::uint64_t sum = 0;
  for (const Json& entry : entries) sum += entry.at(key).get<std::uint64_t>();
  return sum;
}

/// "file.cpp:12" for the line of a project source that holds the text.
inline std::string place_of(const std::string& relative_path, const std::string& text) {
  const std::string source = read_file(source_path(relative_path));
  const std::size_t offset = source.find(text);
  if (offset == std::string::npos) throw std::runtime_error(relative_path + " does not hold: " + text);
  const auto line = std::count(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(offset), '\n') + 1;
  return relative_path.substr(relative_path.rfind('/') + 1) + ':' + std::to_string(line);
}

/// The same for the innermost frame of a stack.
inline std::string place_of(const Json& stack) {
  const std::string file = stack.at(0).at("file");
  return file.substr(file.rfind('/') + 1) + ':' + stack.at(0).at("line").dump();
}

}  // namespace heapwright::test
