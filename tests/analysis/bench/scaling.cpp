// How the analysis scales with events and with live blocks. Usage: analysis_scaling FOLDER [EVENTS]
// Each measurement is a process of its own, whose CPU time and peak memory are reported.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <random>

#include "analysis/model/cursor.hpp"
#include "analysis/questions/frames.hpp"
#include "analysis/questions/holes.hpp"
#include "analysis/sizing/heap_sizes.hpp"
#include "analysis/text.hpp"
#include "tests/support/capture_builder.hpp"

namespace heapwright::analysis {
namespace {

struct Cost {
  double seconds;
  double mebibytes;
};

Cost in_child(const std::function<void()>& job) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    job();
    std::exit(0);
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0) throw std::runtime_error("a measurement failed");
  return {static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
              static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
          static_cast<double>(usage.ru_maxrss) / 1024};
}

/// Each step replaces a block that is picked at random, which is the worst case for the caches.
void write_churn(const std::string& path, std::uint64_t events, std::size_t live_blocks) {
  test::CaptureBuilder builder;
  const auto heap = builder.heap("churn", 1ULL << 32);
  std::vector<StackId> stacks;
  for (std::uint64_t site = 1; site <= 1000; ++site)
    stacks.push_back(builder.stack({site, 0x1000 + site % 32, 0x2000}));
  std::mt19937_64 random(1);
  const auto allocate = [&] {
    const std::uint64_t bits = random();
    return builder.allocate(heap, 16 + bits % 512, stacks[(bits >> 16) % stacks.size()],
                            {.latency_ns = static_cast<std::uint32_t>(20 + (bits >> 32) % 40)});
  };
  std::vector<std::uint64_t> blocks(live_blocks);
  std::ranges::generate(blocks, allocate);
  for (std::uint64_t written = live_blocks; written < events; written += 2) {
    std::uint64_t& block = blocks[random() % live_blocks];
    builder.release(heap, block);
    block = allocate();
    if (written % 10'000 == 0) builder.frame();
  }
  builder.end();
  builder.save(path);
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void measure_seeks(const std::string& path) {
  const double start = cpu_seconds();
  load_capture(path);
  const double replay = cpu_seconds() - start;
  const Capture capture = load_capture(path, {}, CaptureOptions::interactive());
  Cursor cursor(capture);
  std::mt19937_64 random(2);
  std::vector<double> seeks(100);
  for (double& seconds : seeks) {
    const double before = cpu_seconds();
    cursor.seek(random() % capture.head().position());
    seconds = cpu_seconds() - before;
  }
  std::ranges::sort(seeks);
  fmt::print("\nOf 100 random seeks the median takes 1/{:.0f} and the slowest 1/{:.0f} of a full replay ({:.2f} s).\n",
             replay / seeks[50], replay / seeks.back(), replay);
}

void compare(const std::string& title, const std::string& small, const std::string& large) {
  using Job = void (*)(const std::string&);
  const std::array<std::pair<const char*, Job>, 5> jobs{{
      {"replay, as `report`", [](const std::string& path) { load_capture(path); }},
      {"opening in the viewer", [](const std::string& path) { load_capture(path, {}, CaptureOptions::interactive()); }},
      {"`frames`", [](const std::string& path) { busiest_frames(load_capture(path), {}); }},
      {"`holes`",
       [](const std::string& path) {
         const Capture capture = load_capture(path);
         find_holes(capture.head(), capture.definitions(), AllocatorId{1});
       }},
      {"`size`", [](const std::string& path) { size_heaps(load_capture(path), {}, 25); }},
  }};
  fmt::print("\n| {} | CPU time | Ratio | Peak memory | Ratio |\n|---|---|---|---|---|\n", title);
  for (const auto& job : jobs) {
    const Cost low = in_child([&] { job.second(small); });
    const Cost high = in_child([&] { job.second(large); });
    fmt::print("| {} | {:.2f} s, {:.2f} s | {:.1f} | {:.0f} MiB, {:.0f} MiB | {:.2f} |\n", job.first, low.seconds,
               high.seconds, high.seconds / low.seconds, low.mebibytes, high.mebibytes, high.mebibytes / low.mebibytes);
  }
}

void measure_all(const std::filesystem::path& folder, std::uint64_t events) {
  const std::string base = folder / "base.hwcap";
  const std::string longer = folder / "longer.hwcap";
  const std::string fuller = folder / "fuller.hwcap";
  in_child([&] { write_churn(base, events, events / 100); });
  in_child([&] { write_churn(longer, 10 * events, events / 100); });
  in_child([&] { write_churn(fuller, events, events / 10); });
  compare(fmt::format("{} against {} events, {} live blocks", count_text(events), count_text(10 * events),
                      count_text(events / 100)),
          base, longer);
  in_child([&] { measure_seeks(longer); });
  compare(fmt::format("{} against {} live blocks, {} events", count_text(events / 100), count_text(events / 10),
                      count_text(events)),
          base, fuller);
  for (const std::string& path : {base, longer, fuller}) std::filesystem::remove(path);
}

}  // namespace
}  // namespace heapwright::analysis

int main(int count, char** words) {
  const std::uint64_t events = count == 3 ? std::strtoull(words[2], nullptr, 10) : 10'000'000;
  if (count < 2 || count > 3 || events < 1000 || !std::filesystem::is_directory(words[1])) {
    fmt::print(stderr, "usage: analysis_scaling FOLDER [EVENTS, at least 1000]\n");
    return 2;
  }
  heapwright::analysis::measure_all(words[1], events);
}
