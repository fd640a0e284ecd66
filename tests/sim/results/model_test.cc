// The result model: how launches add up, and that its JSON can be read back.
#include <gmock/gmock.h>

#include "sim/config/load.h"
#include "sim/results/json/statistics_file.h"
#include "sim/results/model/metrics.h"
#include "tests/scratch_folder.h"

namespace heddle::sim::results {
namespace {

constexpr Peaks kPeaks{.smCount = 4, .warpsPerSm = 64};

// The launch is timed unless it has no cycles.
LaunchEntry launchOf(const std::string& name, uint64_t cycles, uint32_t blocks = 1) {
  LaunchEntry launch;
  launch.name = name;
  launch.timed = cycles != 0;
  launch.cycles = cycles;
  launch.time = {505 * cycles};
  launch.shape.grid = {blocks};
  launch.counters[Counter::WarpInstructions] = 100;
  return launch;
}

std::vector<KernelSum> sumsOf(const std::vector<LaunchEntry>& launches,
                              Grouping grouping = Grouping::ByName) {
  KernelSums sums(grouping);
  for (const LaunchEntry& launch : launches) sums.add(launch);
  return std::move(sums).finish(kPeaks);
}

TEST(Sums, CountsCoverEveryLaunchAndRatiosTheTimedOnes) {
  std::vector launches{launchOf("k", 0), launchOf("k", 10), launchOf("k", 10)};
  launches[0].counters[Counter::L2ReadSectors] = 5000;
  launches[1].counters[Counter::L2ReadSectors] = 2;
  launches[1].counters[Counter::L2ReadHitSectors] = 1;
  launches[2].counters[Counter::L2ReadSectors] = 1;
  const KernelSum kernel = sumsOf(launches).at(0);
  EXPECT_EQ(kernel.all[Counter::WarpInstructions], 300);
  EXPECT_EQ(kernel.timed[Counter::WarpInstructions], 200);
  EXPECT_EQ(kernel.all.ratios.l2HitRate, 1.0 / 3);
}

TEST(Sums, TheFirstOfTheLongestLaunchesGivesTheShape) {
  const auto kernels =
      sumsOf({launchOf("k", 0, 1), launchOf("k", 9, 2), launchOf("k", 9, 3), launchOf("k", 8, 4)});
  EXPECT_EQ(kernels.at(0).longest.grid.x, 2U);
}

TEST(Sums, KernelsGoByTimeThenInstructionsThenFirstLaunch) {
  const auto kernels = sumsOf({launchOf("z", 2), launchOf("a", 2), launchOf("twice", 2),
                               launchOf("twice", 0), launchOf("long", 3)});
  std::string order;
  for (const KernelSum& kernel : kernels) order += kernel.name + " ";
  EXPECT_EQ(order, "long twice z a ");
}

TEST(Sums, NamesakesAreApartOnlyWhereTheirCodeMatters) {
  std::vector launches{launchOf("k", 1), launchOf("k", 1), launchOf("k", 1)};
  launches[0].profile = launches[2].profile = 0;
  launches[1].profile = 1;
  EXPECT_EQ(sumsOf(launches).size(), 1U);
  const auto apart = sumsOf(launches, Grouping::ByNameAndProfile);
  ASSERT_EQ(apart.size(), 2U);
  EXPECT_EQ(apart[0].launches.all, 2U);
  EXPECT_EQ(apart[1].profile, 1U);
}

TEST(StatisticsFile, WhatIsReadIsWrittenAgainUnchanged) {
  const GpuConfig config = loadConfig("h100");
  std::vector<LaunchEntry> launches{launchOf("k\"", 1'000'000'000'001, 7)};
  LaunchEntry& launch = launches[0];
  for (size_t i = 0; i < kCounterNames.size(); ++i) launch.counters.values[i] = 1000 + i;
  for (size_t i = 0; i < kWarpStateNames.size(); ++i) launch.warpStates.values[i] = 2000 + i;
  launch.profile = 0;
  launch.unitCycles = {{{"a\"lu", 5}}};
  Statistics run{.peaks = peaksOf(config),
                 .total = {launch, {1, 1, 0}, {2, {1500}, 3, 4, 5, 6}},
                 .devices = 1,
                 .partial = true,
                 .partialReason = "why",
                 .faults = {"one", "two"},
                 .profiles = {{"k\"", "k", "k.ptx", 1, {{launch, "k", 3, "ret;", {"end"}, 0, 9}}}},
                 .sources = {{"k.cu", "text\n"}, {"lost.cu"}},
                 .activity = ActivitySeries{200, {0, 400}, {std::vector<uint64_t>{8, 9}}}};
  const auto written = [&] {
    std::string text;
    writeStatistics(
        run, config, [&](const LaunchVisitor& visit) { visit(launches.at(0)); },
        [&](std::string_view part) { text += part; });
    return text;
  };
  const std::string first = written();
  const test::ScratchFolder folder;
  std::ofstream(folder.path("run.json")) << first;
  launches.clear();
  run =
      readStatistics(folder.path("run.json"), Grouping::ByName,
                     [&](const LaunchEntry& read, size_t /*kernel*/) { launches.push_back(read); });
  EXPECT_EQ(written(), first);
  EXPECT_EQ(run.kernels.at(0).all.time.picoseconds, 505'000'000'000'505U);

  // Every row of counters.h is a metric that a suite, a sweep or a diff can name.
  const Metrics metrics = metricsOf(run.total);
  for (size_t i = 0; i < kCounterNames.size(); ++i)
    EXPECT_EQ(metrics.find(kCounterNames[i].key), 1000 + i);
  for (size_t i = 0; i < kWarpStateNames.size(); ++i)
    EXPECT_EQ(metrics.find("warp_states." + std::string(kWarpStateNames[i].key)), 2000 + i);
}

}  // namespace
}  // namespace heddle::sim::results
