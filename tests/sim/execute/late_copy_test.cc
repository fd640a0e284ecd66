#include "tests/sim/execute/async_kernels.h"
#include "tests/sim/execute/both_modes.h"

// The data of an asynchronous copy arrives only when the program has waited for it.
namespace heddle::sim {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_IN_BOTH_MODES(LateCopies);

constexpr uint32_t kStale = 7;
constexpr uint32_t kFresh = 9;
const std::string kFillTile = withBarrier(1) + "st.shared.u32 [%r20], 7; bar.sync 0;";
const std::string kCopyOut = "ld.volatile.shared.u32 %r21, [%r20]; st.global.u32 [%out], %r21;";
const std::string kCopyIn = "cp.async.ca.shared.global [%r20], [%b], 4;";
const std::string kBulkIn = R"(@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 128;
    @%p7 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%b], 128, [bar];)";

std::vector<uint32_t> seenAfter(TestGpu& gpu, const std::string& steps) {
  const Address source = gpu.upload(std::vector<uint32_t>(32, kFresh));
  return gpu.results({kFillTile + steps + kCopyOut, {1}, {32}, {source}});
}

TEST_P(LateCopies, NeitherTimeNorABarrierStandsInForAWait) {
  const std::string idle = "nanosleep.u32 20000; membar.gl; bar.sync 0;";
  EXPECT_THAT(seenAfter(gpu, kCopyIn + "cp.async.commit_group;" + idle), Each(kStale));
  EXPECT_THAT(seenAfter(gpu, kBulkIn + idle), Each(kStale));
  EXPECT_THAT(seenAfter(gpu, kCopyIn + "cp.async.mbarrier.arrive.shared.b64 [bar];" + idle),
              Each(kStale));
  EXPECT_THAT(seenAfter(gpu, R"(@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 128;
      st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r20], 9, [bar];)" +
                                 idle),
              Each(kStale));
  const Address map =
      gpu.upload<TensorMap>({matrixMap(gpu.ramp(400), TensorMap::Swizzle::None, 4)});
  EXPECT_THAT(
      gpu.results({kFillTile + "@%p7 " + loadTile("{0, 0}") + idle + kCopyOut, {1}, {32}, {map}}),
      Each(kStale));
}

TEST_P(LateCopies, AWaitCoversOnlyTheGroupsThatItNames) {
  const std::string commit = "cp.async.commit_group;";
  EXPECT_THAT(seenAfter(gpu, kCopyIn + "cp.async.wait_group 0;"), Each(kStale));
  EXPECT_THAT(seenAfter(gpu, kCopyIn + commit + "cp.async.wait_group 1;"), Each(kStale));
  EXPECT_THAT(seenAfter(gpu, kCopyIn + commit + commit + "cp.async.wait_group 1;"), Each(kFresh));
  EXPECT_THAT(seenAfter(gpu, kCopyIn + "cp.async.wait_all;"), Each(kFresh));
  EXPECT_EQ(seenAfter(gpu, kCopyIn + commit + "@%p7 cp.async.wait_group 0; bar.sync 0;"),
            tabulate(32, [](uint32_t t) { return t == 0 ? kFresh : kStale; }));
}

TEST_P(LateCopies, APhaseCoversOnlyTheBytesThatItExpects) {
  const std::vector<uint32_t> seen =
      seenAfter(gpu, R"(@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 64;
      @%p7 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%b], 64, [bar];
      @%p7 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile+64], [%b], 64, [bar];
    wait: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra wait;)");
  EXPECT_EQ(seen, tabulate(32, [](uint32_t t) { return t < 16 ? kFresh : kStale; }));
}

TEST_P(LateCopies, AWaitForAnotherMbarrierCoversNothing) {
  EXPECT_THAT(
      seenAfter(gpu,
                kBulkIn + R"(.shared .align 8 .b64 other; @%p7 mbarrier.init.shared.b64 [other], 32;
      bar.sync 0; mbarrier.arrive.shared.b64 _, [other];
    wait: mbarrier.try_wait.parity.shared.b64 %p0, [other], 0; @!%p0 bra wait;)"),
      Each(kStale));
}

TEST_P(LateCopies, ABulkStoreReadsItsSourceAtTheWaitAndWritesAtTheWholeWait) {
  const std::string store = kFillTile + R"(
      cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 16; cp.async.bulk.commit_group;)";
  const std::string reuse = "st.shared.u32 [tile], 9;";
  const std::string look = "ld.volatile.global.u32 %r2, [%a]; st.global.u32 [%a+16], %r2;";
  const auto stored = [&](const std::string& steps) {
    const Address out = gpu.zeros(5);
    gpu.run({store + steps, {1}, {1}, {out}});
    const std::vector<uint32_t> words = gpu.download(out, 5);
    return std::vector{words[0], words[4]};
  };
  EXPECT_THAT(stored(reuse + "cp.async.bulk.wait_group 0;" + look), ElementsAre(kFresh, kFresh));
  EXPECT_THAT(stored("cp.async.bulk.wait_group.read 0;" + reuse + look), ElementsAre(kStale, 0));
  EXPECT_THAT(stored("cp.async.bulk.wait_group 0;" + reuse + look), ElementsAre(kStale, kStale));
  EXPECT_THAT(stored(look), ElementsAre(kStale, 0));
}

TEST_P(LateCopies, ABulkStoreKeepsItsPlaceBetweenTheThreadsOtherStores) {
  const Address out = gpu.zeros(4);
  gpu.run({kFillTile + R"(st.global.v2.u32 [%a], {1, 1}; fence.proxy.async;
      cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 16; cp.async.bulk.commit_group;
      cp.async.bulk.wait_group 0; st.global.u32 [%a+4], 2;)",
           {1},
           {1},
           {out}});
  EXPECT_THAT(gpu.download(out, 4), ElementsAre(kStale, 2, 0, 0));
}

TEST_P(LateCopies, AMulticastReadsItsSourceOnce) {
  const std::string wait =
      "{ wait: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra wait; }";
  // The first block overwrites the source once it has the data, and only then does the second wait.
  const std::string body = withBarrier(1) + "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;" +
                           kClusterSync + R"(
      .reg .b16 %mask; mov.b16 %mask, 3; setp.ne.u32 %p1, %g, 0; @%p1 bra meet;
      cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [%b], 16, [bar], %mask;)" +
                           wait + "st.global.u32 [%b], 0; meet:" + kClusterSync + wait + kCopyOut;
  EXPECT_THAT(gpu.results({.body = body,
                           .grid = {2},
                           .block = {1},
                           .arguments = {gpu.upload(std::vector<uint32_t>(4, kFresh))},
                           .cluster = Dim3{2}}),
              Each(kFresh));
}

TEST_P(LateCopies, ManyCopiesWithoutAWaitAllArrive) {
  const Address sums = gpu.zeros(4);
  gpu.run({kFillTile + R"(mov.u32 %r2, 0;
    again: cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%a], [tile], 16; cp.async.bulk.commit_group;
      add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 1000; @%p0 bra again;)",
           {2},
           {1},
           {sums}});
  EXPECT_EQ(gpu.download(sums, 1)[0], 2000 * kStale);
}

TEST_P(LateCopies, ACopyThatIsPolledForArrivesInTheEnd) {
  EXPECT_THAT(seenAfter(gpu, kCopyIn + R"(
    poll: ld.volatile.shared.u32 %r2, [%r20]; setp.eq.u32 %p0, %r2, 7; @%p0 bra poll;)"),
              Each(kFresh));
}

}  // namespace
}  // namespace heddle::sim
