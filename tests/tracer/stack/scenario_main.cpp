// stack-scenarios NAME: captures stacks in one situation, and aborts if one is wrong.
#include "tests/tracer/stack/checked_capture.hpp"
#include "tests/tracer/stack/scenarios.hpp"

int main(int argc, char** argv) {
  using namespace heapwright::test;
  start_capturing();
  for (const auto scenarios : {stack_scenarios(), process_scenarios()}) {
    for (const StackScenario& scenario : scenarios) {
      if (argc != 2 || scenario.name != argv[1]) continue;
      scenario.run();
      return 0;
    }
  }
  return 2;
}
