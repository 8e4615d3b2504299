#include "reports.hpp"

namespace heapwright::test {
namespace {

Outcome check_layers_with(const std::string& file, const std::string& text) {
  const Sandbox box;
  box.write("cli/main.cpp", "#include \"analysis/model/capture.hpp\"\n");
  box.write(file, text + '\n');
  return box.run({source_path("scripts/check-layers"), box.folder()});
}

TEST(Layers, ALineThatIsRightInOneLayerIsRefusedInAnother) {
  for (const auto& [line, right, wrong] :
       {std::tuple("#include \"analysis/model/state.hpp\"", "viewer/a.cpp", "tracer/guard/a.cpp"),
        std::tuple("#include \"tracer/guard/slab.hpp\"", "tracer/runtime/a.cpp", "core/analysis/a.cpp"),
        std::tuple("#include \"format/event.hpp\"", "core/analysis/a.hpp", "core/alloc/a.hpp"),
        std::tuple("#include <sys/mman.h>", "core/os/a.cpp", "tracer/guard/a.cpp"),
        std::tuple("#include <fmt/core.h>", "cli/a.cpp", "core/alloc/a.cpp"),
        std::tuple("#include <execinfo.h>", "core/os/a.cpp", "core/alloc/a.cpp"),
        std::tuple("#include \"tracer/guard/slab.hpp\"", "tracer/preload/a.cpp", "tracer/stream/a.cpp"),
        std::tuple("#include \"viewer/tabs/ui.hpp\"", "viewer/shell/a.cpp", "viewer/worker/a.cpp"),
        std::tuple("#include \"analysis/model/cursor.hpp\"", "viewer/worker/a.cpp", "viewer/tabs/a.cpp"),
        std::tuple("#include \"os/pages.hpp\"", "core/format/a.cpp", "core/unlisted/a.cpp"),
        std::tuple("#ifdef __ANDROID__", "core/os/a.hpp", "core/alloc/a.cpp"),
        std::tuple("#if defined(__x86_64__)", "core/os/a.hpp", "tracer/stack/a.hpp")}) {
    EXPECT_EQ(check_layers_with(right, line).status, 0) << line;
    const Outcome refused = check_layers_with(wrong, line);
    EXPECT_EQ(refused.status, 1) << refused;
    EXPECT_THAT(refused.out, testing::StartsWith(std::string(wrong) + ":1:"));
  }
}

}  // namespace
}  // namespace heapwright::test
