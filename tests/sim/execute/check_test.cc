#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/sim/execute/async_kernels.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

template <class... Texts>
auto findsOne(const Texts&... texts) {
  return ElementsAre(AllOf(testing::_, HasSubstr(texts)...));
}
template <class... Texts>
auto finds(const Texts&... texts) {
  return testing::Contains(AllOf(testing::_, HasSubstr(texts)...));
}

// The parameter says whether launches are functional.
class Check : public testing::TestWithParam<bool> {
 protected:
  // What a launch finds on a new device. %a is all 1,000, %b is a ramp, and %c has never been
  // written.
  static std::vector<std::string> findings(TestKernel kernel, unsigned launches = 1) {
    std::vector<std::string> found;
    TestGpu gpu({.functional = GetParam(),
                 .check = true,
                 .maxCycles = 20'000'000,
                 .finding = [&](const std::string& message) { found.push_back(message); }});
    kernel.arguments = {gpu.upload(std::vector<uint32_t>(4096, 1000)), gpu.ramp(4096),
                        gpu.zeros(4096)};
    gpu.device.memory().trackWrites(kernel.arguments[2]);
    while (launches-- > 0) gpu.run(kernel);
    return found;
  }
  static std::vector<std::string> inTwoWarps(const std::string& body) {
    return findings({body, {1}, {64}});
  }
  static std::vector<std::string> inBlocks(const std::string& body) {
    return findings({body, {12}, {1}});
  }
  static std::vector<std::string> inCluster(const std::string& body) {
    return findings({.body = body, .grid = {2}, .cluster = Dim3{2}});
  }
};
INSTANTIATE_TEST_SUITE_P(, Check, testing::Bool(),
                         [](const auto& mode) { return mode.param ? "functional" : "timed"; });

// %r3 is this thread's word of shared memory, and %r4 + 252 that of a thread in the other warp.
const std::string kExchange =
    ".shared .align 4 .b8 s[256]; mov.u32 %r2, s; mad.lo.u32 %r3, %t, 4, %r2; mad.lo.s32 %r4, %t, "
    "-4, %r2;";
const std::string kWrite = "\nst.shared.u32 [%r3], %t;";
const std::string kRead = "\nld.shared.u32 %r5, [%r4+252]; st.global.u32 [%out], %r5;";
const std::string kIncrement =
    "ld.global.u32 %r5, [%a]; add.u32 %r5, %r5, 1; st.global.u32 [%a], %r5;";

TEST_P(Check, FindsAMissingBarrier) {
  EXPECT_THAT(inTwoWarps(kExchange + kWrite + "bar.sync 0;" + kRead), IsEmpty());
  EXPECT_THAT(inTwoWarps(kExchange + kWrite + "bar.sync 0;" + kRead + kWrite),
              findsOne("race: ", "shared address", "test.ptx:6", "test.ptx:7"));
  const std::string other =
      "xor.b32 %r2, %t, 32; mad.wide.u32 %rd0, %r2, 4, %a; st.global.u32 [%out], 5;";
  const std::string copy = "ld.volatile.global.u32 %r3, [%rd0]; st.global.u32 [%out+256], %r3;";
  EXPECT_THAT(inTwoWarps(other + "bar.sync 0;" + copy), IsEmpty());
  EXPECT_THAT(inTwoWarps(other + copy), findsOne("global address", "no barrier"));
}

TEST_P(Check, NamesBothThreadsOfARace) {
  EXPECT_THAT(
      inTwoWarps(
          "mad.wide.u32 %rd0, %t, 4, %b; setp.lt.u32 %p0, %t, 32; @%p0 st.global.u32 [%rd0+12], 1;"
          "setp.eq.u32 %p1, %t, 40; @%p1 st.global.u32 [%b+32], 2;"),
      findsOne("thread (5,0,0)", "thread (40,0,0)"));
}

TEST_P(Check, GoesOnAndListsEachDistinctFindingOnce) {
  const TestKernel twoRaces{"\n" + kIncrement + "\nst.global.u32 [%b], %g;", {50}, {1}};
  EXPECT_THAT(findings(twoRaces, 3),
              testing::UnorderedElementsAre(HasSubstr("test.ptx:5"), HasSubstr("test.ptx:6")));
}

TEST_P(Check, WithoutAListenerAFindingIsAFault) {
  TestGpu gpu({.functional = GetParam(), .check = true});
  EXPECT_THAT(gpu.faultOf({kIncrement, {2}, {1}, {gpu.zeros(1)}}, FaultKind::CheckFailed),
              HasSubstr("race"));
}

TEST_P(Check, FindsRacesBetweenBlocks) {
  EXPECT_THAT(inBlocks(kIncrement), findsOne("global address", "no fence"));
  const std::string add = "red.global.add.u32 [%a], 1; setp.eq.u32 %p0, %g, 3;";
  EXPECT_THAT(inBlocks(add), IsEmpty());
  EXPECT_THAT(inBlocks(add + "@%p0 st.global.u32 [%a], 0;"), findsOne("atomically update"));
  EXPECT_THAT(inBlocks(add + "@%p0 ld.global.u32 %r2, [%a]; @%p0 st.global.u32 [%b], %r2;"),
              findsOne("atomically update"));
  EXPECT_THAT(inBlocks("red.cta.global.add.u32 [%a], 1;"), findsOne("scope is a block"));
}

TEST_P(Check, AllowsWhatNoOrderCanChange) {
  EXPECT_THAT(
      inBlocks("st.global.u32 [%a], 1; ld.global.u32 %r2, [%a]; st.global.u32 [%out+4], %r2;"),
      IsEmpty());
  EXPECT_THAT(inBlocks("mad.wide.u32 %rd0, %g, 1, %a; st.global.u8 [%rd0], %g;"), IsEmpty());
  EXPECT_THAT(
      inBlocks(
          "ld.global.u32 %r2, [%a]; setp.lt.u32 %p0, %r2, %g; @%p0 red.global.max.u32 [%a], %g;"),
      IsEmpty());
  EXPECT_THAT(findings({kIncrement, {1}, {1}}, 2), IsEmpty());
}

TEST_P(Check, AllowsWhatAlgorithmsDoInPlace) {
  EXPECT_THAT(inBlocks("ld.global.u32 %r2, [%out+4]; st.global.u32 [%out], %r2;"), IsEmpty());
  EXPECT_THAT(
      inBlocks("ld.global.u32 %r2, [%out+4]; add.u32 %r2, %r2, 1; st.global.u32 [%out], %r2;"),
      findsOne("race"));
  // Each block overwrites what the one before has read, once that has raised its flag.
  EXPECT_THAT(
      inBlocks(
          R"(ld.global.u32 %r2, [%out+4]; mad.wide.u32 %rd0, %g, 4, %b; st.relaxed.gpu.global.u32 [%rd0+4], %r2;
      setp.eq.u32 %p0, %g, 0; @%p0 exit;
    poll: ld.relaxed.gpu.global.u32 %r3, [%rd0]; setp.ne.u32 %p0, %r3, 1000; @%p0 bra poll; st.global.u32 [%out], 5;)"),
      IsEmpty());
}

TEST_P(Check, FindsAReadOfAMaximumThatIsStillGrowing) {
  EXPECT_THAT(
      inTwoWarps(
          "red.global.max.u32 [%b], %t; ld.global.u32 %r2, [%b]; st.global.u32 [%out], %r2;"),
      findsOne("race"));
}

TEST_P(Check, AnAtomicElsewhereDoesNotExcuseAnEarlyRead) {
  EXPECT_THAT(inTwoWarps(kExchange + kWrite + R"(bar.sync 0; red.shared.max.u32 [s], %t;
      ld.shared.u32 %r5, [s]; red.global.max.u32 [%b], %r5;)"),
              findsOne("race"));
}

TEST_P(Check, AllowsBitFieldsAndPaddingInFreshMemory) {
  const auto inOneThread = [](const std::string& body) { return findings({body, {1}, {1}}); };
  const std::string load = "ld.global.u32 %r2, [%c];";
  EXPECT_THAT(
      inOneThread(load + "and.b32 %r2, %r2, -16; or.b32 %r2, %r2, 5; st.global.u32 [%c], %r2;"),
      IsEmpty());
  EXPECT_THAT(inOneThread(load + "add.u32 %r2, %r2, 5; st.global.u32 [%c], %r2;"),
              findsOne("nothing has written"));
  EXPECT_THAT(
      inOneThread(
          "st.global.u8 [%c], 1; membar.gl; ld.global.u8 %r2, [%c+1]; st.global.u8 [%a], %r2;"),
      IsEmpty());
}

TEST_P(Check, AllowsMarkingWithAConstant) {
  const std::string test = "ld.global.u32 %r2, [%a]; setp.eq.u32 %p0, %r2, 1000;";
  EXPECT_THAT(inBlocks(test + "@%p0 st.global.u32 [%a], 4;"), IsEmpty());
  EXPECT_THAT(inBlocks(test + "@%p0 add.u32 %r3, %r1, 1; @%p0 st.global.u32 [%a], %r3;"),
              IsEmpty());
  EXPECT_THAT(inBlocks(test + "@%p0 st.global.u32 [%a], 4; @%p0 red.global.add.u32 [%b], 1;"),
              findsOne("race"));
  EXPECT_THAT(inBlocks(test + "@%p0 st.global.u32 [%a], %g;"), findsOne("race"));
}

TEST_P(Check, AllowsARacingReadInAWarpThatWritesNothing) {
  const std::string update =
      R"(ld.global.u32 %r2, [%a]; add.u32 %r2, %r2, 1; setp.eq.u32 %p0, %t, 0;
      @%p0 st.global.u32 [%a], %r2; bar.warp.sync -1;)";
  EXPECT_THAT(inTwoWarps(update), IsEmpty());
  EXPECT_THAT(inTwoWarps(update + "st.global.u32 [%out+4], %r2;"), findsOne("race"));
}

TEST_P(Check, ALockNeedsItsFence) {
  const std::string take =
      "take: atom.global.cas.b32 %r2, [%b], 0, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra take;" +
      kIncrement;
  EXPECT_THAT(inBlocks(take + "membar.gl; atom.global.exch.b32 %r2, [%b], 0;"), IsEmpty());
  EXPECT_THAT(inBlocks(take + "st.release.gpu.global.u32 [%b], 0;"), IsEmpty());
  EXPECT_THAT(inBlocks(take + "membar.cta; atom.global.exch.b32 %r2, [%b], 0;"),
              findsOne("no fence"));
}

TEST_P(Check, TheLastBlockMayReadWhatTheOthersFenced) {
  const std::string last =
      R"(atom.global.inc.u32 %r2, [%b], 99; setp.ne.u32 %p0, %r2, 11; @%p0 exit;
      ld.global.v4.u32 {%r3, %r4, %r5, %r6}, [%a+16]; st.global.v4.u32 [%b], {%r3, %r4, %r5, %r6};)";
  const std::string write = "st.global.u32 [%out], %g;";
  EXPECT_THAT(inBlocks(write + "membar.gl;" + last), IsEmpty());
  EXPECT_THAT(inBlocks("membar.gl;" + write + last), findsOne("race"));
}

TEST_P(Check, AGridBarrierOrdersAllWarps) {
  const auto barrier = [](unsigned arrivals) {
    return "{ bar.sync 0; setp.ne.u32 %p1, %t, 0; @%p1 bra meet; membar.gl; red.global.add.u32 "
           "[%b], 1;"
           "poll: ld.volatile.global.u32 %r2, [%b]; setp.lt.u32 %p0, %r2, " +
           std::to_string(arrivals) + "; @%p0 bra poll; meet: bar.sync 0; }";
  };
  const std::string exchange =
      "st.global.u32 [%out], %g;" + barrier(4) +
      "xor.b32 %r3, %g, 255; mad.wide.u32 %rd0, %r3, 4, %a; ld.global.u32 %r4, [%rd0];";
  EXPECT_THAT(findings({exchange + barrier(8) + "st.global.u32 [%out], %r4;", {4}, {64}}),
              IsEmpty());
  EXPECT_THAT(findings({exchange + "st.global.u32 [%out], %r4;", {4}, {64}}), findsOne("race"));
}

TEST_P(Check, FindsUsesOfWhatWasNeverWritten) {
  const std::string load = kExchange + "\nld.shared.u32 %r5, [%r3];\n";
  const auto unwritten =
      findsOne("test.ptx:5", "which no thread has written", "is used at test.ptx:6");
  EXPECT_THAT(inTwoWarps(load + "add.u32 %r5, %r5, 1; st.global.u32 [%out], %r5;"), unwritten);
  EXPECT_THAT(inTwoWarps(load + "setp.gt.s32 %p0, %r5, 9; @%p0 st.global.u32 [%out], 1;"),
              unwritten);
  EXPECT_THAT(
      inTwoWarps(load + "and.b32 %r5, %r5, 4; cvt.u64.u32 %rd0, %r5; add.u64 %rd0, %rd0, %b;"
                        "ld.global.u32 %r6, [%rd0]; st.global.u32 [%out], %r6;"),
      unwritten);
  EXPECT_THAT(
      inTwoWarps(load + "shfl.sync.bfly.b32 %r6, %r5, 1, 31, -1; st.global.u32 [%out], %r6;"),
      unwritten);
  EXPECT_THAT(
      inTwoWarps(load +
                 ".local .u32 l[2]; and.b32 %r6, %t, 4; mov.u32 %r7, l; add.u32 %r7, %r7, %r6;"
                 "st.local.u32 [%r7], %r5; bar.sync 0; ld.local.u32 %r8, [%r7]; st.global.u32 "
                 "[%out], %r8;"),
      unwritten);
  EXPECT_THAT(inBlocks("red.global.add.u32 [%c], 1;"), findsOne("which nothing has written"));
  EXPECT_THAT(inBlocks("ld.global.u32 %r2, [%c]; st.global.u32 [%out], %r2;"),
              findsOne("which nothing has written"));
}

TEST_P(Check, AllowsReadingPastTheDataIfTheValueIsDropped) {
  const std::string load =
      kExchange +
      "setp.lt.u32 %p1, %t, 50; @%p1 st.shared.u32 [%r3], %t; ld.shared.u32 %r5, [%r3];";
  EXPECT_THAT(inTwoWarps(load + "selp.u32 %r6, %r5, 0, %p1; st.global.u32 [%out], %r6;"),
              IsEmpty());
  EXPECT_THAT(
      inTwoWarps(
          load +
          "setp.gt.u32 %p2, %r5, 9; and.pred %p2, %p2, %p1; @%p2 st.global.u32 [%out], %r5;"),
      IsEmpty());
  EXPECT_THAT(
      inTwoWarps(load + "shfl.sync.idx.b32 %r6, %r5, 0, 31, -1; st.global.u32 [%out], %r6;"),
      IsEmpty());
  EXPECT_THAT(inTwoWarps(load + "prmt.b32 %r6, %t, %r5, 0x5410; st.global.u16 [%out], %r6;"),
              IsEmpty());
}

TEST_P(Check, MayBranchOnAKeyJustPastTheDataButNotStoreIt) {
  const std::string load = kExchange +
                           "setp.lt.u32 %p1, %t, 50; @%p1 st.shared.u32 [%r3], %t; bar.sync 0; "
                           "ld.shared.u32 %r5, [%r4+252];";
  EXPECT_THAT(inTwoWarps(load + "setp.gt.u32 %p2, %r5, 9; @%p2 st.global.u32 [%out], 1;"),
              IsEmpty());
  EXPECT_THAT(inTwoWarps(load + "st.global.u32 [%out], %r5;"), findsOne("no thread has written"));
}

TEST_P(Check, FindsMisusedBarriers) {
  EXPECT_THAT(findings({"setp.lt.u32 %p0, %t, 9; @%p0 bra other; bar.sync 0; exit; other: bar.sync "
                        "0; st.global.u32 [%out], 1;"}),
              findsOne("the same barrier instruction"));
  EXPECT_THAT(inTwoWarps("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 1, 64; @!%p0 bar.sync 1;"),
              findsOne("different thread counts"));
}

TEST_P(Check, FindsAUseOfACopyBeforeItsWait) {
  const std::string copy =
      kExchange + "cp.async.ca.shared.global [%r3], [%b], 4; cp.async.commit_group;";
  const auto unwaited = findsOne("has not waited for the asynchronous copy");
  EXPECT_THAT(inTwoWarps(copy + "cp.async.wait_group 0; bar.sync 0;" + kRead), IsEmpty());
  EXPECT_THAT(inTwoWarps(copy + "bar.sync 0;" + kRead), unwaited);
  EXPECT_THAT(inTwoWarps(copy + "cp.async.wait_group 1; bar.sync 0;" + kRead), unwaited);
  EXPECT_THAT(inTwoWarps(copy + "bar.sync 0; cp.async.wait_group 0;" + kRead), unwaited);
  EXPECT_THAT(findings({copy + "st.global.u32 [%b], 1; cp.async.wait_all;"}), unwaited);
}

TEST_P(Check, FollowsBulkCopiesThroughTheirMbarriersAndGroups) {
  const std::string load = R"(@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;
      @%p7 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%b], 256, [bar];)";
  const std::string once = withBarrier(1) + load;
  EXPECT_THAT(inTwoWarps(once + kAwaitAndCopyOut), IsEmpty());
  EXPECT_THAT(
      inTwoWarps(once + "bar.sync 0; ld.shared.u32 %r2, [%r20]; st.global.u32 [%out], %r2;"),
      findsOne("has not waited"));
  EXPECT_THAT(inTwoWarps(once + kAwaitAndCopyOut + "bar.sync 0;" + load), IsEmpty());
  EXPECT_THAT(inTwoWarps(once + kAwaitAndCopyOut + load), finds("race"));
  EXPECT_THAT(inTwoWarps(withBarrier(64) +
                         "cp.async.ca.shared.global [%r20], [%b], 4; xor.b32 %r20, %r20, 128;"
                         "cp.async.mbarrier.arrive.noinc.shared.b64 [bar];" +
                         kAwaitAndCopyOut),
              IsEmpty());

  const std::string store = withBarrier(1) + R"(st.shared.u32 [%r20], 1; bar.sync 0; @!%p7 exit;
      cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 256; cp.async.bulk.commit_group;)";
  const std::string sourceRead = store + "cp.async.bulk.wait_group.read 0;";
  EXPECT_THAT(inTwoWarps(store + "st.shared.u32 [tile], 2;"),
              findsOne("writes shared", "copy that reads it"));
  EXPECT_THAT(inTwoWarps(sourceRead + "st.shared.u32 [tile], 2;"), IsEmpty());
  EXPECT_THAT(inTwoWarps(sourceRead + "st.global.u32 [%a], 2;"),
              findsOne("writes global", "copy that writes it"));
}

TEST_P(Check, FindsAUseOfAWgmmasOperandsOrResultsBeforeItsWait) {
  const std::string product = withBarrier(1) + R"(
      st.shared.u32 [%r20], 0x3c003c00; bar.sync 0; mov.u32 %r2, tile; shr.u32 %r2, %r2, 4; mov.b64 %rd0, {%r2, 0};
      wgmma.fence.sync.aligned;
      wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, %rd0, %rd0, 0, 1, 1, 0, 0;
      wgmma.commit_group.sync.aligned;)";
  const std::string wait = "wgmma.wait_group.sync.aligned 0;";
  const std::string use = "add.f32 %f4, %f0, %f1; st.global.f32 [%out], %f4;";
  const std::string overwrite = "bar.sync 0; st.shared.u32 [%r20], 0;";
  const auto inGroup = [](const std::string& body) { return findings({body, {1}, {128}}); };
  EXPECT_THAT(inGroup(product + wait + use + overwrite), IsEmpty());
  EXPECT_THAT(inGroup(product + overwrite + wait + use), findsOne("has not waited for the wgmma"));
  EXPECT_THAT(inGroup(product + use + wait), findsOne("uses a result of the wgmma"));
  EXPECT_THAT(inGroup(product + "wgmma.wait_group.sync.aligned 1;" + use),
              findsOne("uses a result of the wgmma"));
}

TEST_P(Check, FindsTheSharedMemoryOfABlockThatHasExited) {
  const std::string visit = withBarrier(1) + "st.shared.u32 [%r20], 1;" + kClusterSync + R"(
      mov.u32 %r2, %cluster_ctarank; xor.b32 %r2, %r2, 1; mapa.shared::cluster.u32 %r3, %r20, %r2;
      ld.shared::cluster.u32 %r4, [%r3]; st.global.u32 [%out], %r4;)";
  EXPECT_THAT(inCluster(visit + kClusterSync), IsEmpty());
  EXPECT_THAT(inCluster(visit), findsOne("reads the shared memory of block", "has exited"));
  EXPECT_THAT(inCluster(visit + "st.shared.u32 [%r20], 2;" + kClusterSync), findsOne("race"));
}

TEST_P(Check, FindsAnMbarrierThatIsInitialisedUnderItsWaiters) {
  const std::string phase = withBarrier(64) + R"(mbarrier.arrive.shared.b64 %rd0, [bar];
    wait: mbarrier.try_wait.shared.b64 %p0, [bar], %rd0; @!%p0 bra wait;)";
  const std::string again = "@%p7 mbarrier.init.shared.b64 [bar], 64;";
  EXPECT_THAT(inTwoWarps(phase + "bar.sync 0;" + again), IsEmpty());
  EXPECT_THAT(inTwoWarps(withBarrier(64) + "mbarrier.init.shared.b64 [bar], 64;"), IsEmpty());
  EXPECT_THAT(inTwoWarps(phase + again), finds("initialise", "mbarrier"));
  EXPECT_THAT(
      findings({withBarrier(32) +
                "@%p7 mbarrier.inval.shared.b64 [bar]; mbarrier.arrive.shared.b64 _, [bar];"}),
      findsOne("none is initialised"));
}

}  // namespace
}  // namespace heddle::sim
