#include <gtest/gtest.h>

#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

// Adds one to each word, after a loop of %b trips.
TestKernel increment(Address buffer, uint32_t blocks, uint64_t trips) {
  return {R"(
      cvt.u32.u64 %r2, %b; ld.global.u32 %r3, [%out]; mov.u32 %r4, %g;
    again: .pragma "nounroll"; mad.lo.u32 %r4, %r4, %r4, %r3; sub.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra again;
      min.u32 %r4, %r4, %r2; add.u32 %r3, %r3, %r4; add.u32 %r3, %r3, 1; st.global.u32 [%out], %r3;)",
          {blocks},
          {256},
          {buffer, trips}};
}

TEST(Sampling, EstimatesALargeGridAndStillRunsEveryBlock) {
  constexpr uint32_t kBlocks = 3000;
  const auto run = [](bool sample) {
    TestGpu gpu({.sample = sample});
    const Address buffer = gpu.zeros(kBlocks * 256);
    LaunchResult result = gpu.run(increment(buffer, kBlocks, 8));
    EXPECT_EQ(gpu.download(buffer, kBlocks * 256), std::vector<uint32_t>(kBlocks * 256, 1));
    EXPECT_EQ(gpu.device.now(), result.start + result.duration);
    return result;
  };
  const LaunchResult full = run(false);
  const LaunchResult sampled = run(true);
  EXPECT_FALSE(full.estimated);
  EXPECT_TRUE(sampled.estimated);
  for (const Counter exact :
       {Counter::WarpInstructions, Counter::ThreadInstructions, Counter::Blocks}) {
    EXPECT_EQ(sampled.counters[exact], full.counters[exact]);
  }
  EXPECT_NEAR(static_cast<double>(sampled.cycles) / full.cycles, 1, 0.03);
  EXPECT_NEAR(static_cast<double>(sampled.counters[Counter::DramReadBytes]) /
                  full.counters[Counter::DramReadBytes],
              1, 0.05);
}

double errorOfSampling(const std::vector<std::string>& overrides, uint32_t blocks, uint64_t trips,
                       unsigned launches) {
  const auto cycles = [&](bool sample) {
    TestGpu gpu({.sample = sample}, overrides);
    const Launch launch = gpu.launchOf(increment(gpu.zeros(blocks * 256), blocks, trips));
    for (unsigned i = 1; i < launches; ++i) gpu.device.run(launch);
    const LaunchResult last = gpu.device.run(launch);
    EXPECT_EQ(last.estimated, sample);
    return static_cast<double>(last.cycles);
  };
  return cycles(true) / cycles(false) - 1;
}

TEST(Sampling, NeedsFewWavesOfLongBlocks) {
  EXPECT_NEAR(errorOfSampling({"sm.count=2"}, 5 * 16 + 3, 500, 1), 0, 0.03);
}

TEST(Sampling, SkipsPartsOfLongLoops) {
  constexpr uint32_t kBlocks = 4 * 32;
  const auto run = [](bool sample) {
    TestGpu gpu({.sample = sample, .profile = true});
    const Address buffer = gpu.zeros(kBlocks * 256);
    LaunchResult result = gpu.run(increment(buffer, kBlocks, 4000));
    EXPECT_EQ(gpu.download(buffer, kBlocks * 256), std::vector<uint32_t>(kBlocks * 256, 1));
    return result;
  };
  const LaunchResult full = run(false);
  const LaunchResult sampled = run(true);
  EXPECT_EQ(sampled.counters[Counter::WarpInstructions], full.counters[Counter::WarpInstructions]);
  EXPECT_NEAR(static_cast<double>(sampled.cycles) / full.cycles, 1, 0.05);
  // Activity is noted only in timed cycles. A whole wave would be a quarter of them.
  EXPECT_LT(sampled.activity.size(), full.activity.size() / 2);
}

TEST(Sampling, TimesAllOfAFewShortWaves) {
  TestGpu gpu({.sample = true});
  EXPECT_FALSE(gpu.run(increment(gpu.zeros(96 * 256), 96, 20)).estimated);
}

TEST(Sampling, SkipsPartsOfAFewLongWaves) {
  // The last wave leaves some SMs with more blocks than others.
  for (const uint32_t blocks : {32, 70})
    EXPECT_NEAR(errorOfSampling({"sm.count=4"}, blocks, 4000, 1), 0, 0.03) << blocks << " blocks";
}

// Each warp has one load in flight, so its speed follows the latency. Only the last block's data is
// not in the L2, and that block sets the launch's time.
TEST(Sampling, FollowsABlockThatLagsInAFewWaves) {
  constexpr uint32_t kTrips = 6000;
  constexpr uint64_t kBytesPerBlock = kTrips * 128;
  const auto cycles = [](bool sample) {
    TestGpu gpu({.sample = sample});
    const Address data = gpu.zeros(8 * kBytesPerBlock / 4);
    gpu.device.noteWritten(data, 7 * kBytesPerBlock);
    const TestKernel kernel{R"(
        mad.wide.u32 %rd1, %r0, 768000, %b; mad.wide.u32 %rd1, %t, 4, %rd1;
        mov.u32 %r2, 0; mov.u32 %r3, 0;
      again: .pragma "nounroll"; ld.global.u32 %r4, [%rd1]; mad.lo.u32 %r3, %r3, 3, %r4;
        add.u64 %rd1, %rd1, 128; add.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 6000; @%p0 bra again;
        st.global.u32 [%out], %r3;)",
                            {8},
                            {32},
                            {gpu.zeros(8 * 32), data}};
    return static_cast<double>(gpu.run(kernel).cycles);
  };
  EXPECT_NEAR(cycles(true) / cycles(false), 1, 0.05);
}

// Each block takes four tiles. For each, warp 0 signals 600 steps through an mbarrier, and the
// other warps wait for them and count them. Then all sleep, which costs many cycles and no
// instructions.
TEST(Sampling, TimesWhatFollowsEachLoopOfAPersistentKernel) {
  constexpr uint32_t kThreads = 4 * 128;
  const auto run = [](bool sample) {
    TestGpu gpu({.sample = sample});
    const Address counts = gpu.zeros(kThreads);
    const TestKernel kernel{R"(
        .shared .align 8 .b64 filled;
        setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [filled], 1; bar.sync 0;
        mov.u32 %r1, 0;
      tile: .pragma "nounroll"; add.u32 %r2, %r1, 600;
      step: .pragma "nounroll"; @%p0 mbarrier.arrive.shared.b64 _, [filled]; and.b32 %r3, %r1, 1;
      poll: mbarrier.try_wait.parity.shared.b64 %p1, [filled], %r3; @!%p1 bra poll;
        bar.sync 0; add.u32 %r1, %r1, 1; setp.ne.u32 %p2, %r1, %r2; @%p2 bra step;
        nanosleep.u32 8000; setp.ne.u32 %p2, %r1, 2400; @%p2 bra tile;
        st.global.u32 [%out], %r1;)",
                            {4},
                            {128},
                            {counts}};
    LaunchResult result = gpu.run(kernel);
    EXPECT_EQ(gpu.download(counts, kThreads), std::vector<uint32_t>(kThreads, 2400));
    return result;
  };
  const LaunchResult full = run(false);
  const LaunchResult sampled = run(true);
  EXPECT_TRUE(sampled.estimated);
  EXPECT_NEAR(static_cast<double>(sampled.cycles) / full.cycles, 1, 0.03);
}

TEST(SkippedTensorMath, TakesTheSameTimeAndGivesZeros) {
  const auto run = [](bool skips, uint32_t expected) {
    TestGpu gpu({.skipTensorMath = skips});
    const Address sums = gpu.zeros(kWarpSize);
    const LaunchResult result = gpu.run({R"(
        mov.b32 %r1, 0x3c003c00; mov.f32 %f0, 1.0;
        mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%f1, %f2, %f3, %f4}, {%r1, %r1}, {%r1},
            {%f0, %f0, %f0, %f0};
        cvt.rzi.u32.f32 %r2, %f1; st.global.u32 [%out], %r2;)",
                                         {1},
                                         {kWarpSize},
                                         {sums}});
    EXPECT_EQ(gpu.download(sums, kWarpSize), std::vector<uint32_t>(kWarpSize, expected));
    return result.cycles;
  };
  EXPECT_EQ(run(true, 0), run(false, 9));
}

TEST(Sampling, TimesAllOfBlocksThatWaitForEachOther) {
  constexpr uint32_t kBlocks = 2000;
  TestGpu gpu({.sample = true});
  const Address flags = gpu.upload(tabulate(kBlocks + 1, [](uint32_t i) { return i == 0; }));
  const LaunchResult result = gpu.run({R"(
      mov.u32 %r1, %ctaid.x; mad.wide.u32 %rd1, %r1, 4, %a;
    wait: ld.acquire.gpu.global.u32 %r2, [%rd1]; setp.eq.u32 %p0, %r2, 0; @%p0 bra wait;
      add.u32 %r2, %r2, 1; st.release.gpu.global.u32 [%rd1 + 4], %r2;)",
                                       {kBlocks},
                                       {1},
                                       {flags}});
  EXPECT_FALSE(result.estimated);
  EXPECT_EQ(gpu.download(flags, kBlocks + 1).back(), kBlocks + 1);
}

TEST(Sampling, CountsTheWorkThatWarpsLeaveToTheL2) {
  const auto cycles = [](bool sample) {
    TestGpu gpu({.sample = sample}, {"sm.count=32"});
    const Address total = gpu.zeros(1);
    const LaunchResult result = gpu.run(
        {"setp.eq.u32 %p0, %t, 0; @%p0 red.global.add.u32 [%a], 1;", {200'000}, {32}, {total}});
    EXPECT_EQ(result.estimated, sample);
    EXPECT_EQ(gpu.download(total, 1).front(), 200'000);
    return static_cast<double>(result.cycles);
  };
  EXPECT_NEAR(cycles(true) / cycles(false), 1, 0.05);
}

TEST(Sampling, DoesNotFindTheLastSampleStillCached) {
  EXPECT_NEAR(errorOfSampling({"sm.count=4", "l2.size=1280 KiB", "dram.clock=20 MHz"}, 8000, 1, 2),
              0, 0.05);
}

TEST(Sampling, SkipsRepeatedLaunchesUntilTheirWorkChanges) {
  TestGpu gpu({.sample = true});
  const Address buffer = gpu.zeros(1024);
  Launch launch = gpu.launchOf(increment(buffer, 4, 100));
  std::vector<LaunchResult> results;
  results.reserve(12);
  while (results.size() < 12) results.push_back(gpu.device.run(launch));
  EXPECT_FALSE(results[1].estimated);
  EXPECT_TRUE(results[11].estimated);
  EXPECT_NEAR(static_cast<double>(results[11].cycles) / results[2].cycles, 1, 0.03);

  launch.parameters[8] = std::byte{200};
  EXPECT_FALSE(gpu.device.run(launch).estimated);
  EXPECT_EQ(gpu.download(buffer, 1024), std::vector<uint32_t>(1024, 13));
}

}  // namespace
}  // namespace heddle::sim
