#include <bit>

#include "tests/sim/execute/both_modes.h"

namespace heddle::sim {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

TEST_IN_BOTH_MODES(Control);

TEST_P(Control, LanesMergeAfterLoopsOfDifferentLengths) {
  EXPECT_EQ(gpu.results({R"(
      mov.u32 %r2, 0; mov.u32 %r3, 0;
    loop: add.u32 %r3, %r3, %r2; add.u32 %r2, %r2, 1; setp.le.u32 %p0, %r2, %t; @%p0 bra loop;
      activemask.b32 %r4; xor.b32 %r3, %r3, %r4; st.global.u32 [%out], %r3;)"}),
            tabulate(32, [](uint32_t t) { return ~(t * (t + 1) / 2); }));
}

TEST_P(Control, CountsEachPtxInstructionOncePerWarpAndPath) {
  const auto count = [&](const std::string& body) {
    return gpu.run({body, {3}, {64}, {gpu.zeros(192)}}).counters;
  };
  const Counters empty = count("");
  const Counters split = count(R"(
      setp.lt.u32 %p0, %t, 8; @%p0 bra few;
      st.global.u32 [%out], 1; bra done;
    few: add.u32 %r2, %t, 1; add.u32 %r2, %r2, 1; st.global.u32 [%out], %r2;
    done:)");
  EXPECT_EQ(split[Counter::WarpInstructions] - empty[Counter::WarpInstructions],
            3 * (2 * 2 + 2 * 2 + 3));
  EXPECT_EQ(split[Counter::ThreadInstructions] - empty[Counter::ThreadInstructions],
            3 * (64 * 2 + 56 * 2 + 8 * 3));
}

TEST_P(Control, ASpinLockIsFairToLanesWarpsAndBlocks) {
  const Address lock = gpu.zeros(1);
  const Address count = gpu.zeros(1);
  gpu.run({R"(
    spin: atom.acquire.gpu.global.cas.b32 %r2, [%a], 0, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra spin;
      ld.global.u32 %r3, [%b]; add.u32 %r3, %r3, 1; st.global.u32 [%b], %r3;
      st.release.gpu.global.u32 [%a], 0;)",
           {3},
           {64},
           {lock, count}});
  EXPECT_EQ(gpu.download(count, 1)[0], 192);
}

TEST_P(Control, EachLaneCanWaitForTheNext) {
  EXPECT_EQ(gpu.results({R"(
      setp.eq.u32 %p1, %t, 31; mov.u32 %r2, 0; @%p1 bra go;
    spin: ld.volatile.global.u32 %r2, [%out+4]; setp.eq.u32 %p0, %r2, 0; @%p0 bra spin;
    go: add.u32 %r2, %r2, 1; st.volatile.global.u32 [%out], %r2;)"}),
            tabulate(32, [](uint32_t t) { return 32 - t; }));
}

TEST_P(Control, ABlockCanWaitForALaterOne) {
  EXPECT_EQ(gpu.results({R"(
      setp.eq.u32 %p1, %g, 39; mov.u32 %r2, 0; @%p1 bra go;
    spin: ld.acquire.gpu.global.u32 %r2, [%out+4]; setp.eq.u32 %p0, %r2, 0; @%p0 bra spin;
    go: add.u32 %r2, %r2, 1; st.release.gpu.global.u32 [%out], %r2;)",
                         {40},
                         {1}}),
            tabulate(40, [](uint32_t g) { return 40 - g; }));
}

TEST_P(Control, SpinningWarpsDoNotStarveTheOldest) {
  EXPECT_THAT(gpu.results({R"(
      .shared .u32 flag; setp.lt.u32 %p1, %t, 32; @%p1 st.shared.u32 [flag], 0; bar.sync 0; mov.u32 %r3, %t; @%p1 bra set;
    spin: ld.volatile.shared.u32 %r2, [flag];)" +
                               repeated("mad.lo.u32 %r3, %r3, %r3, %r2;", 40) + R"(
      setp.eq.u32 %p0, %r2, 0; @%p0 bra spin; bra done;
    set: )" + repeated("mad.lo.u32 %r3, %r3, %r3, %t;", 200) +
                               R"( st.volatile.shared.u32 [flag], 7; mov.u32 %r2, 7;
    done: st.global.u32 [%out], %r3; st.global.u32 [%out], %r2;)",
                           {1},
                           {1024}}),
              Each(7));
}

TEST_P(Control, ABranchTableScattersLanes) {
  EXPECT_EQ(gpu.results({R"(
    table: .branchtargets zero, one, two;
      rem.u32 %r2, %t, 3; brx.idx %r2, table;
    zero: mov.u32 %r3, 10; bra done;
    one: mov.u32 %r3, 20; bra done;
    two: mov.u32 %r3, 30;
    done: st.global.u32 [%out], %r3;)"}),
            tabulate(32, [](uint32_t t) { return 10 + t % 3 * 10; }));
}

TEST_P(Control, ABarrierLeavesOutThreadsThatHaveExited) {
  EXPECT_EQ(gpu.results({R"(
      .shared .align 4 .b8 s[512]; setp.ge.u32 %p0, %t, 50; @%p0 exit;
      mov.u32 %r2, s; mad.lo.u32 %r3, %t, 4, %r2; st.shared.u32 [%r3], %t; bar.sync 0;
      mad.lo.s32 %r3, %t, -4, %r2; ld.shared.u32 %r4, [%r3+196]; st.global.u32 [%out], %r4;)",
                         {1},
                         {128}}),
            tabulate(128, [](uint32_t t) { return t < 50 ? 49 - t : 0; }));
}

TEST_P(Control, BarriersReduceAcrossDivergentPaths) {
  EXPECT_EQ(gpu.results({R"(
      and.b32 %r2, %t, 1; setp.eq.u32 %p0, %r2, 1; setp.lt.u32 %p1, %t, 45; @%p0 bra odd;
      barrier.red.popc.u32 %r3, 1, %p1; bra done;
    odd: barrier.red.popc.u32 %r4, 1, %p1; add.u32 %r3, %r4, 100;
    done: bar.red.and.pred %p2, 0, %p1; bar.red.or.pred %p3, 0, !%p1;
      @%p2 add.u32 %r3, %r3, 1000; @%p3 add.u32 %r3, %r3, 2000; st.global.u32 [%out], %r3;)",
                         {1},
                         {70}}),
            tabulate(70, [](uint32_t t) { return 2045 + t % 2 * 100; }));
}

TEST_P(Control, AProducerArrivesWithoutWaiting) {
  EXPECT_EQ(gpu.results({R"(
      .shared .u32 s; setp.lt.u32 %p0, %t, 32; @%p0 bra consume;
      st.shared.u32 [s], 9; bar.arrive 3, 64; exit;
    consume: bar.sync 3, 64; ld.shared.u32 %r2, [s]; st.global.u32 [%out], %r2;)",
                         {1},
                         {64}}),
            tabulate(64, [](uint32_t t) { return t < 32 ? 9 : 0; }));
}

TEST_P(Control, ShufflesFollowTheManualInEveryMode) {
  const auto shuffled = [&](const std::string& instruction) {
    return gpu.results({"mul.lo.u32 %r2, %t, 3;" + instruction +
                        "@!%p0 add.u32 %r2, %r2, 1000; st.global.u32 [%out], %r2;"});
  };
  EXPECT_EQ(shuffled("shfl.sync.up.b32 %r2|%p0, %r2, 3, 0x1800, -1;"),
            tabulate(32, [](uint32_t t) { return t % 8 >= 3 ? 3 * (t - 3) : 3 * t + 1000; }));
  EXPECT_EQ(shuffled("shfl.sync.down.b32 %r2|%p0, %r2, 5, 0x101f, -1;"),
            tabulate(32, [](uint32_t t) { return t % 16 < 11 ? 3 * (t + 5) : 3 * t + 1000; }));
  EXPECT_EQ(shuffled("shfl.sync.bfly.b32 %r2|%p0, %r2, 9, 0x181f, -1;"),
            tabulate(32, [](uint32_t t) { return (t & 8) != 0 ? 3 * (t ^ 9) : 3 * t + 1000; }));
  EXPECT_EQ(shuffled("shfl.sync.idx.b32 %r2|%p0, %r2, %r2, 0x1c1f, -1;"),
            tabulate(32, [](uint32_t t) { return 3 * (t / 4 * 4 + 3 * t % 4); }));
}

TEST_P(Control, LanesShuffleBetweenDifferentInstructions) {
  EXPECT_EQ(gpu.results({R"(
      and.b32 %r2, %t, 1; setp.eq.u32 %p0, %r2, 1; @%p0 bra odd;
      add.u32 %r4, %t, 100; shfl.sync.bfly.b32 %r3, %r4, 1, 31, -1; st.global.u32 [%out], %r3; exit;
    odd: add.u32 %r5, %t, 200; shfl.sync.bfly.b32 %r6, %r5, 1, 31, -1; st.global.u32 [%out], %r6;)"}),
            tabulate(32, [](uint32_t t) { return (t ^ 1) + (t % 2 == 0 ? 200 : 100); }));
}

TEST_P(Control, CollectivesKeepToEachLanesMembers) {
  const auto inGroupsOfEight = [&](const std::string& instruction) {
    return gpu.results(
        {"and.b32 %r2, %t, 24; shl.b32 %r2, 255, %r2; rem.u32 %r4, %t, 3; setp.eq.u32 %p0, %r4, "
         "0;" +
         instruction + "st.global.u32 [%out], %r3;"});
  };
  const auto group = [](uint32_t t) { return 255U << (t & 24); };
  constexpr uint32_t kEveryThird = 0x49249249;
  EXPECT_EQ(inGroupsOfEight("vote.sync.ballot.b32 %r3, !%p0, %r2;"),
            tabulate(32, [&](uint32_t t) { return ~kEveryThird & group(t); }));
  EXPECT_EQ(inGroupsOfEight("match.any.sync.b32 %r3, %r4, %r2;"),
            tabulate(32, [&](uint32_t t) { return kEveryThird << t % 3 & group(t); }));
  EXPECT_EQ(inGroupsOfEight("match.all.sync.b32 %r3|%p1, %r2, %r2;"), tabulate(32, group));
  EXPECT_EQ(inGroupsOfEight("redux.sync.add.u32 %r3, %t, %r2;"),
            tabulate(32, [](uint32_t t) { return (t & 24) * 8 + 28; }));
  EXPECT_EQ(inGroupsOfEight("sub.s32 %r5, 10, %t; redux.sync.min.s32 %r3, %r5, %r2;"),
            tabulate(32, [](uint32_t t) { return 3 - (t & 24); }));
  EXPECT_EQ(inGroupsOfEight("elect.sync %r3|%p1, %r2; @%p1 add.u32 %r3, %r3, 100;"),
            tabulate(32, [](uint32_t t) { return (t & 24) + (t % 8 == 0 ? 100 : 0); }));
}

TEST_P(Control, SpecialRegistersDescribeTheThread) {
  const Address out = gpu.zeros(2 * 3 * 30);
  gpu.run({R"(
      mov.u32 %r2, %tid.y; mov.u32 %r3, %tid.z; mov.u32 %r4, %ctaid.y; mov.u32 %r5, %ctaid.z; mov.u32 %r6, %nctaid.y;
      mad.lo.u32 %r2, %r3, 3, %r2; mad.lo.u32 %r2, %r2, 5, %t; mad.lo.u32 %r4, %r5, %r6, %r4; mad.lo.u32 %r2, %r4, 30, %r2;
      mov.u32 %r7, %lanemask_le; mad.wide.u32 %rd0, %r2, 4, %a; st.global.u32 [%rd0], %r7;)",
           {1, 2, 3},
           {5, 3, 2},
           {out}});
  EXPECT_EQ(gpu.download(out, 180), tabulate(180, [](uint32_t i) { return (2U << i % 30) - 1; }));
}

TEST_P(Control, ADeadlockSaysWhoWaitsForWhat) {
  EXPECT_THAT(
      gpu.faultOf(
          {"setp.lt.u32 %p0, %t, 32;\n@%p0 bar.sync 1, 64;\n@!%p0 bar.sync 2, 64;", {1}, {64}},
          FaultKind::Deadlock),
      AllOf(HasSubstr("warp 0 at test.ptx:5 waits at barrier 1 for 64 threads, of which 32"),
            HasSubstr("warp 1 at test.ptx:6 waits at barrier 2")));
  EXPECT_THAT(
      gpu.faultOf(
          {"setp.lt.u32 %p0, %t, 4; @!%p0 bra rest;\nbar.warp.sync -1; exit;\nrest: bar.sync 0;"},
          FaultKind::Deadlock),
      HasSubstr("lanes 0x0000000f at test.ptx:5 wait for the lanes in their member mask"));
}

TEST_P(Control, TheCycleLimitShowsWhereWarpsAre) {
  DeviceOptions limited = options();
  limited.maxCycles = 5000;
  EXPECT_THAT(TestGpu(limited).faultOf({"\nagain: bra again;", {1}, {96}}, FaultKind::CycleLimit),
              AllOf(HasSubstr("stopped after 5000"), HasSubstr("test.ptx:5")));
}

TEST_P(Control, TheDeviceWorksAgainAfterATrap) {
  EXPECT_THAT(
      gpu.faultOf({"setp.eq.u32 %p0, %g, 37;\n@%p0 trap;", {2}}, FaultKind::Trap),
      AllOf(HasSubstr("test.ptx:5"), HasSubstr("kernel test, block (1,0,0), thread (5,0,0)")));
  EXPECT_THAT(gpu.results({"st.global.u32 [%out], 3;"}), Each(3));
}

}  // namespace
}  // namespace heddle::sim
