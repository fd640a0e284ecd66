// Atomics take the time of what ptxas makes of them. The cases follow the table in docs/decoder.md.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

const std::string kValues =
    "ld.global.u32 %r2, [%b]; add.u32 %r3, %r2, %t; cvt.u64.u32 %rd3, %r3;"
    "and.b32 %r5, %t, 1; setp.eq.u32 %p1, %r5, 0;";
const std::string kUsesResult = "setp.eq.u32 %p7, %r4, 0x7654321; @%p7 trap;";

// A warp that is not aggregated keeps a slice busy for each of its lanes.
bool isAggregated(const std::string& config, const std::string& atomic) {
  constexpr uint32_t kWarps = 256;
  TestGpu gpu({}, {"sm.count=4", "l2.atomic_bytes_per_cycle=2 B"}, config);
  const LaunchResult result =
      gpu.run({kValues + atomic, {kWarps / 8}, {256}, {gpu.zeros(4), gpu.zeros(1)}});
  constexpr uint64_t kCyclesOfAPass = 16;
  return result.cycles < 8 * kCyclesOfAPass * kWarps;
}

TEST(Aggregation, FollowsPtxasInGlobalMemory) {
  struct Case {
    std::string atomic;
    bool onVolta;
    bool onAmpere;
    bool onHopper = onAmpere;
  };
  const Case cases[] = {
      {"red.global.add.u32 [%a], 1;", true, true},
      {"@%p1 atom.add.s32 %r4, [%a], %r2;", true, true},
      {"@%p1 atom.global.add.u32 %r4, [%a], 1;" + kUsesResult, true, true},
      {"atom.global.inc.u32 %r4, [%a], 0xffffffff;" + kUsesResult, true, true},
      {"red.global.inc.u32 [%a], 1000;", false, false},
      {"red.global.add.u32 [%a], %r3;", true, true},
      {"@%p1 red.global.max.u32 [%a], %r3;", false, true},
      {"atom.global.add.u32 %r4, [%a], %r3;" + kUsesResult, true, true},
      {"@%p1 atom.global.add.u32 %r4, [%a], %r3;" + kUsesResult, false, false},
      {"atom.global.or.b32 %r4, [%a], 1;" + kUsesResult, false, false},
      {"red.global.add.u64 [%a], 1;", true, true},
      {"red.global.add.u64 [%a], %rd3;", false, false},
      {"red.global.max.u64 [%a], 1;", false, false},
      {"red.global.add.f32 [%a], 1.0;", false, false},
      {"atom.global.exch.b32 %r4, [%a], 1;", false, false},
      // The lanes of a warp do share these addresses, but ptxas can tell only for the second.
      {"shr.u32 %r6, %t, 7; mad.wide.u32 %rd0, %r6, 4, %a; red.global.add.u32 [%rd0], 1;", false,
       false},
      {"shr.u32 %r6, %t, 7; shfl.sync.idx.b32 %r6, %r6, 0, 31, -1; mad.wide.u32 %rd0, %r6, 4, %a;"
       "red.global.add.u32 [%rd0], 1;",
       false, false, true},
  };
  for (const Case& each : cases) {
    EXPECT_EQ(isAggregated("v100", each.atomic), each.onVolta) << each.atomic;
    EXPECT_EQ(isAggregated("a100", each.atomic), each.onAmpere) << each.atomic;
    EXPECT_EQ(isAggregated("h100", each.atomic), each.onHopper) << each.atomic;
  }
}

TEST(Aggregation, FollowsPtxasInSharedMemory) {
  const auto passes = [](const std::string& config, const std::string& atomic) {
    TestGpu gpu({}, {"sm.count=1"}, config);
    const std::string twoBins = ".shared .u32 s[2]; mov.u32 %r7, s; mad.lo.u32 %r7, %r5, 4, %r7;";
    return gpu.run({kValues + twoBins + atomic, {1}, {32}, {0, gpu.zeros(1)}})
        .counters[Counter::SharedPasses];
  };
  // The 16 lanes at each word take turns, and one more pass writes the last result.
  EXPECT_EQ(passes("v100", "red.shared.add.u32 [s], 5;"), 2);
  EXPECT_EQ(passes("v100", "red.shared.add.u32 [%r7], 1;"), 17);
  EXPECT_EQ(passes("a100", "red.shared.add.u32 [%r7], 1;"), 2);
  EXPECT_EQ(passes("a100", "red.shared.add.u32 [%r7], 2;"), 17);
  EXPECT_EQ(passes("a100", "atom.shared.add.u32 %r4, [%r7], 1;" + kUsesResult), 17);
}

TEST(Aggregation, AddsNoInstructionsForOneThread) {
  const auto issued = [](const std::string& access) {
    TestGpu gpu;
    return gpu
        .run({"setp.ne.u32 %p0, %t, 0; @%p0 bra done;" + access + "done:",
              {1},
              {32},
              {gpu.zeros(1)}})
        .counters[Counter::IssuedUops];
  };
  EXPECT_EQ(issued("red.global.add.u32 [%a], %g;"), issued("red.global.add.f32 [%a], %g;"));
}

TEST(Aggregation, StillGivesEachLaneItsOwnResult) {
  TestGpu gpu;
  const Address counter = gpu.zeros(1);
  std::vector<uint32_t> tickets = gpu.results(
      {"atom.global.add.u32 %r2, [%b], 1; st.global.u32 [%out], %r2;", {5}, {96}, {counter}});
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, tabulate(480, [](uint32_t i) { return i; }));
}

}  // namespace
}  // namespace heddle::sim
