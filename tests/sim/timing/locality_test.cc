// Work that runs without timing must leave the caches as timed work would, and be estimated only
// from work with the same locality.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sim/timing/sampling/steering_parameters.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

const std::vector<std::string> kSmallGpu{"sm.count=4", "l2.slices=8", "dram.channels=4",
                                         "l2.size=2 MiB"};
constexpr uint32_t kBlocks = 32;
constexpr uint32_t kThreads = kBlocks * 256;

// Adds one to the word whose index is in %r2.
const std::string kIncrement =
    "mad.wide.u32 %rd0, %r2, 4, %a; ld.global.u32 %r3, [%rd0]; add.u32 %r3, %r3, 1;"
    "st.global.u32 [%rd0], %r3;";
const std::string kStrided = "cvt.u32.u64 %r2, %b; mul.lo.u32 %r2, %r2, %g;" + kIncrement;

Launch withSecondArgument(Launch launch, uint64_t value) {
  std::memcpy(&launch.parameters[8], &value, sizeof value);
  return launch;
}

TEST(UntimedLaunches, LeaveTheCachesAsTimedOnesWould) {
  const auto last = [](bool timesAll, uint32_t wordsBetween) {
    TestGpu gpu({}, kSmallGpu);
    Launch launch = gpu.launchOf({kStrided, {kBlocks}, {256}, {gpu.zeros(kThreads * 8), 8}});
    Launch other =
        gpu.launchOf({kStrided, {wordsBetween / 8 / 256}, {256}, {gpu.zeros(wordsBetween), 8}});
    launch.functional = other.functional = !timesAll;
    gpu.device.run(launch);
    gpu.device.run(other);
    launch.functional = false;
    return gpu.device.run(launch);
  };
  // The launch between leaves the data in the L2, and then evicts it.
  for (const uint32_t words : {1U << 11, 1U << 20}) {
    const LaunchResult full = last(true, words);
    const LaunchResult alone = last(false, words);
    // Only timed launches leave writes in the DRAM's queues, which then drain at other moments.
    EXPECT_NEAR(static_cast<double>(alone.cycles) / full.cycles, 1, 0.08) << words;
    const auto written = static_cast<double>(full.counters[Counter::DramWriteBytes]);
    EXPECT_NEAR(alone.counters[Counter::DramWriteBytes], written, 0.05 * written);
    EXPECT_EQ(alone.counters[Counter::DramReadBytes], full.counters[Counter::DramReadBytes]);
  }
}

// Runs a program with and without sampling. It must leave the same words in its buffer.
void expectCloseEstimates(
    size_t words,
    const std::function<void(TestGpu&, Address, std::vector<LaunchResult>&)>& program) {
  std::vector<LaunchResult> results[2];
  std::vector<uint32_t> contents[2];
  for (const bool sample : {false, true}) {
    TestGpu gpu({.sample = sample}, kSmallGpu);
    const Address buffer = gpu.zeros(words);
    program(gpu, buffer, results[sample]);
    contents[sample] = gpu.download(buffer, words);
  }
  EXPECT_EQ(contents[true], contents[false]);
  size_t estimated = 0;
  for (size_t i = 0; i < results[true].size(); ++i) {
    estimated += results[true][i].estimated ? 1 : 0;
    EXPECT_NEAR(static_cast<double>(results[true][i].cycles) / results[false][i].cycles, 1, 0.05)
        << "launch " << i;
    EXPECT_EQ(results[true][i].counters[Counter::WarpInstructions],
              results[false][i].counters[Counter::WarpInstructions]);
  }
  EXPECT_GT(2 * estimated, results[true].size());
}

TEST(Sampling, FollowsAnArgumentThatChangesLocality) {
  expectCloseEstimates(kThreads * 32, [](TestGpu& gpu, Address buffer, auto& results) {
    const Launch launch = gpu.launchOf({kStrided, {kBlocks}, {256}, {buffer}});
    for (int i = 0; i < 36; ++i)
      results.push_back(gpu.device.run(withSecondArgument(launch, i < 6 || i % 3 == 0 ? 1 : 8)));
  });
}

TEST(Sampling, FollowsDataThatChangesLocality) {
  expectCloseEstimates(kThreads * 32, [](TestGpu& gpu, Address buffer, auto& results) {
    const Address stride = gpu.upload(std::vector<uint32_t>{1});
    const Launch launch =
        gpu.launchOf({"ld.global.u32 %r2, [%b]; mul.lo.u32 %r2, %r2, %g;" + kIncrement,
                      {kBlocks},
                      {256},
                      {buffer, stride}});
    for (int i = 0; i < 24; ++i) {
      if (i == 10) gpu.device.memory().bytes(stride, 1)->front() = std::byte{8};
      results.push_back(gpu.device.run(launch));
    }
  });
}

TEST(Sampling, FollowsBankConflicts) {
  expectCloseEstimates(1, [](TestGpu& gpu, Address, auto& results) {
    const Launch launch =
        gpu.launchOf({".shared .u32 s[8192]; mov.u32 %r3, s; cvt.u32.u64 %r2, %b; mad.lo.u32 %r3, "
                      "%r2, %t, %r3;" +
                          repeated("st.volatile.shared.u32 [%r3], %t;", 4),
                      {kBlocks},
                      {256}});
    for (int i = 0; i < 20; ++i)
      results.push_back(gpu.device.run(withSecondArgument(launch, i < 10 ? 4 : 128)));
  });
}

TEST(Sampling, TellsDataInTheL2FromDataInDram) {
  expectCloseEstimates(kThreads * 4 * 12, [](TestGpu& gpu, Address buffer, auto& results) {
    const Launch launch =
        gpu.launchOf({"cvt.u32.u64 %r2, %b; mad.lo.u32 %r2, %g, 4, %r2;" + kIncrement,
                      {kBlocks},
                      {256},
                      {buffer}});
    for (int i = 0; i < 24; ++i)
      results.push_back(
          gpu.device.run(withSecondArgument(launch, std::max(i - 20, 0) * kThreads * 4)));
  });
}

TEST(Sampling, KnowsWhichParametersSteerAKernel) {
  TestGpu gpu;
  const auto steering = [&](const std::string& body) -> std::string {
    const auto parameters = findSteeringParameters(*gpu.launchOf({body}).program);
    if (!parameters) return "memory";
    std::string names;
    for (const KernelParameter& parameter : *parameters) names += parameter.name;
    return names;
  };
  const std::string load = "ld.global.u32 %r2, [%a];";
  EXPECT_EQ(steering(kStrided), "papb");
  EXPECT_EQ(steering("st.global.u64 [%a], %b;"), "pa");
  EXPECT_EQ(steering("setp.eq.u64 %p0, %c, 0; @%p0 exit;"), "pc");
  EXPECT_EQ(
      steering(load + "setp.eq.u32 %p0, %r2, 0; selp.u32 %r3, 1, 2, %p0; st.global.u32 [%a], %r3;"),
      "pa");
  EXPECT_EQ(steering(load + "setp.eq.u32 %p0, %r2, 0; @%p0 st.global.u32 [%a], 1;"), "memory");
  EXPECT_EQ(steering(load + kIncrement), "memory");
  EXPECT_EQ(
      steering("ld.global.u32 %r4, [%b]; add.cc.u32 %r4, %r4, 1; addc.u32 %r2, 0, 0;" + kIncrement),
      "memory");
}

TEST(Sampling, UndoesEveryKindOfWriteAndPrintsOnce) {
  const std::string writes = R"(
      .shared .align 16 .u32 s[4]; st.shared.v4.u32 [s], {1, 1, 1, 1}; bar.sync 0;
      fence.proxy.async; setp.eq.u32 %p0, %t, 0;
      @%p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%c], [s], 16;
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
      red.global.add.u32 [%c + 16], 1;
      setp.eq.u32 %p1, %g, 0; @!%p1 bra quiet;
      mov.u64 %rd5, text; cvta.global.u64 %rd5, %rd5; mov.u64 %rd6, 0;
      { .param .b64 p0, p1; .param .b32 n; st.param.b64 [p0], %rd5; st.param.b64 [p1], %rd6;
        call (n), vprintf, (p0, p1); }
    quiet:)";
  const std::string before =
      ".extern .func (.param .b32 n) vprintf(.param .b64 a, .param .b64 b);"
      ".global .b8 text[2] = {120, 0};";
  std::string printed;
  TestGpu gpu({.sample = true, .print = [&](std::string_view text) { printed += text; }});
  const Address sums = gpu.zeros(8);
  const Address words = gpu.zeros(64 * 16);
  const Launch launch = gpu.launchOf({writes + kStrided, {2}, {32}, {words, 0, sums}, before});
  for (uint64_t stride = 1; stride <= 16; ++stride)
    gpu.device.run(withSecondArgument(launch, stride));
  EXPECT_EQ(gpu.download(sums, 5), (std::vector<uint32_t>{32, 32, 32, 32, 16 * 64}));
  const std::vector<uint32_t> counts = gpu.download(words, 64 * 16);
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0U), 16 * 64);
  EXPECT_EQ(printed, std::string(16, 'x'));
}

TEST(Sampling, TimesLaunchesThatTheHostMayBeWatching) {
  for (const bool isManaged : {false, true}) {
    std::vector<uint32_t> words(32);
    TestGpu gpu({.sample = true});
    gpu.device.memory().mapHost(words.data(), 4 * words.size(), isManaged);
    const Launch launch =
        gpu.launchOf({kStrided, {1}, {32}, {reinterpret_cast<Address>(words.data()), 1}});
    for (int i = 0; i < 7; ++i) gpu.device.run(launch);
    EXPECT_EQ(gpu.device.run(launch).estimated, isManaged);
    EXPECT_EQ(words, std::vector<uint32_t>(32, 8));
  }
}

TEST(Sampling, FollowsLocalityThatChangesWithinALaunch) {
  constexpr uint32_t kManyBlocks = 4000;
  for (const char* isScattered : {"ge", "lt"}) {
    expectCloseEstimates(kThreads * 8, [&](TestGpu& gpu, Address buffer, auto& results) {
      const std::string body = fmt::format(
          "setp.{}.u32 %p0, %r0, {}; selp.u32 %r2, 32, 4, %p0; and.b32 %r3, %g, {};"
          "mad.wide.u32 %rd0, %r2, %r3, %a; ld.global.cg.u32 %r3, [%rd0];"
          "setp.ne.u32 %p1, %r3, 0; @%p1 trap;",
          isScattered, kManyBlocks * 6 / 10, kThreads - 1);
      results.push_back(gpu.run({body, {kManyBlocks}, {256}, {buffer}}));
    });
  }
}

}  // namespace
}  // namespace heddle::sim
