#pragma once

#include <gmock/gmock.h>

#include "tests/support/named_capture.hpp"

namespace heapwright::test {

using testing::HasSubstr;
using testing::Not;

class CliTest : public testing::Test {
 protected:
  /// What jq makes of a JSON file, on one line.
  [[nodiscard]] std::string query(const std::string& file, const std::string& filter) const {
    const Outcome outcome = box.run({"jq", "-cj", filter, file});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome.out;
  }

  void expect_valid(const std::string& file, const std::string& schema) const {
    const Outcome outcome = box.run({"/usr/bin/python3", "-m", "jsonschema", "--instance", file, schema});
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
  void expect_valid_report(const std::string& file) const {
    expect_valid(file, source_path("docs/schema/report.schema.json"));
  }

  void expect_refusal(const std::vector<std::string>& arguments, const std::string& words) const {
    const Outcome outcome = box.heapwright(arguments);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(words));
    EXPECT_EQ(outcome.out, "");
  }

  Sandbox box;
  const std::string subject = test_program("cli_subject");
};

}  // namespace heapwright::test
