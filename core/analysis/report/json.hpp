#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "analysis/symbols/source_frame.hpp"

namespace heapwright::analysis {

using Json = nlohmann::ordered_json;

/// A list of frames, as the schema has them.
Json stack_json(std::span<const SourceFrame> frames);

/// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);

/// A JSON object that starts with "schema": 1. It keeps text and no tree, because a big program's stacks would take
/// gigabytes as a tree. Each element of a list gets a line.
class JsonDocument {
 public:
  JsonDocument();

  /// Replaces what the key had.
  void set(std::string_view key, const Json& value);
  /// Makes the key a list, which is empty if it is new.
  void add_list(std::string_view key);
  void append(std::string_view list_key, const Json& element);

  [[nodiscard]] std::string text() const;

 private:
  struct Member {
    std::string key;
    std::string text;
    bool is_list = false;
  };
  Member& member(std::string_view key);

  std::vector<Member> members_;
};

}  // namespace heapwright::analysis
