#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "tests/tools/run_command.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kExamples = HEDDLE_SOURCE_DIR "/workloads/examples/";

class Command : public testing::Test {
 protected:
  Outcome heddle(const std::vector<std::string>& arguments) const {
    return HeddleProcess(folder, arguments).wait();
  }

  // Returns the statistics of a run that must succeed.
  nlohmann::json stats(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"run", "--stats", "stats.json"});
    last = heddle(arguments);
    EXPECT_EQ(last.status, 0) << last.err;
    return written();
  }

  nlohmann::json written() const { return nlohmann::json::parse(folder.read("stats.json")); }

  // w.yaml launches `fine`, and then `k`, whose body starts on line 9 of k.ptx.
  void writeKernel(const std::string& body, const std::string& expect = "") const {
    folder.write("k.ptx",
                 ".version 8.6\n.target sm_100a\n.address_size 64\n.entry fine() { ret; }\n"
                 ".entry k(.param .u64 p) {\n.reg .b32 %r<2>;\n.reg .b64 %d;\n"
                 "ld.param.u64 %d, [p];\n" +
                     body + "\n}\n");
    folder.write("w.yaml",
                 "module: k.ptx\nbuffers: {x: {type: u32, count: 4}}\nlaunches:\n"
                 "- {kernel: fine, grid: 1, block: 1}\n"
                 "- {kernel: k, grid: 1, block: 1, args: [x]}\n" +
                     expect);
  }

  template <class Matcher>
  void expectFailure(const std::vector<std::string>& arguments, int status,
                     const Matcher& message) const {
    const Outcome outcome = heddle(arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err;
    EXPECT_THAT(outcome.err, message);
    EXPECT_EQ(outcome.out, "");
  }

  static std::string example(const std::string& name) { return kExamples + name; }

  ScratchFolder folder;
  Outcome last;
};

TEST_F(Command, PrintsItsVersionAndHelp) {
  EXPECT_EQ(heddle({"--version"}).out, "heddle " HEDDLE_VERSION "\n");
  EXPECT_THAT(heddle({"run", "--help"}).out, AllOf(HasSubstr("--stats"), HasSubstr("-- PROGRAM")));
}

TEST_F(Command, WrongUsageIsStatusTwo) {
  const std::pair<std::vector<std::string>, const char*> kCases[] = {
      {{}, "a command is needed"},
      {{"walk"}, "walk"},
      {{"config"}, "heddle config --help"},
      {{"run"}, "WORKLOAD.yaml or -- PROGRAM"},
      {{"run", "w.yaml", "--", "true"}, "WORKLOAD.yaml or -- PROGRAM"},
      {{"run", "--fast", "w.yaml"}, "--fast"},
      {{"run", "--stats", "", "w.yaml"}, "--stats: the value is empty"},
      {{"run", "--threads", "-1", "w.yaml"}, "--threads"},
      {{"run", "--threads", "0", "w.yaml"}, "0 is not from 1 to"},
      {{"run", "--lexer", "gpu", "w.yaml"}, "'gpu' is not one of cpu|cuda|sim"},
      {{"run", "--time-launch", "7-3", "w.yaml"}, "'7-3' is not"},
      {{"run", "--functional", "--stop-after", "1", "w.yaml"}, "--functional times nothing"},
      {{"run", "--allow-overrun", "2MiB", "w.yaml"}, "the most is 1 MiB"},
      {{"run", "--allow-overrun", "far", "w.yaml"}, "--allow-overrun: 'far'"},
      {{"run", "--functional", "--time-launch", "1", "w.yaml"}, "--functional times nothing"},
  };
  for (const auto& [arguments, message] : kCases) expectFailure(arguments, 2, HasSubstr(message));
}

TEST_F(Command, StatisticsNeverReplaceAConfig) {
  folder.write("parent.yaml", "extends: h100\n");
  folder.write("child.yaml", "extends: parent.yaml\n");
  expectFailure({"run", "--config", "child.yaml", "--stats", "parent.yaml", example("saxpy.yaml")},
                1, HasSubstr("parent.yaml"));
  EXPECT_EQ(folder.read("parent.yaml"), "extends: h100\n");
}

TEST_F(Command, AWorkloadEndsInASummaryAndStatistics) {
  const nlohmann::json run = stats({example("saxpy.yaml"), "--param", "n=4096"});
  EXPECT_EQ(last.out, "y: as expected\n");
  for (const char* word : {"cycles", "time", "IPC", "occupancy", "hit rates", "DRAM", "stalls"}) {
    EXPECT_THAT(last.err, HasSubstr(word));
  }
  EXPECT_THAT(last.err, Not(HasSubstr("\033")));
  // Each of 128 warps runs all 18 instructions of saxpy.ptx.
  EXPECT_EQ(run["total"]["warp_instructions"], 128 * 18);
  EXPECT_EQ(run["total"]["host_to_device_bytes"], 2 * 4 * 4096);
  EXPECT_GT(run["kernels"][0]["cycles"], 0);
  EXPECT_NEAR(run["total"]["time_ns"], run["total"]["cycles"].get<double>() / 1.98, 1);
}

TEST_F(Command, OnlyHostFiguresDependOnThreadsOrTheLexer) {
  const auto simulated = [&](const char* option, const char* value) {
    nlohmann::json run = stats({example("saxpy.yaml"), "--param", "n=65536", option, value});
    run.erase("host");
    return run;
  };
  const nlohmann::json plain = simulated("--threads", "1");
  EXPECT_EQ(simulated("--threads", "3"), plain);
  EXPECT_EQ(simulated("--lexer", "sim"), plain);
  EXPECT_THAT(last.err,
              HasSubstr("Read 28 statements in 817 bytes of PTX on the simulated NVIDIA"));
}

TEST_F(Command, CompilesCudaWhateverItsFileIsCalled) {
  const std::string name = "a,b $HOME `x` é.cu";
  std::filesystem::copy(example("transpose.cu"), folder.path(name));
  std::filesystem::copy(example("transpose.yaml"), folder.path("w.yaml"));
  std::string manifest = folder.read("w.yaml");
  folder.write("w.yaml", manifest.replace(manifest.find("transpose.cu"), 12, name));
  // Each of 64 * 64 / 32 loads finds its 32 words in one bank.
  EXPECT_EQ(stats({"w.yaml", "--param", "n=64"})["total"]["shared_bank_conflicts"], 128 * 31);
  EXPECT_EQ(stats({"w.yaml", "--param", "n=64", "--param",
                   "padding=1"})["total"]["shared_bank_conflicts"],
            0);
  folder.write(name, "\n__global__ void k() { oops; }");
  expectFailure({"run", "w.yaml"}, 1, AllOf(HasSubstr(name + "(2)"), HasSubstr("w.yaml:2:1")));
}

TEST_F(Command, APrivateKernelHasTheSameNameOnEachRun) {
  folder.write("k.cu", "namespace { __global__ void k() {} }\nvoid use() { k<<<1, 1>>>(); }");
  folder.write("w.yaml", "module: k.cu\nlaunches: [{kernel: k, grid: 1, block: 1}]");
  const nlohmann::json first = stats({"w.yaml"});
  EXPECT_EQ(first["kernels"][0]["demangled_name"], "(anonymous namespace)::k()");
  EXPECT_EQ(stats({"w.yaml"})["kernels"], first["kernels"]);
}

TEST_F(Command, FindsItsConfigsWhereverItIsInstalled) {
  folder.write("moved/share/heddle/configs/own.yaml", heddle({"config", "show", "v100"}).out);
  std::filesystem::create_directory(folder.path("moved/bin"));
  std::filesystem::copy(HEDDLE_BUILD_DIR "/heddle", folder.path("moved/bin"));
  const Outcome listed = HeddleProcess(folder, {"config", "list"}, "moved/bin/heddle").wait();
  EXPECT_THAT(listed.out, AllOf(testing::StartsWith("own "), Not(HasSubstr("h100"))));
}

TEST_F(Command, TimesOnlyTheChosenLaunches) {
  const nlohmann::json run =
      stats({example("histogram.yaml"), "--param", "n=5000", "--time-kernel", "*InBlocks"});
  EXPECT_EQ(run["kernels"][0]["cycles"], 0);
  EXPECT_GT(run["kernels"][1]["cycles"], 0);
  writeKernel("ret;");
  EXPECT_EQ(stats({"w.yaml", "--time-launch", "0,5-"})["kernels"][1]["timed"], false);
  EXPECT_EQ(stats({"w.yaml", "--functional"})["total"]["timed_launches"], 0);
  stats({"w.yaml", "--time-kernel", "none"});
  EXPECT_THAT(last.err, HasSubstr("chose no launch"));
  stats({"w.yaml", "--sample"});
  EXPECT_THAT(last.err, HasSubstr("--sample estimated nothing"));
}

TEST_F(Command, StopsAWorkloadOnlyIfLaunchesAreLeft) {
  writeKernel("ret;", "expect: {x: {fill: 1}}");
  const nlohmann::json run = stats({"w.yaml", "--stop-after", "1"});
  EXPECT_EQ(run["kernels"].size(), 1U);
  EXPECT_EQ(run["stopped_after"], 1);
  EXPECT_EQ(run["partial"], false);
  EXPECT_THAT(last.err, HasSubstr("after 1 timed launch, so the results were not checked"));
  EXPECT_EQ(heddle({"run", "w.yaml", "--stop-after", "2"}).status, 1);
}

TEST_F(Command, SkippedTensorMathMeetsNoExpectation) {
  writeKernel("ret;", "expect: {x: {fill: 0}}");
  EXPECT_FALSE(stats({"w.yaml"}).contains("skipped_tensor_math"));
  expectFailure({"run", "w.yaml", "--skip-tensor-math"}, 1, HasSubstr("'expect' was not checked"));
  writeKernel("ret;");
  EXPECT_EQ(stats({"w.yaml", "--skip-tensor-math"})["skipped_tensor_math"], true);
  EXPECT_THAT(last.err, HasSubstr("NOT VALID"));
}

TEST_F(Command, AnAllowedOverrunTakesTheTimeOfAnyOtherAccess) {
  const auto storeAt = [&](const std::string& offset) {
    writeKernel("st.global.u32 [%d+" + offset + "], 1;");
  };
  storeAt("12");
  const nlohmann::json inside = stats({"w.yaml"});
  EXPECT_FALSE(inside.contains("allowed_overrun_bytes"));
  storeAt("28");
  expectFailure({"run", "w.yaml"}, 3, HasSubstr("give --allow-overrun at least 16 bytes"));
  expectFailure({"run", "w.yaml", "--allow-overrun", "12"}, 3,
                HasSubstr("offset 28 of the buffer 'x', which has 16 bytes"));
  const nlohmann::json outside = stats({"w.yaml", "--allow-overrun", "16 bytes"});
  EXPECT_EQ(outside["total"], inside["total"]);
  EXPECT_EQ(outside["allowed_overrun_bytes"], 16);
  EXPECT_THAT(last.err, HasSubstr("up to 16 B past an allocation"));
}

TEST_F(Command, RunsAPackedModule) {
  writeKernel("st.global.u32 [%d+4], 7;", "expect: {x: {values: [0, 7, 0, 0]}}");
  ASSERT_EQ(heddle({"pack", "k.ptx", "-o", "k.packed"}).status, 0);
  std::string manifest = folder.read("w.yaml");
  folder.write("w.yaml", manifest.replace(manifest.find("k.ptx"), 5, "k.packed"));
  EXPECT_EQ(heddle({"run", "w.yaml"}).out, "x: as expected\n");
}

TEST_F(Command, APtxErrorShowsItsLineAndLeavesOldStatistics) {
  writeKernel("add.u32 %r0, %r1, %r2;");
  folder.write("stats.json", "old");
  expectFailure({"run", "--stats", "stats.json", "w.yaml"}, 1,
                AllOf(HasSubstr("k.ptx:9:19: error"), HasSubstr("'%r2'"), HasSubstr("^")));
  EXPECT_EQ(folder.read("stats.json"), "old");
}

TEST_F(Command, AnUnknownConfigKeySuggestsTheNearest) {
  folder.write("gpu.yaml", "extends: h100\nl2:\n  sizes: 4 MiB\n");
  const auto message =
      HasSubstr("gpu.yaml:3:3: error: unknown key 'l2.sizes'; did you mean 'l2.size'?");
  expectFailure({"run", "--config", "gpu.yaml", "w.yaml"}, 1, message);
  expectFailure({"config", "check", "gpu.yaml"}, 1, message);
}

TEST_F(Command, ConfigShowsChecksAndLists) {
  folder.write("gpu.yaml", heddle({"config", "show", "v100", "--set", "sm.count=3"}).out);
  EXPECT_THAT(folder.read("gpu.yaml"), HasSubstr("  count: 3\n  clock: 1380 MHz\n"));
  EXPECT_EQ(heddle({"config", "check", "gpu.yaml", "h100"}).out, "gpu.yaml: valid\nh100: valid\n");
  EXPECT_THAT(heddle({"config", "list"}).out, HasSubstr("sm_90, 132 SMs"));
}

TEST_F(Command, AMissingFileIsNamed) {
  const auto missing = [](const char* name) {
    return AllOf(HasSubstr(name), HasSubstr("No such file"));
  };
  expectFailure({"run", "gone.yaml"}, 1, missing("gone.yaml"));
  expectFailure({"run", "--config", "gone.yaml", "w.yaml"}, 1, missing("gone.yaml"));
  expectFailure({"run", "--", "./gone"}, 1, missing("./gone"));
  folder.write("w.yaml", "launches: []\nmodule: gone.ptx");
  expectFailure({"run", "w.yaml"}, 1, AllOf(HasSubstr("w.yaml:2:1"), missing("gone.ptx")));
}

TEST_F(Command, AnOutputThatCannotBeWrittenStopsTheRunBeforeItStarts) {
  writeKernel("trap;");
  expectFailure({"run", "--stats", "no/stats.json", "w.yaml"}, 1,
                HasSubstr("cannot write 'no/stats.json'"));
  expectFailure({"run", "--stats", "./k.ptx", "w.yaml"}, 1, HasSubstr("could be an input"));
  ASSERT_EQ(symlink("k.ptx", folder.path("k.json").c_str()), 0);
  expectFailure({"run", "--stats", "k.json", "w.yaml"}, 1, HasSubstr("would replace 'k.json'"));
}

TEST_F(Command, AnInstructionThatCannotBeExecutedIsRefused) {
  writeKernel("tcgen05.fence::before_thread_sync;");
  expectFailure({"run", "w.yaml"}, 1, AllOf(HasSubstr("k.ptx:9"), HasSubstr("tcgen05.fence")));
}

TEST_F(Command, AnAccessOutOfBoundsIsAFaultThatKeepsEarlierLaunches) {
  writeKernel("st.global.u32 [%d+16], 1;");
  for (const char* mode : {"--functional", "--flush-caches"}) {
    expectFailure({"run", mode, "--stats", "stats.json", "w.yaml"}, 3,
                  AllOf(HasSubstr("k.ptx:9"), HasSubstr("thread"), HasSubstr("PARTIAL")));
    EXPECT_EQ(written()["kernels"].size(), 1U);
    EXPECT_THAT(written()["partial_reason"].get<std::string>(), HasSubstr("k.ptx:9"));
  }
}

TEST_F(Command, AFailedExpectationIsStatusOne) {
  writeKernel("st.global.u32 [%d+8], 5;", "expect:\n  x: {fill: 0}");
  expectFailure({"run", "w.yaml"}, 1,
                HasSubstr("w.yaml:7:3: error: 'x' is not as expected in 1 of 4 elements\n"
                          "  x[2] is 5, not 0"));
}

constexpr const char* kEndlessLoop =
    "mov.u32 %r0, 0;\nagain: add.u32 %r0, %r0, 1;\nst.volatile.global.u32 [%d], %r0;\nbra again;";

TEST_F(Command, ACycleLimitEndsAnEndlessKernel) {
  writeKernel(kEndlessLoop);
  expectFailure({"run", "--max-cycles", "20000", "w.yaml"}, 3, HasSubstr("20000"));
}

bool hasRecordedALaunch(pid_t process) {
  std::error_code gone;
  const std::string descriptors = "/proc/" + std::to_string(process) + "/fd";
  for (const auto& entry : std::filesystem::directory_iterator(descriptors, gone)) {
    const bool isJournal = read_symlink(entry, gone).filename().string().starts_with("heddle-");
    if (!isJournal) continue;
    std::ostringstream records;
    records << std::ifstream(entry.path()).rdbuf();
    if (records.str().find("fine") != std::string::npos) return true;
  }
  return false;
}

TEST_F(Command, AnInterruptKeepsTheFinishedLaunches) {
  writeKernel(kEndlessLoop);
  const HeddleProcess process(folder, {"run", "--stats", "stats.json", "w.yaml"});
  for (int tries = 0; tries < 6000 && !hasRecordedALaunch(process.id()); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  kill(process.id(), SIGTERM);
  EXPECT_EQ(process.wait().status, 128 + SIGTERM);
  EXPECT_EQ(written()["partial"], true);
  EXPECT_EQ(written()["kernels"][0]["name"], "fine");
}

TEST_F(Command, AProgramKeepsItsArgumentsOutputAndStatus) {
  const Outcome outcome = heddle(
      {"run", "--", "sh", "-c", R"(printf '%s|' "$@"; exit 7)", "sh", "--help", "a b", "--"});
  EXPECT_EQ(outcome.out, "--help|a b|--|");
  EXPECT_EQ(outcome.status, 7);
  expectFailure({"run", "--stats", "stats.json", "--", "sh", "-c", "kill -KILL $$"}, 128 + SIGKILL,
                HasSubstr("ended by a signal"));
  EXPECT_EQ(written()["partial"], true);
}

class SpeedProgram : public Command, public testing::WithParamInterface<const char*> {};

TEST_P(SpeedProgram, PassesInBothModes) {
  const std::string program = std::string(HEDDLE_BUILD_DIR "/workloads/") + GetParam();
  const nlohmann::json timed = stats({"--", program});
  EXPECT_EQ(last.out, "PASS\n");
  EXPECT_GT(timed["total"]["cycles"], 0);
  EXPECT_EQ(stats({"--functional", "--", program})["kernels"].size(), timed["kernels"].size());
  EXPECT_EQ(last.out, "PASS\n");
}

INSTANTIATE_TEST_SUITE_P(, SpeedProgram,
                         testing::Values("bfs", "nbody", "reduce", "saxpy", "sgemm", "stencil"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace heddle::test
