#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "sim/config/load.h"
#include "sim/timing/clock.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

using Overrides = std::vector<std::string>;
using testing::HasSubstr;

// Cycles for each copy of `step`, as the slope between two lengths, so that all else cancels.
double cyclesPerStep(const Overrides& overrides, const std::string& setUp, const std::string& step,
                     uint32_t threads = 32) {
  TestGpu gpu({}, overrides);
  const std::vector<uint64_t> buffers{gpu.zeros(threads), gpu.zeros(2)};
  const auto cycles = [&](unsigned copies) {
    const std::string body = "mov.u32 %r2, %t; cvt.rn.f32.u32 %f0, %t;" + setUp +
                             repeated(step, copies) +
                             "st.global.u32 [%out], %r2; st.global.f32 [%out], %f0;";
    const Launch launch = gpu.launchOf({body, {1}, {threads}, buffers});
    gpu.device.run(launch);
    return static_cast<double>(gpu.device.run(launch).cycles);
  };
  const double shorter = cycles(64);
  return (cycles(192) - shorter) / 128;
}

std::string machineOp(const std::string& name, unsigned latency, unsigned busy) {
  return "machine_ops." + name + "={latency: " + std::to_string(latency) +
         ", busy: {fma: " + std::to_string(busy) + "}}";
}

// Warps that take turns end together, so no unit idles while the last ones finish.
const char* const kInTurn = "sm.scheduler=loose_round_robin";
const char* const kMultiplyAdd = "fma.rn.f32 %f0, %f0, %f0, %f0;";
const char* const kCopy =
    "mad.wide.u32 %rd0, %g, 16, %b; ld.global.v4.u32 {%r2, %r3, %r4, %r5}, [%rd0];"
    "or.b32 %r2, %r2, %r3; or.b32 %r4, %r4, %r5; setp.ne.u32 %p0, %r2, %r4; @%p0 trap;";

TEST(Timing, ADependentChainTakesItsConfiguredLatency) {
  // Short latencies are stall counts, and long ones go through the scoreboard.
  for (const unsigned latency : {2U, 4U, 9U, 37U, 150U}) {
    EXPECT_NEAR(cyclesPerStep({machineOp("FFMA", latency, 1)}, "", kMultiplyAdd), latency, 0.02);
  }
}

TEST(Timing, ManyWarpsAreBoundByTheUnitsRate) {
  for (const unsigned busy : {1U, 2U, 8U}) {
    // Eight warps share each sub-core.
    EXPECT_NEAR(cyclesPerStep({machineOp("FFMA", 4, busy)}, "", kMultiplyAdd, 1024), 8 * busy,
                0.05 * 8 * busy);
  }
}

TEST(Timing, AnNWayBankConflictTakesNPasses) {
  const std::string chase = "ld.shared.u32 %r2, [%r2];";
  for (const unsigned ways : {1U, 2U, 4U, 8U, 16U, 32U}) {
    const std::string setUp =
        ".shared .align 4 .b8 s[4096]; mov.u32 %r3, s; and.b32 %r2, %t, 31; mad.lo.u32 %r2, %r2, " +
        std::to_string(4 * ways) + ", %r3; st.shared.u32 [%r2], %r2; bar.sync 0;";
    EXPECT_DOUBLE_EQ(cyclesPerStep({"shared.latency=30"}, setUp, chase), 30 + ways - 1);
    if (ways > 1) {
      EXPECT_NEAR(cyclesPerStep({kInTurn}, setUp, chase, 1024), 32 * ways, 0.05 * 32 * ways);
    }
    TestGpu gpu;
    const Counters counters = gpu.run({setUp}).counters;
    EXPECT_EQ(counters[Counter::SharedPasses], ways);
    EXPECT_EQ(counters[Counter::SharedBankConflicts], ways - 1);
  }
}

TEST(Timing, LanesThatReadOneWordShareAPass) {
  const auto passes = [](const std::string& address, const std::string& load) {
    return TestGpu()
        .run({".shared .align 16 .b8 s[16384]; mov.u32 %r3, s;" + address +
              "add.u32 %r2, %r2, %r3;" + load})
        .counters[Counter::SharedPasses];
  };
  const std::string word = "ld.volatile.shared.u32 %r4, [%r2];";
  const std::string vector = "ld.volatile.shared.v4.u32 {%r4, %r5, %r6, %r7}, [%r2];";
  EXPECT_EQ(passes("mov.u32 %r2, 0;", word), 1);
  EXPECT_EQ(passes("and.b32 %r2, %t, 3; shl.b32 %r2, %r2, 12;", word), 4);
  EXPECT_EQ(passes("mul.lo.u32 %r2, %t, 132;", word), 1);
  EXPECT_EQ(passes("shl.b32 %r2, %t, 4;", vector), 4);
  EXPECT_EQ(passes("shl.b32 %r2, %t, 5;", vector), 8);
}

TEST(Timing, AccessesCoalesceIntoSectors) {
  for (const auto& [stride, sectors] : {std::pair(0, 1), {4, 4}, {8, 8}, {32, 32}, {4096, 32}}) {
    TestGpu gpu;
    const Counters counters =
        gpu.run({"mad.wide.u32 %rd0, %t, " + std::to_string(stride) +
                     ", %b; ld.global.u32 %r2, [%rd0]; st.global.u32 [%out], %r2;",
                 {1},
                 {32},
                 {gpu.zeros(32), gpu.zeros(1 << 15)}})
            .counters;
    EXPECT_EQ(counters[Counter::LoadRequests], 1);
    EXPECT_EQ(counters[Counter::LoadSectors], sectors) << stride;
    EXPECT_EQ(counters[Counter::L2ReadSectors], sectors) << stride;
    EXPECT_EQ(counters[Counter::StoreSectors], 4);
  }
}

TEST(Timing, EachLevelOfMemoryTakesItsConfiguredLatency) {
  // The buffer holds zeros, so each address depends on the last load without moving.
  const auto chase = [](const Overrides& overrides, const std::string& load) {
    return cyclesPerStep(overrides, "mov.u64 %rd0, %b;",
                         load + " %r2, [%rd0]; mad.wide.u32 %rd0, %r2, 1, %rd0;", 1);
  };
  EXPECT_DOUBLE_EQ(
      chase({"l1.latency=90"}, "ld.global.u32") - chase({"l1.latency=40"}, "ld.global.u32"), 50);
  const auto l2 = [&](const std::string& change) {
    return chase(
        {"sm.clock=1 GHz", "l2.clock=1 GHz", "l2.latency=50", "interconnect.latency=100", change},
        "ld.global.cg.u32");
  };
  const double base = l2("l2.latency=50");
  EXPECT_DOUBLE_EQ(l2("l2.latency=80") - base, 30);
  EXPECT_DOUBLE_EQ(l2("interconnect.latency=120") - base, 40);
  EXPECT_DOUBLE_EQ(l2("l2.clock=500 MHz") - base, 50);
}

TEST(Timing, AStreamIsBoundByDramBandwidth) {
  constexpr uint64_t kBytes = 8 << 20;
  for (const unsigned megahertz : {300U, 600U}) {
    TestGpu gpu({}, {"dram.clock=" + std::to_string(megahertz) + " MHz"});
    const LaunchResult result =
        gpu.run({kCopy, {kBytes / 16 / 256}, {256}, {0, gpu.zeros(kBytes / 4)}});
    const DramConfig& dram = gpu.device.config().dram;
    const double peak =
        2.0 * static_cast<double>(dram.clock * dram.channels * dram.channelBits) / 8;
    const double achieved = kBytes / (static_cast<double>(result.duration) * 1e-12);
    EXPECT_EQ(result.counters[Counter::DramReadBytes], kBytes);
    EXPECT_LT(achieved, peak);
    EXPECT_GT(achieved, 0.75 * peak);
  }
}

TEST(Timing, TheL2KeepsWhatFitsAndWritesBackWhatItEvicts) {
  const auto secondRun = [](const std::string& size, const std::string& body) {
    TestGpu gpu({}, {"sm.count=8", "l2.size=" + size}, "v100");
    const Address buffer = gpu.zeros(1 << 19);
    const TestKernel kernel{body, {512}, {256}, {0, buffer}};
    gpu.run(kernel);
    return gpu.run(kernel).counters;
  };
  const std::string fill = "mad.wide.u32 %rd0, %g, 16, %b; st.global.v4.u32 [%rd0], {0, 0, 0, 0};";
  EXPECT_EQ(secondRun("8 MiB", kCopy)[Counter::DramReadBytes], 0);
  EXPECT_EQ(secondRun("512 KiB", kCopy)[Counter::DramReadBytes], 2 << 20);
  EXPECT_EQ(secondRun("8 MiB", fill)[Counter::DramWriteBytes], 0);
  EXPECT_EQ(secondRun("512 KiB", fill)[Counter::DramWriteBytes], 2 << 20);
}

TEST(Timing, ASmallMissQueueSlowsAStream) {
  const auto cycles = [](const std::string& change) {
    TestGpu gpu({}, {"sm.count=8", "launch.setup=0", change});
    return gpu.run({kCopy, {512}, {256}, {0, gpu.zeros(1 << 19)}}).cycles;
  };
  const uint64_t roomy = cycles("l1.miss_queue=512");
  EXPECT_GT(cycles("l1.miss_queue=16"), 4 * roomy);
  EXPECT_GT(cycles("l2.miss_queue=1"), 3 * roomy);
  // Each of the eight ports then carries 256 KiB at that rate.
  EXPECT_NEAR(cycles("interconnect.reply_bytes_per_cycle=8 B"), 1.07 * 32768, 0.07 * 32768);
}

TEST(Timing, AGpcSharesALinkAndItsReadsOfOneLineMerge) {
  // Sixteen SMs each read the same 512 KiB.
  const auto cycles = [](Overrides changes) {
    changes.insert(changes.end(), {"sm.count=16", "launch.setup=0", "launch.start_cycles=0",
                                   "l2.clock=1980 MHz", "l2.halves=1"});
    TestGpu gpu({}, changes);
    const TestKernel kernel{R"(
        mad.wide.u32 %rd0, %t, 4, %a; mov.u32 %r2, 0; mov.u32 %r4, 0;
      again: ld.global.cg.u32 %r3, [%rd0]; or.b32 %r4, %r4, %r3; add.u64 %rd0, %rd0, 4096;
        add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 128; @%p0 bra again; setp.ne.u32 %p0, %r4, 0; @%p0 trap;)",
                            {16},
                            {1024},
                            {gpu.zeros(1 << 17)}};
    gpu.run(kernel);
    return static_cast<double>(gpu.run(kernel).cycles);
  };
  constexpr double kBytes = 16 << 19;
  EXPECT_NEAR(kBytes / cycles({"interconnect.gpc_bytes_per_cycle=128 B"}), 128, 8);
  const double apart = cycles({"l2.bytes_per_cycle=2 B", "l2.merged_reads=0"});
  EXPECT_LE(kBytes / apart, 2 * 80);
  EXPECT_LT(cycles({"l2.bytes_per_cycle=2 B"}), apart / 3);
}

TEST(Timing, FewerSmsTakeLonger) {
  const auto cycles = [](unsigned sms) {
    TestGpu gpu({}, {"sm.count=" + std::to_string(sms), "launch.start_cycles=0", "launch.setup=0"});
    const std::string body =
        "cvt.rn.f32.u32 %f0, %t;" + repeated(kMultiplyAdd, 200) + "st.global.f32 [%out], %f0;";
    return static_cast<double>(gpu.run({body, {256}, {256}, {gpu.zeros(1 << 16)}}).cycles);
  };
  EXPECT_NEAR(cycles(2) / cycles(4), 2, 0.1);
  EXPECT_NEAR(cycles(2) / cycles(8), 4, 0.3);
}

TEST(Timing, AsynchronousCopiesOverlapWithArithmetic) {
  const auto cycles = [](const std::string& first, const std::string& second) {
    TestGpu gpu;
    return gpu
        .run({".shared .align 16 .b8 s[16]; cvt.rn.f32.u32 %f0, %t; cp.async.cg.shared.global [s], "
              "[%b], 16; cp.async.commit_group;" +
                  first + second + "st.global.f32 [%out], %f0;",
              {1},
              {1},
              {gpu.zeros(1), gpu.zeros(4)}})
        .cycles;
  };
  const std::string work = repeated(kMultiplyAdd, 100);
  const std::string wait = "cp.async.wait_group 0;";
  EXPECT_NEAR(cycles(wait, work) - cycles(work, wait), 400, 40);
}

TEST(Timing, AGuardWaitsForItsPredicateAndAnotherUnitForTheBypass) {
  const auto guarded = [](const std::string& change) {
    return cyclesPerStep({change}, "", "setp.ne.u32 %p0, %r2, 77; @%p0 xor.b32 %r2, %r2, %g;");
  };
  EXPECT_DOUBLE_EQ(guarded("sm.guard_latency=20") - guarded("sm.guard_latency=13"), 7);
  const auto crossing = [](const std::string& change) {
    return cyclesPerStep({change}, "", "mul.lo.u32 %r2, %r2, %r2; xor.b32 %r2, %r2, %g;");
  };
  EXPECT_DOUBLE_EQ(crossing("sm.bypass_latency=3") - crossing("sm.bypass_latency=0"), 6);
}

TEST(Timing, AdditionsMoveToTheUnitWithLessWork) {
  const std::string step = "add.u32 %r2, %r2, %t; xor.b32 %r2, %r2, %g;";
  EXPECT_NEAR(cyclesPerStep({kInTurn, "sm.balanced_ops=[]"}, "", step, 1024), 32, 3);
  EXPECT_NEAR(cyclesPerStep({kInTurn}, "", step, 1024), 16, 3);
}

TEST(Timing, CodeIsFetchedOnceUnlessCachesAreFlushed) {
  const auto firstAndSecond = [](bool flush, const std::string& change) {
    TestGpu gpu({.flushCaches = flush}, {change});
    const Launch launch = gpu.launchOf(
        {"cvt.rn.f32.u32 %f0, %t;" + repeated(kMultiplyAdd, 1000) + "st.global.f32 [%out], %f0;",
         {1},
         {32},
         {gpu.zeros(32)}});
    const uint64_t first = gpu.device.run(launch).cycles;
    return std::pair(first, gpu.device.run(launch).cycles);
  };
  // The cache reads far enough ahead to hide all but the first miss.
  const auto [cold, warm] = firstAndSecond(false, "instruction_cache.miss_latency=100");
  EXPECT_EQ(cold - warm, 100);
  EXPECT_EQ(firstAndSecond(true, "instruction_cache.miss_latency=100").second, cold);
  EXPECT_GT(firstAndSecond(false, "instruction_cache.miss_latency=1000").first - warm, 5 * 1000);
}

TEST(Timing, ALaunchFindsItsConstantsInMemory) {
  const auto cycles = [](unsigned stride) {
    TestGpu gpu;
    TestKernel kernel{
        "mov.u32 %r2, table;" +
            repeated("ld.const.u32 %r3, [%r2]; add.u32 %r2, %r2, %r3; add.u32 %r2, %r2, " +
                         std::to_string(stride) + ";",
                     8) +
            "st.global.u32 [%out], %r2;",
        {1},
        {1},
        {gpu.zeros(1)}};
    kernel.before = ".const .align 256 .b8 table[4096];";
    return static_cast<double>(gpu.run(kernel).cycles);
  };
  // The first read is an operand, so the second waits for the first cache at any stride. The other
  // six then miss there, and one in the second cache too. At the longer stride, all miss in both.
  EXPECT_NEAR(cycles(64) - cycles(4), 6 * (105 - 21) + 280, 40);
  EXPECT_NEAR(cycles(256) - cycles(4), 7 * (105 - 21 + 280), 120);
}

TEST(Timing, LinesInOneTagBankTakeTurns) {
  // Each lane reads a data bank of its own, from a line of its own.
  const auto cycles = [](const std::string& change) {
    TestGpu gpu({}, {change});
    const auto run = [&](unsigned loads) {
      const std::string load = "ld.global.u32 %r2, [%rd0]; mad.wide.u32 %rd0, %r2, 1, %rd0;";
      const TestKernel kernel{
          "mad.wide.u32 %rd0, %t, 132, %b;" + repeated(load, loads) + "st.global.u32 [%out], %r2;",
          {1},
          {32},
          {gpu.zeros(32), gpu.zeros(2048)}};
      gpu.run(kernel);
      return static_cast<double>(gpu.run(kernel).cycles);
    };
    return (run(201) - run(1)) / 200;
  };
  EXPECT_NEAR(cycles("l1.tags_per_cycle=1") - cycles("l1.tags_per_cycle=4"), 32 - 8, 2);
}

TEST(Timing, TheL2ClockFollowsTheSms) {
  const auto megahertz = [](const std::string& sm, const std::string& l2 = "0") {
    return l2ClockOf(loadConfig("h100", {"l2.clock_pairs=[1 GHz, 1200 MHz, 2 GHz, 1600 MHz]",
                                         "sm.clock=" + sm, "l2.clock=" + l2})) /
           1'000'000;
  };
  EXPECT_EQ(megahertz("500 MHz"), 600);
  EXPECT_EQ(megahertz("1250 MHz"), 1300);
  EXPECT_EQ(megahertz("2 GHz"), 1600);
  EXPECT_EQ(megahertz("3 GHz"), 2400);
  EXPECT_EQ(megahertz("3 GHz", "1 GHz"), 1000);
  EXPECT_THROW(loadConfig("h100", {"l2.clock_pairs=[1 GHz]"}), InputError);
}

TEST(Timing, AGraphHidesALaunchsSetup) {
  TestGpu gpu({}, {"sm.clock=1 GHz", "launch.setup=700 ns"});
  Launch launch = gpu.launchOf({""});
  gpu.device.run(launch);
  const uint64_t alone = gpu.device.run(launch).cycles;
  launch.fromGraph = true;
  EXPECT_EQ(alone - gpu.device.run(launch).cycles, 700);
}

TEST(Occupancy, IsLimitedByEachResource) {
  TestGpu gpu;
  const auto occupancy = [&](uint32_t threads, uint32_t registers, uint32_t shared) {
    Launch launch = gpu.launchOf({"", {1}, {threads}});
    launch.registers = registers;
    launch.dynamicSharedBytes = shared;
    const Occupancy found = occupancyOf(gpu.device.config(), launch);
    return std::pair(found.blocksPerSm, std::string(found.limit));
  };
  using Limit = std::pair<uint32_t, std::string>;
  EXPECT_EQ(occupancy(32, 16, 0), Limit(32, "blocks"));
  EXPECT_EQ(occupancy(384, 16, 0), Limit(5, "threads"));
  EXPECT_EQ(occupancy(128, 65, 0), Limit(7, "registers"));
  EXPECT_EQ(occupancy(128, 16, 56 << 10), Limit(4, "shared memory"));
  EXPECT_EQ(occupancy(1024, 65, 0), Limit(0, "registers"));
}

TEST(Occupancy, BlocksThatDoNotFitTogetherRunInTurn) {
  const auto cycles = [](uint32_t shared) {
    TestGpu gpu({}, {"sm.count=1", "sm.clock=1 GHz"});
    Launch launch = gpu.launchOf({"nanosleep.u32 100000;", {4}});
    launch.dynamicSharedBytes = shared;
    return gpu.device.run(launch).cycles / 100000;
  };
  EXPECT_EQ(cycles(0), 1);
  EXPECT_EQ(cycles(100 << 10), 2);
  EXPECT_EQ(cycles(200 << 10), 4);
}

TEST(Device, RefusesALaunchThatCannotRunAndSaysWhy) {
  TestGpu gpu;
  const auto refusal = [&](const TestKernel& kernel, bool cooperative = false) -> std::string {
    Launch launch = gpu.launchOf(kernel);
    launch.cooperative = cooperative;
    try {
      gpu.device.start(launch);
    } catch (const LaunchError& error) {
      return error.what();
    }
    return "started";
  };
  EXPECT_THAT(refusal({"", {1}, {33, 32}}), HasSubstr("its block is (33,32,1)"));
  EXPECT_THAT(refusal({"", {0}}), HasSubstr("its grid is (0,1,1)"));
  EXPECT_THAT(refusal({.grid = {3}, .cluster = Dim3{2}}), HasSubstr("divide the grid"));
  EXPECT_THAT(refusal({"", {9}, {1024}}, true), HasSubstr("only 8 fit"));
}

TEST(Device, RunsLaunchesSideBySide) {
  TestGpu gpu({}, {"sm.count=2", "sm.clock=1 GHz"});
  const Launch launch = gpu.launchOf({"nanosleep.u32 100000;"});
  gpu.device.start(launch);
  gpu.device.start(launch);
  while (!gpu.device.idle()) gpu.device.advance();
  EXPECT_EQ(gpu.device.now() / 100'000'000, 1);
}

// Racing atomics, barriers, divergence and clusters, whose results show any change of order.
struct Racing {
  static constexpr uint32_t kThreads = 48 * 128;

  explicit Racing(const DeviceOptions& options, Picoseconds slice = Device::kForever) {
    TestGpu gpu(options, {"sm.count=24", "sm.per_gpc=6"});
    const Address out = gpu.zeros(kThreads);
    gpu.device.start(gpu.launchOf({.body = R"(
        mov.u32 %r2, %g; and.b32 %r6, %t, 3;
      again: mul.lo.u32 %r3, %r2, 2654435761; shr.u32 %r3, %r3, 22; mad.wide.u32 %rd0, %r3, 4, %b;
        atom.global.exch.b32 %r4, [%rd0], %g; ld.global.u32 %r5, [%rd0+4]; mad.lo.u32 %r2, %r4, %r5, %r2; st.global.u32 [%rd0+8], %r2;
        setp.ne.u32 %p0, %r6, 0; sub.u32 %r6, %r6, 1; @%p0 bra again;
        barrier.cluster.arrive; barrier.cluster.wait; st.global.u32 [%out], %r2;)",
                                   .grid = {48},
                                   .block = {128},
                                   .arguments = {out, gpu.ramp(1026)},
                                   .cluster = Dim3{2}}));
    std::vector<LaunchResult> ended;
    while (ended.empty())
      ended = gpu.device.advance(slice == Device::kForever ? slice : gpu.device.now() + slice);
    result = ended.front();
    memory = gpu.download(out, kThreads);
  }

  void expectSameAs(const Racing& other) const {
    EXPECT_EQ(memory, other.memory);
    EXPECT_EQ(result.cycles, other.result.cycles);
    EXPECT_EQ(result.counters.values, other.result.counters.values);
    EXPECT_EQ(result.warpStates.values, other.result.warpStates.values);
  }

  LaunchResult result;
  std::vector<uint32_t> memory;
};

TEST(Determinism, NothingOfTheHostChangesAResult) {
  const Racing reference({});
  for (const unsigned threads : {2U, 3U, 4U}) Racing({.threads = threads}).expectSameAs(reference);
  Racing({.vectorLevel = VectorLevel::Portable}).expectSameAs(reference);
  Racing({.profile = true}).expectSameAs(reference);
  Racing({}, 70'000).expectSameAs(reference);
}

TEST(Determinism, EveryConfigAndModeGivesTheSameBits) {
  const auto bits = [](const std::string& config, bool functional) {
    TestGpu gpu({.functional = functional}, {}, config);
    return gpu.results({R"(
        .shared .align 4 .b8 s[512]; .local .align 4 .b8 l[32]; .reg .f64 %d<2>;
        cvt.rn.f32.u32 %f0, %g; add.f32 %f0, %f0, 0.3; and.b32 %r2, %t, 7; mov.u32 %r3, l;
      again: mul.f32 %f1, %f0, %f0; add.f32 %f1, %f1, 0.7; div.rn.f32 %f1, %f1, 3.1; sin.approx.f32 %f2, %f1;
        cvt.f64.f32 %d0, %f2; mul.f64 %d1, %d0, 1.1; sub.f64 %d1, %d1, %d0; cvt.rz.f32.f64 %f0, %d1;
        mad.lo.u32 %r4, %r2, 4, %r3; st.local.f32 [%r4], %f0; setp.ne.u32 %p0, %r2, 0; sub.u32 %r2, %r2, 1; @%p0 bra again;
        ld.local.f32 %f3, [l]; shfl.sync.bfly.b32 %f4, %f3, 5, 31, -1; mul.f32 %f4, %f4, %f3; add.f32 %f4, %f4, %f1;
        mov.u32 %r5, s; mad.lo.u32 %r6, %t, 4, %r5; st.shared.f32 [%r6], %f4; bar.sync 0;
        mad.lo.s32 %r6, %t, -4, %r5; ld.shared.f32 %f5, [%r6+508]; st.global.f32 [%out], %f5;)",
                        {6},
                        {128}});
  };
  const std::vector<uint32_t> reference = bits("h100", true);
  EXPECT_GT(std::set(reference.begin(), reference.end()).size(), 256) << "the threads must differ";
  for (const std::string& config : shippedConfigs()) {
    EXPECT_EQ(bits(config, false), reference) << config;
    EXPECT_EQ(bits(config, true), reference) << config;
  }
}

TEST(Statistics, WarpStatesAddUpToWarpCycles) {
  const LaunchResult result = Racing({.profile = true}).result;
  const auto& states = result.warpStates.values;
  EXPECT_EQ(std::accumulate(states.begin(), states.end(), uint64_t{0}),
            result.counters[Counter::WarpCycles]);
  WarpStateCycles byUop;
  for (const UopProfile& uop : result.uops) byUop += uop.states;
  EXPECT_EQ(byUop.values, states);
}

TEST(Policies, ChangeTimeButNotResults) {
  const auto run = [](const std::string& change) {
    TestGpu gpu({}, {"sm.count=2", "l1.size=232 KiB", "l2.size=640 KiB", "dram.banks=2",
                     "dram.channels=2", change});
    const Address out = gpu.zeros(8192);
    const uint64_t cycles =
        gpu.run({"mov.u32 %r2, %g;" +
                     repeated("mad.lo.u32 %r2, %r2, 69069, 1; shr.u32 %r3, %r2, 14; mad.wide.u32 "
                              "%rd0, %r3, 4, %b; ld.global.u32 %r4, [%rd0]; xor.b32 %r2, %r2, %r4;",
                              4) +
                     "st.global.u32 [%out], %r2;",
                 {32},
                 {256},
                 {out, gpu.ramp(1 << 18)}})
            .cycles;
    return std::pair(cycles, gpu.download(out, 8192));
  };
  const auto reference = run("l1.replacement=lru");
  for (const char* change : {"sm.scheduler=loose_round_robin", "sm.scheduler=greedy_then_oldest",
                             "sm.scheduler=oldest_first", "l1.replacement=fifo",
                             "l2.replacement=random", "dram.policy=in_order"}) {
    const auto changed = run(change);
    EXPECT_NE(changed.first, reference.first) << change;
    EXPECT_EQ(changed.second, reference.second) << change;
  }
}

}  // namespace
}  // namespace heddle::sim
