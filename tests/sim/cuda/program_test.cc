// Whole programs under `heddle run`.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "tests/sim/cuda/program_run.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

void expectOutput(const ProgramRun& outcome, const std::string& wanted) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, wanted) << outcome;
}

class InEachMode : public testing::TestWithParam<const char*> {};

TEST_P(InEachMode, FeatureProgramsPass) {
  for (const char* name :
       {"block_size", "cp_async", "cub_scan", "device_malloc", "function_pointer", "graph",
        "grid_sync", "ldmatrix", "managed", "match_any", "mma_bf16", "recursion", "reduce_add",
        "shuffle", "spin_lock", "streams_events", "texture_object", "thrust_sort", "wmma_half"}) {
    const ProgramRun outcome = run(built(name), GetParam());
    EXPECT_EQ(outcome.status, 0) << name << ": " << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("PASS")) << name << ": " << outcome;
  }
}

TEST_P(InEachMode, KernelsPrintInOrderWithTheHost) {
  expectOutput(run(built("printf"), GetParam()),
               "DEVICE int 7\nDEVICE int 8\nDEVICE 0 0.500000 ok 123456789012\nDEVICE 1 1.500000 "
               "ok 123456789012\nDONE\n");
}

TEST_P(InEachMode, ADeadlockEndsTheProgram) {
  const ProgramRun outcome = run(built("barrier_deadlock"), GetParam());
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("deadlock"));
}

TEST_P(InEachMode, SpeedProgramsPass) {
  for (const char* command :
       {"bfs' 2048", "nbody' 1024", "reduce' 65536", "saxpy' 10000", "sgemm' 64", "stencil' 64"}) {
    const ProgramRun outcome =
        run(std::string("'" HEDDLE_BUILD_DIR "/workloads/") + command, GetParam());
    EXPECT_EQ(outcome.status, 0) << command << ": " << outcome;
    EXPECT_THAT(outcome.out, StartsWith("PASS")) << command;
  }
}

TEST_P(InEachMode, ThrustAndCubMatchTheStandardLibrary) {
  expectOutput(run(built("algorithms"), GetParam()), "9 of 9 match\n");
}

TEST_P(InEachMode, TheHostsFloatingPointModesStayOnTheHost) {
  for (const char* direction : {" up", " down"}) {
    expectOutput(run(built("fast_math_host") + direction, GetParam()),
                 "3eaaaaab 3 c 3f800000 3fddb3d7 3eaaaaab 3dcccccd kept flushed\n");
  }
}

TEST_P(InEachMode, MaxCyclesEndsARunawayKernel) {
  const ProgramRun outcome =
      run(built("scenarios") + " forever", std::string("--max-cycles 20000 ") + GetParam());
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("forever"));
}

INSTANTIATE_TEST_SUITE_P(Programs, InEachMode, testing::Values("", "--functional"),
                         [](const auto& info) { return info.index == 0 ? "Timed" : "Functional"; });

constexpr char kSymbolsOutput[] = "cudaSuccess 42 16\n";

TEST(Programs, RunHoweverTheRuntimeIsLinked) {
  expectOutput(run(built("scenarios")), kSymbolsOutput);
  expectOutput(run(built("scenarios_shared")), kSymbolsOutput);
}

TEST(Programs, RunThePtxThatLineInformationKeepsInACubin) {
  expectOutput(run(built("scenarios_in_cubin")), kSymbolsOutput);
  expectOutput(run("printenv PYCUDA_DEFAULT_NVCC_FLAGS", "", "PYCUDA_DEFAULT_NVCC_FLAGS=-O3"),
               "-O3 -lineinfo\n");
}

TEST(Programs, CannotUseTheDeviceInAForkedChild) {
  expectOutput(run(built("scenarios") + " fork"), "cudaErrorInitializationError\ncudaSuccess\n");
}

TEST(Programs, WaitForEachLaunchIfTheyAskTo) {
  expectOutput(run(built("scenarios") + " peek"), "0\n");
  expectOutput(run("env CUDA_LAUNCH_BLOCKING=1 " + built("scenarios") + " peek"), "1\n");
}

TEST(Programs, RunOnAGpuOlderThanTheirTarget) {
  expectOutput(run(built("scenarios"), "--config v100"), kSymbolsOutput);
}

TEST(Programs, RunWithSeparatelyCompiledDeviceCode) {
  expectOutput(run(built("linked")), "first 208\nsecond 2208\ntotal 2208\n");
}

TEST(Programs, RunKernelsOfSharedLibraries) {
  expectOutput(run(built("library_user")), "42\n");
  expectOutput(run(built("scenarios") + " dlopen " + built("libanswer.so")), "42\n42\n");
}

TEST(Programs, RunWhatNvrtcCompilesAndNvJitLinkLinks) {
  if (!std::filesystem::exists(HEDDLE_BUILD_DIR "/tests/sim/cuda/nvrtc_user"))
    GTEST_SKIP() << "this toolkit lacks NVRTC or nvJitLink";
  expectOutput(run(built("nvrtc_user")), "42\n42\n");
}

TEST(Programs, RunInFourGigabytesOfAddressSpace) {
  expectOutput(run(built("scenarios"), "", "ulimit -v 4000000;"), kSymbolsOutput);
}

TEST(Programs, RunAheadOfTheDeviceByABoundedQueue) {
  expectOutput(run(built("scenarios") + " many", "--functional"), "3005\n");
}

TEST(Programs, CountTheLaunchesOfEveryProcess) {
  const std::string unchecked = built("scenarios") + " unchecked";
  const ProgramRun outcome = run("sh -c \"" + unchecked + "; " + unchecked + "\"");
  ASSERT_EQ(outcome.stats["kernels"].size(), 2) << outcome;
  EXPECT_EQ(outcome.stats["kernels"][0]["cycles"], outcome.stats["kernels"][1]["cycles"]);
}

TEST(Programs, GiveTheSameStatisticsInEveryRun) {
  ProgramRun first = run(built("managed"), "--threads 1");
  ProgramRun second = run(built("managed"), "--threads 2");
  ASSERT_GT(first.stats["total"]["cycles"], 0);
  EXPECT_EQ(first.stats["kernels"], second.stats["kernels"]);
}

TEST(Programs, TakeCompiledKernelsFromAMatchingCubin) {
  const ProgramRun resources =
      run("'" HEDDLE_NVCC "' -arch=sm_90 -cubin --resource-usage '" HEDDLE_SOURCE_DIR
          "/tests/sim/cuda/features/wmma_half.cu'");
  const nlohmann::json kernel = run(built("wmma_half")).stats["kernels"][0];
  EXPECT_THAT(resources.err,
              HasSubstr("Used " + kernel["registers_per_thread"].dump() + " registers"));
}

TEST(Programs, KeepTheirExitStatus) {
  const ProgramRun outcome = run(built("scenarios") + " status");
  EXPECT_EQ(outcome.status, 17);
  EXPECT_EQ(outcome.out, "freed: cudaSuccess\n");
}

TEST(Programs, LeaveTheirFinishedLaunchesWhenASignalEndsThem) {
  for (const auto& [scenario, signal] :
       {std::pair(" crash", SIGABRT), std::pair(" interrupt", SIGINT)}) {
    const ProgramRun outcome = run(built("scenarios") + scenario, "", "ulimit -c 0;");
    EXPECT_EQ(outcome.status, 128 + signal) << outcome;
    EXPECT_EQ(outcome.stats["kernels"].size(), 1);
    EXPECT_EQ(outcome.stats["partial"], true);
  }
}

TEST(Programs, AreToldWhyTheyCannotRun) {
  const std::pair<std::string, const char*> kCases[] = {
      {built("scenarios_without_ptx") + " unchecked",
       "scenarios_without_ptx holds machine code (sm_90) but no PTX, and Heddle runs PTX. Rebuild"},
      {built("scenarios_stripped") + " unchecked",
       "scenarios_stripped cannot run: it has NVIDIA's runtime linked in statically and has been "
       "stripped"},
      {built("libanswer.so"), "libanswer.so cannot run: it is not a dynamically linked program"},
      {"./missing", "cannot run './missing': No such file or directory"},
  };
  for (const auto& [command, message] : kCases) {
    const ProgramRun outcome = run(command);
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace heddle::test
