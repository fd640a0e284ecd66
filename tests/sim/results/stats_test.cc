#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "sim/config/load.h"
#include "sim/results/launch_chooser.h"
#include "sim/results/run_record.h"
#include "tests/scratch_folder.h"

namespace heddle::sim {
namespace {

using testing::HasSubstr;

constexpr const char* kScale = "_ZN2ns5scaleIfEEvPT_i";

LaunchResult resultOf(const std::string& kernel, uint64_t id, uint64_t cycles) {
  auto program = std::make_shared<Program>();
  program->name = kernel;
  LaunchResult result{.id = id,
                      .launch = {.program = program, .grid = {4000, 2}, .block = {64}},
                      .occupancy = {.blocksPerSm = 16, .warpsPerSm = 32, .limit = "registers"},
                      .timed = cycles != 0,
                      .cycles = cycles,
                      .duration = cycles * 505};
  result.counters[Counter::WarpInstructions] = 1000;
  result.counters[Counter::IssuedUops] = 1500;
  result.counters[Counter::ActiveSmCycles] = cycles;
  result.counters[Counter::WarpCycles] = 16 * cycles;
  result.warpStates[WarpState::Barrier] = 12 * cycles;
  result.warpStates[WarpState::Issuing] = 4 * cycles;
  return result;
}

class Report : public testing::Test {
 protected:
  // Returns the summary.
  std::string finish(const std::string& endedEarly = "") {
    testing::internal::CaptureStderr();
    report.finish(endedEarly);
    stats = nlohmann::ordered_json::parse(folder.read("stats.json"));
    return testing::internal::GetCapturedStderr();
  }

  test::ScratchFolder folder;
  RunReport report{{.config = loadConfig("h100"), .statsPath = folder.path("stats.json")}};
  RunRecorder recorder{report.options()};
  nlohmann::ordered_json stats;
};

TEST_F(Report, DistrustsKernelsThatDifferMuchFromTheirCubins) {
  const auto launch = [&](const std::string& name, CompiledKernel cubin) {
    LaunchResult result = resultOf(name, 0, 1000);
    auto program = std::make_shared<Program>();
    program->name = name;
    program->codeBytes = 8192;
    program->compiled = cubin;
    result.launch.program = program;
    recorder.addLaunch(result);
  };
  launch("alike", {.frameBytes = 16, .codeBytes = 10'000});
  launch("longer", {.codeBytes = 32'768});
  launch("spilling", {.frameBytes = 256, .codeBytes = 8192});
  const std::string summary = finish();

  EXPECT_EQ(stats["kernels"][0]["cubin"]["differs"], false);
  EXPECT_EQ(stats["kernels"][1]["cubin"]["differs"], true);
  EXPECT_EQ(stats["kernels"][2]["cubin"]["differs"], true);
  EXPECT_THAT(summary, HasSubstr("the time of longer: it has 8.00 KiB of code and a frame of 0 B, "
                                 "but its cubin has 32.0 KiB and 0 B"));
  EXPECT_THAT(summary, HasSubstr("the time of spilling"));
  EXPECT_THAT(summary, testing::Not(HasSubstr("the time of alike")));
}

TEST_F(Report, AddsUpLaunchesAndKeepsUntimedOnesOutOfRatios) {
  recorder.addLaunch(resultOf(kScale, 0, 1001));
  recorder.addCopy(CopyKind::HostToDevice, 4096, 2'500'000);
  recorder.addLaunch(resultOf("f", 1, 0));
  recorder.addLaunch(resultOf(kScale, 2, 1999));
  const std::string summary = finish();

  EXPECT_EQ(stats["format"], 1);
  EXPECT_EQ(stats["partial"], false);
  ASSERT_EQ(stats["kernels"].size(), 3U);
  EXPECT_EQ(stats["kernels"][0]["demangled_name"], "void ns::scale<float>(float*, int)");
  EXPECT_EQ(stats["kernels"][0]["time_ns"], 505.505);
  EXPECT_EQ(stats["kernels"][0]["grid"], nlohmann::ordered_json({4000, 2, 1}));
  EXPECT_EQ(stats["kernels"][1]["demangled_name"], "f");
  EXPECT_EQ(stats["total"]["cycles"], 3000);
  EXPECT_EQ(stats["total"]["warp_instructions"], 3000);
  EXPECT_EQ(stats["total"]["ipc"], 1.0);
  EXPECT_EQ(stats["total"]["occupancy"], 0.25);
  EXPECT_EQ(stats["total"]["copy_time_ns"], 2500.0);
  EXPECT_EQ(stats["total"]["host_to_device_bytes"], 4096);
  EXPECT_EQ(configToYaml(configFromYaml(stats["config"].dump())), configToYaml(loadConfig("h100")));

  EXPECT_THAT(summary, HasSubstr("3 launches, 2 timed"));
  EXPECT_THAT(summary, testing::ContainsRegex("cycles +3,000"));
  EXPECT_THAT(summary, HasSubstr("25%; ns::scale<float> could reach 50%, limited by registers"));
  EXPECT_THAT(summary, HasSubstr("75% waiting at a barrier"));
}

TEST_F(Report, ASmallGridIsWhatLimitsOccupancy) {
  LaunchResult result = resultOf("f", 0, 10);
  result.launch.grid = {4 * 132};
  recorder.addLaunch(result);
  EXPECT_THAT(finish(), HasSubstr("could reach 12%, limited by its grid of 528 blocks"));
}

TEST_F(Report, AFaultMakesItPartialAndNamesStayText) {
  recorder.addLaunch(resultOf("a\"b\\\n", 0, 10));
  recorder.addFault("bad \xff address");
  EXPECT_THAT(finish("later"), HasSubstr("PARTIAL"));
  EXPECT_EQ(stats["partial"], true);
  EXPECT_EQ(stats["partial_reason"], "bad \ufffd address");
  EXPECT_EQ(stats["kernels"][0]["name"], "a\"b\\\n");
}

TEST_F(Report, KeepsWhatCameBeforeAnEntryThatWasCutShort) {
  recorder.addLaunch(resultOf("f", 0, 10));
  std::ofstream(report.options().journal, std::ios::app) << "cut";
  finish("crashed");
  EXPECT_EQ(stats["kernels"].size(), 1U);
}

// Gives a T for each launch that is timed, and a dash for each other.
std::string timedAmong(const RunOptions& options, const std::vector<std::string>& kernels) {
  LaunchChooser chooser(options);
  std::string timed;
  for (const std::string& kernel : kernels) timed += chooser.timesNext(kernel) ? 'T' : '-';
  return timed;
}

TEST(LaunchChooser, ChoosesLaunchesByAnyNameOrByNumber) {
  for (const char* name : {kScale, "scale", "ns::scale", "ns::scale<float>", "sc*",
                           "void ns::scale<float>(float*, int)"}) {
    const RunOptions options{.timedKernels = {name}, .timedLaunches = {{2, 3}}};
    EXPECT_EQ(timedAmong(options, {kScale, "rescale", "rescale"}), "T-T") << name;
  }
  EXPECT_EQ(timedAmong({}, {"f", "f"}), "TT");
  EXPECT_EQ(timedAmong({.functional = true}, {"f"}), "-");
}

TEST(LaunchChooser, TimesTheFirstLaunchesOfEachKernel) {
  const std::vector<std::string> kernels{"f", "f", "g", "f", "g", "g"};
  EXPECT_EQ(timedAmong({.timeFirst = 1}, kernels), "T-T---");
  EXPECT_EQ(timedAmong({.timeFirst = 2}, kernels), "TTT-T-");
  EXPECT_EQ(timedAmong({.timedKernels = {"g"}, .timeFirst = 1}, kernels), "--T---");
  EXPECT_EQ(timedAmong({.timedLaunches = {{5, 5}}, .timeFirst = 1}, kernels), "T-T--T");
}

TEST(RunOptions, SurviveBeingHandedToAnotherProcess) {
  const RunOptions sent{.config = loadConfig("v100", {"sm.count=3"}),
                        .threads = 7,
                        .lexer = LexerChoice::Sim,
                        .check = true,
                        .maxCycles = 99,
                        .timedKernels = {"a \"b\"\\\n", ""},
                        .timedLaunches = {{1, ~uint64_t{0}}},
                        .journal = "/é \xff"};
  const RunOptions got = deserializeRunOptions(serialize(sent));
  EXPECT_EQ(got.config.sm.count, 3U);
  EXPECT_EQ(got.maxCycles, 99U);
  EXPECT_EQ(got.timedKernels, sent.timedKernels);
  EXPECT_EQ(got.journal, sent.journal);
  EXPECT_EQ(serialize(got), serialize(sent));
  for (const char* other : {"something else", "{}", R"({"version": "0.0.0"})"})
    EXPECT_THROW(deserializeRunOptions(other), InputError) << other;
}

TEST(RunOptions, PathsAndPatternsMayHoldAnyBytes) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  RunOptions sent{.config = loadConfig("h100"),
                  .timedKernels = {bytes, "\xc3"},
                  .statsPath = bytes,
                  .trace = {.path = "caf\xe9.json"},
                  .incidentLog = bytes};
  sent.config.name = "Gr\xf6\xdf";
  const std::string text = serialize(sent);
  EXPECT_EQ(text.find('\0'), std::string::npos);
  const RunOptions got = deserializeRunOptions(text);
  EXPECT_EQ(got.timedKernels, sent.timedKernels);
  EXPECT_EQ(got.statsPath, bytes);
  EXPECT_EQ(got.trace.path, sent.trace.path);
  EXPECT_EQ(got.incidentLog, bytes);
  EXPECT_EQ(configToYaml(got.config), configToYaml(sent.config));
}

}  // namespace
}  // namespace heddle::sim
