#include "analysis/report/json.hpp"

#include <nlohmann/json.hpp>

namespace heapwright::analysis {

Json stack_json(std::span<const SourceFrame> frames) {
  Json stack = Json::array();
  for (const SourceFrame& frame : frames) {
    Json& entry = stack.emplace_back();
    entry["function"] = frame.function;
    entry["file"] = frame.file;
    entry["line"] = frame.line;
    entry["module"] = frame.module;
    entry["offset"] = frame.offset;
    entry["inlined"] = frame.inlined;
  }
  return stack;
}

std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

JsonDocument::JsonDocument() { set("schema", 1); }

JsonDocument::Member& JsonDocument::member(std::string_view key) {
  for (Member& known : members_) {
    if (known.key == key) return known;
  }
  return members_.emplace_back(Member{.key = std::string(key)});
}

void JsonDocument::set(std::string_view key, const Json& value) { member(key).text = json_text(value); }

void JsonDocument::add_list(std::string_view key) { member(key).is_list = true; }

void JsonDocument::append(std::string_view list_key, const Json& element) {
  add_list(list_key);
  std::string& text = member(list_key).text;
  text.append(text.empty() ? "\n    " : ",\n    ").append(json_text(element));
}

std::string JsonDocument::text() const {
  std::string text;
  for (const Member& each : members_) {
    text.append(text.empty() ? "{\n  " : ",\n  ").append(json_text(each.key)).append(each.is_list ? ": [" : ": ");
    text.append(each.text).append(!each.is_list ? "" : each.text.empty() ? "]" : "\n  ]");
  }
  return text.append("\n}\n");
}

}  // namespace heapwright::analysis
