// Mechanisms that few kernels meet, but that then decide their time.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sim/config/load.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

using Overrides = std::vector<std::string>;

// Runs the kernel twice, and returns the second result. %a has a word for each thread, and %b 4
// MiB.
LaunchResult warmRun(const std::string& body, uint32_t threads = 32, Overrides overrides = {}) {
  overrides.insert(overrides.begin(), "sm.count=4");
  TestGpu gpu({}, overrides);
  const Launch launch = gpu.launchOf({.body = body,
                                      .block = {threads},
                                      .arguments = {gpu.zeros(threads), gpu.zeros(1 << 20)},
                                      .before = ".const .align 4 .b8 table[16384];"});
  gpu.device.run(launch);
  return gpu.device.run(launch);
}

// %r4 counts the trips.
std::string loop(const std::string& step, unsigned trips, const std::string& label = "again") {
  return fmt::format(
      "mov.u32 %r4, 0; {2}: .pragma \"nounroll\"; {0} add.u32 %r4, %r4, 1;"
      "setp.lt.u32 %p0, %r4, {1}; @%p0 bra {2};",
      step, trips, label);
}

double cyclesPerTrip(const std::string& setUp, const std::string& step, uint32_t threads = 32,
                     const Overrides& overrides = {}) {
  const auto cycles = [&](unsigned trips) {
    const std::string body = setUp + loop(step, trips) + "st.global.f32 [%out], %f0;";
    return static_cast<double>(warmRun(body, threads, overrides).cycles);
  };
  return (cycles(48) - cycles(16)) / 32;
}

const std::string kShared = ".shared .align 16 .b8 s[8192]; mov.u32 %r8, s;";

TEST(SlowPaths, DoNotRunForLanesThatAreGuardedOff) {
  const auto cycles = [](const char* divisor) {
    return cyclesPerTrip(fmt::format("setp.eq.u32 %p1, %t, 99; mov.b32 %f0, %t;"
                                     "selp.f32 %f1, 2.0, {}, %p1;",
                                     divisor),
                         "@%p1 div.rn.f32 %f0, 3.0, %f1;");
  };
  EXPECT_NEAR(cycles("0.0"), cycles("1.5"), 2);
}

TEST(SlowPaths, NeverReplaceTheResultWhateverTheRules) {
  TestGpu gpu({}, {"instructions.div.rn.f32=[MUFU, BRA_OVER]", "instructions.slow.div.rn.f32=[RET]",
                   "instructions.by_constant.div.rn.f32=[FMUL]"});
  const Address out = gpu.zeros(32);
  gpu.run({.body = "mul.lo.u32 %r0, %t, 3; cvt.rn.f32.u32 %f0, %r0; div.rn.f32 %f1, %f0, 3.0;"
                   "cvt.rni.u32.f32 %r0, %f1; st.global.u32 [%out], %r0;",
           .block = {32},
           .arguments = {out}});
  EXPECT_EQ(gpu.download(out, 32), tabulate(32, std::identity()));
}

TEST(SlowPaths, RunOnlyForRareOperands) {
  struct Case {
    const char* instruction;
    const char* type;
    const char* usual;
    const char* rare;
  };
  for (const Case each : {Case{"div.rn.f32 %x, %y, %x", "f32", "3.0", "0f00000010"},
                          {"rcp.rn.f32 %x, %x", "f32", "3.0", "0f7f000000"},
                          {"sqrt.rn.f32 %x, %x", "f32", "3.0", "0.0"},
                          {"div.rn.f64 %x, %y, %x", "f64", "3.0", "0d0000000000000010"},
                          {"sqrt.rn.f64 %x, %x", "f64", "3.0", "-1.0"}}) {
    // Only lane 5 has the operand in question.
    const auto run = [&](const char* operand) {
      return warmRun(
          fmt::format(".reg .{0} %x, %y; setp.eq.u32 %p1, %t, 5; selp.{0} %x, {1}, 2.0, %p1;"
                      "selp.{0} %y, 5.0, 7.0, %p1; {2}; st.global.{0} [%b], %x;",
                      each.type, operand, each.instruction));
    };
    const LaunchResult usual = run(each.usual);
    const LaunchResult rare = run(each.rare);
    EXPECT_GT(rare.counters[Counter::IssuedUops], usual.counters[Counter::IssuedUops] + 5)
        << each.instruction;
    EXPECT_GT(rare.warpStates[WarpState::Dependency], usual.warpStates[WarpState::Dependency] + 10)
        << each.instruction;
    EXPECT_EQ(rare.counters[Counter::WarpInstructions], usual.counters[Counter::WarpInstructions]);
  }
}

TEST(SharedAtomics, FloatsAndWideIntegersRetryOnceForEachLaneAtTheirWord) {
  const double trip = loadConfig("h100").shared.atomicRetryLatency;
  for (const std::string atomic :
       {"red.shared.add.f32 [%r8], 1.0;", "red.shared.max.u64 [%r8], %a;"}) {
    const double apart = cyclesPerTrip(kShared + "mad.lo.u32 %r8, %t, 8, %r8;", atomic, 16);
    const double together =
        cyclesPerTrip(kShared + "shr.u32 %r9, %t, 3; mad.lo.u32 %r8, %r9, 8, %r8;", atomic, 16);
    EXPECT_NEAR(together - apart, 7 * trip, trip / 2) << atomic;
  }
}

TEST(SharedAtomics, WarpsRetryAgainstEachOther) {
  const std::string byLane = kShared + "and.b32 %r9, %t, 31; mad.lo.u32 %r8, %r9, 4, %r8;";
  const double trip = loadConfig("h100").shared.atomicRetryLatency;
  EXPECT_NEAR(cyclesPerTrip(byLane, "red.shared.add.f32 [%r8], 1.0;", 512), 16 * trip, trip);
  // The memory itself adds integers, and compares and swaps.
  EXPECT_LT(cyclesPerTrip(byLane, "red.shared.add.u32 [%r8], %t;", 512), 2 * trip);
  EXPECT_LT(cyclesPerTrip(byLane, "atom.shared.cas.b32 %r2, [%r8], %t, %r4;", 512), 2 * trip);
}

TEST(GlobalAtomics, FloatSumsOnOneWordWaitForEachOther) {
  const auto cycles = [](const char* atomic) {
    return cyclesPerTrip("", fmt::format("{} fence.acq_rel.gpu;", atomic), 1024);
  };
  EXPECT_GT(cycles("red.global.add.f32 [%b], 1.0;"), 2 * cycles("red.global.inc.u32 [%b], %t;"));
}

TEST(GlobalAtomics, DoublesTakeTwiceAsLongForEachSector) {
  const auto cycles = [](const char* type) {
    const std::string setUp =
        "and.b32 %r9, %t, 15; mad.wide.u32 %rd0, %r9, 8, %b; and.b32 %r9, %t, 16;"
        "setp.eq.u32 %p1, %r9, 0;";
    return cyclesPerTrip(setUp, fmt::format("@%p1 red.global.add.{} [%rd0], 1.0;", type), 1024,
                         {"l2.atomic_bytes_per_cycle=8 B", "l2.halves=1"});
  };
  EXPECT_NEAR(cycles("f64") / cycles("f32"), 2, 0.1);
}

TEST(L1, KeepsWhatLocalMemoryWritesAndPassesItOn) {
  const LaunchResult result = warmRun(
      ".local .align 4 .b8 frame[64]; mov.u64 %rd0, frame; ld.global.u32 %r3, [%b];"
      "mad.wide.u32 %rd0, %r3, 4, %rd0; st.local.u32 [%rd0+4], %t; bar.sync 0; ld.local.u32 %r2, "
      "[frame+4];"
      "st.global.u32 [%out], %r2;");
  EXPECT_EQ(result.counters[Counter::L1HitSectors], 4);
  EXPECT_EQ(result.counters[Counter::L2WriteSectors], 8);
}

TEST(L2, AnswersTheReadsThatWaitedForALineInTurn) {
  const auto cycles = [](uint32_t blocks) {
    TestGpu gpu({}, {"sm.count=64", "l2.merged_reads=0", "l2.halves=1", "l2.bytes_per_cycle=32 B",
                     "l2.clock=1980 MHz", "launch.block_interval=0", "dram.latency=1 us"});
    return gpu
        .run({.body = "mad.wide.u32 %rd0, %t, 4, %a; ld.volatile.global.u32 %r2, [%rd0];",
              .grid = {blocks},
              .arguments = {gpu.zeros(32)}})
        .cycles;
  };
  EXPECT_NEAR(cycles(64) - cycles(1), 63 * 4, 16);
}

TEST(L2, ItsLinkCarriesOnlyTheBytesThatAreWritten) {
  const auto cycles = [](const char* type) {
    const std::string store =
        fmt::format("st.global.{} [%rd0], %t; add.u64 %rd0, %rd0, 4096;", type);
    return cyclesPerTrip("mad.wide.u32 %rd0, %t, 4, %b;", store, 1024,
                         {"l2.link_bytes_per_cycle=1 B", "l2.slices=2", "dram.channels=2"});
  };
  EXPECT_GT(cycles("u32"), 2.5 * cycles("u8"));
}

// The order decides how often a loop around a compare-and-swap must try again.
TEST(Misses, AreAnsweredInTheOrderInWhichTheyCame) {
  TestGpu gpu({}, {"sm.count=16", "l2.halves=1", "l2.merged_reads=0"});
  const Address tickets = gpu.zeros(16);
  gpu.run({.body =
               "ld.global.u32 %r2, [%b]; add.u32 %r2, %r2, 1; atom.global.add.u32 %r3, [%b+4], %r2;"
               "st.global.u32 [%out], %r3;",
           .grid = {16},
           .block = {1},
           .arguments = {tickets, gpu.zeros(2)}});
  EXPECT_EQ(gpu.download(tickets, 16), tabulate(16, std::identity()));
}

TEST(InstructionCache, ALoopThatDoesNotFitMissesInEveryTrip) {
  const std::string body = "mov.b32 %f0, %t;" +
                           loop(repeated("fma.rn.f32 %f0, %f0, %f0, %f0;", 1024), 8) +
                           "st.global.f32 [%out], %f0;";
  const auto stalls = [&](const char* size) {
    const Overrides cache{std::string("instruction_cache.size=") + size,
                          "instruction_cache.prefetch=256 B"};
    return warmRun(body, 32, cache).warpStates[WarpState::Fetch];
  };
  EXPECT_LT(stalls("32 KiB"), 1000);
  EXPECT_GT(stalls("8 KiB"), 8 * 1000);
}

TEST(ConstantCache, OperandsThatDoNotFitMissInEveryTrip) {
  const auto cycles = [](unsigned spacing) {
    std::string step;
    for (unsigned i = 0; i < 128; ++i)
      step +=
          fmt::format("ld.const.f32 %f1, [table+{}]; fma.rn.f32 %f0, %f0, %f1, %f0;", i * spacing);
    return cyclesPerTrip("mov.b32 %f0, %t;", step);
  };
  const double miss = loadConfig("h100").constantCache.missLatency;
  EXPECT_LT(cycles(4), 128 * 10);
  EXPECT_GT(cycles(64), 128 * miss);
}

// Reads 32 KiB, streams through `streamBytes` more, and reads the first part again.
LaunchResult rereadAfterStream(const std::string& keep, const std::string& stream,
                               uint32_t streamBytes, const Overrides& overrides) {
  const auto pass = [](const std::string& load, uint32_t start, uint32_t bytes, const char* label) {
    return loop(fmt::format("mad.lo.u32 %r5, %r4, 32, %t; mad.wide.u32 %rd0, %r5, 128, %b;"
                            "add.u64 %rd0, %rd0, {}; {} add.u32 %r2, %r2, %r3;",
                            start, load),
                bytes / 4096, label);
  };
  constexpr uint32_t kKept = 32 << 10;
  return warmRun("mov.u32 %r2, 0; createpolicy.fractional.L2::evict_first.b64 %rd1, 1.0;" +
                     pass(keep, 0, kKept, "first") + pass(stream, kKept, streamBytes, "between") +
                     pass(keep, 0, kKept, "last") + "st.global.u32 [%out], %r2;",
                 32, overrides);
}

TEST(EvictionHints, KeepAStreamFromPushingOtherLinesOutOfTheL1) {
  const auto hits = [](const char* keep, const char* stream) {
    const auto load = [](const char* hint) {
      return fmt::format("ld.global{}.u32 %r3, [%rd0];", hint);
    };
    return rereadAfterStream(load(keep), load(stream), 1 << 20, {}).counters[Counter::L1HitSectors];
  };
  EXPECT_EQ(hits("", ""), 0);
  EXPECT_GT(hits("", ".L1::evict_first"), 200);
  EXPECT_GT(hits("", ".cs"), 200);
  EXPECT_GT(hits(".L1::evict_last", ""), 200);
}

TEST(EvictionHints, ACachePolicyDoesTheSameInTheL2) {
  const auto hits = [](const char* stream) {
    return rereadAfterStream("ld.global.cg.u32 %r3, [%rd0];", stream, 2 << 20,
                             {"l2.size=256 KiB", "l2.slices=8", "dram.channels=8", "l2.halves=1"})
        .counters[Counter::L2ReadHitSectors];
  };
  EXPECT_GT(hits("ld.global.cg.L2::cache_hint.u32 %r3, [%rd0], %rd1;"),
            hits("ld.global.cg.u32 %r3, [%rd0];") + 200);
}

TEST(Tma, AWarpHandsOverOneCopyInEachInterval) {
  const double cycles = cyclesPerTrip(
      kShared, repeated("cp.async.bulk.global.shared::cta.bulk_group [%b], [%r8], 16;", 8), 1);
  const double interval = loadConfig("h100").sm.tmaIssueInterval;
  EXPECT_NEAR(cycles / 8, interval, interval / 4);
}

TEST(L2, TakesTimeForTheBytesOfAStoreAndNotForItsSectors) {
  // Both stores touch all four sectors of a line, but the first writes only a quarter of each.
  const auto cycles = [](const char* type) {
    return cyclesPerTrip("mad.wide.u32 %rd0, %t, 4, %b;",
                         fmt::format("st.volatile.global.{} [%rd0], %t;", type), 1024,
                         {"l2.bytes_per_cycle=1 B", "l2.halves=1", "l2.smallest_write=32 B"});
  };
  EXPECT_GT(cycles("u32"), 2.5 * cycles("u8"));
}

TEST(L2, WritesBackBeforeItIsFull) {
  const auto written = [](const char* dirtyWays) {
    TestGpu gpu({}, {"sm.count=4", "l2.size=1 MiB", "l2.slices=8", "dram.channels=8", "l2.halves=1",
                     std::string("l2.dirty_ways=") + dirtyWays});
    constexpr uint32_t kWords = 192 << 10;
    return gpu.run({"st.global.u32 [%out], %t;", {kWords / 1024}, {1024}, {gpu.zeros(kWords)}})
        .counters[Counter::DramWriteBytes];
  };
  EXPECT_LT(written("0"), 32 << 10);
  EXPECT_NEAR(written("8"), 256 << 10, 48 << 10);
}

}  // namespace
}  // namespace heddle::sim
