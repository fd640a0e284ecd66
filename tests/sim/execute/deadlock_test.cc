#include "tests/sim/execute/async_kernels.h"
#include "tests/sim/execute/both_modes.h"

namespace heddle::sim {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;

TEST_IN_BOTH_MODES(Deadlocks);

// Four SMs hold eight blocks of 1,024 threads. `pause` comes between two polls.
TestKernel gridBarrier(TestGpu& gpu, uint32_t blocks, const std::string& pause = "") {
  return {
      R"(setp.ne.u32 %p1, %t, 0; @%p1 bra meet; red.global.add.u32 [%a], 1; mov.u32 %r3, %nctaid.x;
      mov.u32 %r4, 0; mov.u64 %rd0, %globaltimer;
    poll: ld.acquire.gpu.global.u32 %r2, [%a]; setp.eq.u32 %p0, %r2, %r3; @%p0 bra meet;)" +
          pause + "bra poll; meet: bar.sync 0;",
      {blocks},
      {1024},
      {gpu.zeros(1)}};
}

TEST_P(Deadlocks, AGridBarrierWithMoreBlocksThanFitIsOne) {
  EXPECT_NO_THROW(gpu.run(gridBarrier(gpu, 8)));
  EXPECT_THAT(gpu.faultOf(gridBarrier(gpu, 11), FaultKind::Deadlock),
              AllOf(HasSubstr("8 blocks fill the GPU"), HasSubstr("3 more can never start"),
                    HasSubstr("waits at barrier 0")));
}

TEST_P(Deadlocks, CountingAndReadingTheClockOnlyToSleepDoesNotHideOne) {
  const std::string backOff = R"(add.u32 %r4, %r4, 1; setp.lt.u32 %p2, %r4, 16; @%p2 bra poll;
      mov.u64 %rd1, %globaltimer; sub.u64 %rd1, %rd1, %rd0; cvt.u32.u64 %r5, %rd1; and.b32 %r5, %r5, 255; nanosleep.u32 %r5;)";
  EXPECT_THAT(gpu.faultOf(gridBarrier(gpu, 9, backOff), FaultKind::Deadlock),
              HasSubstr("can never start"));
}

TEST_P(Deadlocks, APollThatWillGiveUpIsNone) {
  EXPECT_NO_THROW(gpu.run(
      gridBarrier(gpu, 9, "add.u32 %r4, %r4, 1; setp.eq.u32 %p2, %r4, 3000; @%p2 bra meet;")));
  EXPECT_NO_THROW(gpu.run(gridBarrier(gpu, 9, R"(nanosleep.u32 100; mov.u64 %rd1, %globaltimer;
      sub.u64 %rd1, %rd1, %rd0; setp.gt.u64 %p2, %rd1, 1500000; @%p2 bra meet;)")));
}

TEST_P(Deadlocks, ALoopThatRepeatsInEachCallOfACountedOneIsNone) {
  EXPECT_NO_THROW(gpu.run(
      {.body = R"(mov.u32 %r2, 0;
    again: call sample, (%a); add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 3000; @%p0 bra again;)",
       .arguments = {gpu.zeros(1)},
       .before =
           R"(.func sample(.reg .b64 %at) { .reg .b32 %left, %value; .reg .pred %more; mov.u32 %left, 2;
    more: .pragma "nounroll"; ld.volatile.global.u32 %value, [%at]; add.u32 %left, %left, %value;
      sub.u32 %left, %left, 1; setp.ne.u32 %more, %left, 0; @%more bra more; ret; })"}));
}

// The flag is set between two calls of `advance`, after the warps have long been seen to spin.
TEST_P(Deadlocks, WarpsThatTheHostReleasesAreNoneAndKeepTheirBarrier) {
  const Address out = gpu.zeros(96);
  const Address flag = gpu.zeros(1);
  gpu.device.start(gpu.launchOf(
      {R"(.shared .u32 s; setp.ge.u32 %p1, %t, 64; @%p1 exit; setp.ge.u32 %p2, %t, 32; @%p2 bra meet;
    poll: ld.volatile.global.u32 %r2, [%b]; setp.eq.u32 %p0, %r2, 0; @%p0 bra poll; st.shared.u32 [s], %r2;
    meet: bar.sync 1, 64; ld.shared.u32 %r3, [s]; st.global.u32 [%out], %r3;)",
       {1},
       {96},
       {out, flag}}));
  for (unsigned slice = 0; slice < 100; ++slice)
    ASSERT_TRUE(gpu.device.advance(gpu.device.now() + 5'000'000).empty());
  gpu.device.memory().bytes(flag, 1)->front() = std::byte{42};
  while (gpu.device.advance().empty()) {
  }
  EXPECT_THAT(gpu.download(out, 64), Each(42));
}

TEST_P(Deadlocks, PollingACounterThatAnotherWarpKeepsRaisingIsNone) {
  EXPECT_NO_THROW(gpu.run({R"(setp.lt.u32 %p1, %t, 32; setp.eq.u32 %p2, %t, 0; @%p1 bra raise;
    poll: ld.volatile.global.u32 %r2, [%a]; setp.lt.u32 %p0, %r2, 2000; @%p0 bra poll;
      st.volatile.global.u32 [%a+4], 1; exit;
    raise: @%p2 red.global.add.u32 [%a], 1; ld.volatile.global.u32 %r2, [%a+4]; setp.eq.u32 %p0, %r2, 0; @%p0 bra raise;)",
                           {1},
                           {64},
                           {gpu.zeros(2)}}));
}

TEST_P(Deadlocks, ALockThatIsNeverReleasedIsOneUnlessTheHostMayWrite) {
  const std::string lock =
      "take: atom.global.cas.b32 %r2, [%a], 0, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra take;";
  EXPECT_THAT(gpu.faultOf({lock, {2}, {1}, {gpu.zeros(1)}}, FaultKind::Deadlock),
              HasSubstr("test.ptx:4"));

  DeviceOptions shared = options();
  shared.maxCycles = 400'000;
  shared.hostMayWrite = [] { return true; };
  TestGpu helped(shared);
  EXPECT_THAT(helped.faultOf({lock, {2}, {1}, {helped.zeros(1)}}, FaultKind::CycleLimit),
              HasSubstr("stopped after"));
}

TEST_P(Deadlocks, ACountedBarrierExcusesWarpsThatHaveExited) {
  const std::string done = "st.global.u32 [%out], 1;";
  const auto withoutWarp = [](uint32_t warp) {
    return tabulate(128, [&](uint32_t t) { return t / 32 == warp ? 0 : 1; });
  };
  const std::string warp = "shr.u32 %r2, %t, 5; setp.eq.u32 %p1, %r2, 1; setp.lt.u32 %p2, %r2, 2;";
  EXPECT_EQ(gpu.results({warp + "@%p1 exit; bar.sync 1, 128; bar.sync 1, 128;" + done, {1}, {128}}),
            withoutWarp(1));
  EXPECT_EQ(gpu.results(
                {warp + "@%p1 nanosleep.u32 3000; @%p1 exit; bar.sync 1, 128;" + done, {1}, {128}}),
            withoutWarp(1));
  // The other warps wait elsewhere for the one that lacks its partner.
  EXPECT_EQ(gpu.results({warp + "@%p1 exit; @%p2 bar.sync 1, 64; bar.sync 0;" + done, {1}, {128}}),
            withoutWarp(1));
  EXPECT_EQ(
      gpu.results({withBarrier(32) + warp +
                       R"(@%p1 exit; @%p2 bar.sync 1, 64; @%p2 mbarrier.arrive.shared.b64 _, [bar];
    wait: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra wait;)" +
                       done,
                   {1},
                   {128}}),
      withoutWarp(1));
  EXPECT_THAT(gpu.faultOf({warp + "@%p1 exit; bar.sync 1, 160;", {1}, {128}}, FaultKind::Deadlock),
              HasSubstr("for 160 threads"));
}

TEST_P(Deadlocks, AWarpThatHasExitedDoesNotStandInForOneThatIsLate) {
  const std::vector<uint32_t> seen =
      gpu.results({R"(.shared .u32 s; setp.lt.u32 %p1, %t, 32; @%p1 exit;
      setp.ge.u32 %p2, %t, 64; @%p2 nanosleep.u32 3000; @%p2 st.shared.u32 [s], 5; bar.sync 1, 64;
      ld.shared.u32 %r2, [s]; st.global.u32 [%out], %r2;)",
                   {1},
                   {96}});
  EXPECT_THAT(std::vector(seen.begin() + 32, seen.end()), Each(5));
}

}  // namespace
}  // namespace heddle::sim
