#include "tests/sim/execute/async_kernels.h"
#include "tests/sim/execute/both_modes.h"

namespace heddle::sim {
namespace {

using testing::Each;
using testing::HasSubstr;

TEST_IN_BOTH_MODES(Async);

TEST_P(Async, CopiesFillWhatTheSourceLacksWithZeros) {
  EXPECT_EQ(gpu.results({withBarrier(1) + R"(
      st.shared.u32 [%r20], -1; mad.wide.u32 %rd0, %t, 4, %b; rem.u32 %r2, %t, 5;
      cp.async.ca.shared.global [%r20], [%rd0], 4, %r2; cp.async.commit_group; cp.async.wait_group 0;
      ld.shared.u32 %r3, [%r20]; st.global.u32 [%out], %r3;)",
                         {1},
                         {32},
                         {gpu.upload(std::vector<uint32_t>(32, 0x44332211))}}),
            tabulate(32, [](uint32_t t) { return 0x44332211 & ((1ULL << 8 * (t % 5)) - 1); }));
}

TEST_P(Async, CopiesArriveAtAnMbarrier) {
  EXPECT_EQ(gpu.results({withBarrier(64) + R"(
      mad.wide.s32 %rd0, %t, -4, %b; cp.async.ca.shared.global [%r20], [%rd0+252], 4;
      cp.async.mbarrier.arrive.noinc.shared.b64 [bar];)" +
                             kAwaitAndCopyOut,
                         {1},
                         {64},
                         {gpu.ramp(64)}}),
            tabulate(64, [](uint32_t t) { return 63 - t; }));
}

TEST_P(Async, AWaitIsFalseUntilThePhaseCompletes) {
  EXPECT_THAT(gpu.results({withBarrier(3) + R"(
      mbarrier.arrive.noComplete.shared.b64 %rd0, [bar], 2; mbarrier.pending_count.b64 %r2, %rd0;
      mbarrier.try_wait.shared.b64 %p0, [bar], %rd0; @%p0 add.u32 %r2, %r2, 10;
      mbarrier.arrive_drop.shared.b64 _, [bar];
      mbarrier.test_wait.shared.b64 %p0, [bar], %rd0; @%p0 add.u32 %r2, %r2, 100;
      mbarrier.arrive.shared.b64 %rd0, [bar], 2;
      mbarrier.test_wait.parity.shared.b64 %p0, [bar], 1; @%p0 add.u32 %r2, %r2, 1000;
      st.global.u32 [%out], %r2;)",
                           {1},
                           {1}}),
              Each(1103));
}

TEST_P(Async, AnMbarrierThatNobodyCompletesIsADeadlock) {
  DeviceOptions unlimited = options();
  unlimited.maxCycles.reset();
  EXPECT_THAT(TestGpu(unlimited).faultOf({withBarrier(1) + kAwaitAndCopyOut}, FaultKind::Deadlock),
              HasSubstr("waits for the mbarrier"));
}

TEST_P(Async, ALongWaitThatCanStillEndIsNoDeadlock) {
  EXPECT_THAT(gpu.results({withBarrier(1) + R"(
      mov.u32 %r2, 0;
    poll: add.u32 %r2, %r2, 1; setp.eq.u32 %p1, %r2, 40000; @%p1 mbarrier.arrive.shared.b64 _, [bar];
      mbarrier.test_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra poll;
      st.global.u32 [%out], %r2;)",
                           {1},
                           {1}}),
              Each(40000));
}

TEST_P(Async, LanesThatSleepDoNotHoldUpTheOneThatTheyWaitFor) {
  EXPECT_EQ(gpu.results({withBarrier(1) + R"(
      mov.u32 %r2, 0; @%p7 bra work;
    poll: nanosleep.u32 1000000; mbarrier.test_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra poll;
      exit;
    work: .pragma "nounroll"; add.u32 %r2, %r2, 1; setp.ne.u32 %p1, %r2, 100000; @%p1 bra work;
      st.global.u32 [%out], %r2; mbarrier.arrive.shared.b64 _, [bar];)"})[0],
            100000);
}

TEST_P(Async, BulkCopiesGoInAndOutAndReduce) {
  const Address sums = gpu.ramp(256);
  EXPECT_EQ(gpu.results({withBarrier(1) + R"(
      @%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 1024;
      @%p7 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%b+16], 1024, [bar];)" +
                             kAwaitAndCopyOut + R"(
      @%p7 cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%c], [tile], 1024;
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                         {3},
                         {256},
                         {gpu.ramp(260), sums}}),
            tabulate(768, [](uint32_t g) { return g % 256 + 4; }));
  EXPECT_EQ(gpu.download(sums, 256), tabulate(256, [](uint32_t i) { return i + 3 * (i + 4); }));
}

// A pipeline frees a tile when one thread has waited, so the slowest warp must have read it by
// then.
TEST_P(Async, OneWarpsWaitCoversItsWarpgroupsMatrixProduct) {
  EXPECT_THAT(gpu.results({withBarrier(1) + R"(
      st.shared.u32 [%r20], 0x3c003c00; bar.sync 0; setp.ge.u32 %p1, %t, 96; @%p1 nanosleep.u32 5000;
      mov.u32 %r2, tile; shr.u32 %r2, %r2, 4; mov.b64 %rd0, {%r2, 0}; mov.u32 %r3, 0x3c003c00;
      wgmma.fence.sync.aligned;
      wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3}, {%r3, %r3, %r3, %r3}, %rd0, 0, 1, 1, 0;
      wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;
      setp.lt.u32 %p2, %t, 32; @%p2 st.shared.u32 [%r20], 0;
      cvt.rzi.u32.f32 %r4, %f0; st.global.u32 [%out], %r4;)",
                           {1},
                           {128}}),
              Each(16));
}

TEST_P(Async, TensorCopiesSwizzleAndFillOutOfBounds) {
  for (const unsigned mode : {0U, 1U, 2U, 3U}) {
    const uint32_t width = 4U << mode;
    const Address map = gpu.upload<TensorMap>(
        {matrixMap(gpu.ramp(400), static_cast<TensorMap::Swizzle>(mode), width)});
    const std::vector<uint32_t> tile =
        gpu.results({withBarrier(1) + "@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], " +
                         std::to_string(width * 32) + R"(;
        @%p7 cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%b, {20, -1}], [bar];)" +
                         kAwaitAndCopyOut,
                     {1},
                     {width * 8},
                     {map}});
    // The manual's tables: a chunk's place in a row of 128 bytes is xored with the row's number.
    EXPECT_EQ(tile, tabulate(width * 8,
                             [&](uint32_t word) {
                               const uint32_t plain = word ^ word / 32 % (1U << mode) * 4;
                               const uint32_t row = plain / width;
                               const uint32_t column = 20 + plain % width;
                               return row == 0 || column >= 40 ? 0 : (row - 1) * 40 + column;
                             }))
        << "swizzle " << mode;
  }
}

TEST_P(Async, ATensorStoreIsClippedAndFollowsAReplacedMap) {
  const Address matrix = gpu.zeros(400);
  const Address map = gpu.upload<TensorMap>({matrixMap(0, TensorMap::Swizzle::None, 8)});
  gpu.run({withBarrier(1) + R"(
      add.u32 %r2, %t, 1; st.shared.u32 [%r20], %r2; bar.sync 0; @!%p7 exit;
      tensormap.replace.tile.global_address.global.b1024.b64 [%b], %a;
      cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%b, {36, 5}], [tile];
      cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
           {1},
           {64},
           {matrix, map}});
  EXPECT_EQ(gpu.download(matrix, 400), tabulate(400, [](uint32_t i) {
              return i / 40 >= 5 && i % 40 >= 36 ? (i / 40 - 5) * 8 + i % 40 - 35 : 0;
            }));
}

TEST_P(Async, AWholeWarpStoresATileOnceButReducesItForEachLane) {
  const auto run = [&](const std::string& guard, const std::string& copy, uint32_t times) {
    const Address matrix = gpu.zeros(400);
    const Address map = gpu.upload<TensorMap>({matrixMap(matrix, TensorMap::Swizzle::None, 8)});
    const LaunchResult result =
        gpu.run({withBarrier(1) + "st.shared.u32 [%r20], 3; bar.sync 0; setp.ge.u32 %p0, %t, 32; " +
                     guard + " exit; " + copy + R"(.bulk_group [%b, {0, 0}], [tile];
                     cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                 {1},
                 {64},
                 {matrix, map}});
    EXPECT_EQ(gpu.download(matrix, 1).front(), 3 * times);
    return result.counters[Counter::StoreSectors];
  };
  const std::string store = "cp.async.bulk.tensor.2d.global.shared::cta";
  EXPECT_EQ(run("@%p0", store, 1), run("@!%p7", store, 1));
  run("@%p0", "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add", kWarpSize);
}

TEST_P(Async, Im2colWalksThePixelsOfEachImage) {
  // Two images of three pixels of four channels, with a filter that starts one pixel to the left.
  const TensorMap map{.base = gpu.ramp(24),
                      .strides = {16, 48},
                      .sizes = {4, 3, 2},
                      .box = {4, 8},
                      .lowerCorner = {-1},
                      .upperCorner = {-1},
                      .steps = {1, 1, 1},
                      .rank = 3,
                      .element = TensorMap::Element::U32,
                      .im2col = true};
  const std::vector<uint32_t> column = gpu.results({withBarrier(1) + R"(
      .reg .b16 %offset; mov.b16 %offset, 2; @%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 128;
      @%p7 cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes [tile], [%b, {0, -1, 0}], [bar], {%offset};)" +
                                                        kAwaitAndCopyOut,
                                                    {1},
                                                    {32},
                                                    {gpu.upload<TensorMap>({map})}});
  constexpr std::array kPixels{1, 2, -1, 4, 5, -1, -1, -1};
  EXPECT_EQ(column, tabulate(32, [&](uint32_t i) {
              return kPixels[i / 4] < 0 ? 0 : kPixels[i / 4] * 4 + i % 4;
            }));
}

TEST_P(Async, BlocksOfAClusterReachEachOthersSharedMemory) {
  EXPECT_EQ(gpu.results({.body = withBarrier(1) + "st.shared.u32 [%r20], %g;" + kClusterSync + R"(
      mov.u32 %r2, %cluster_ctarank; add.u32 %r2, %r2, 1; and.b32 %r2, %r2, 3;
      mapa.shared::cluster.u32 %r3, %r20, %r2; getctarank.shared::cluster.u32 %r4, %r3;
      atom.shared::cluster.add.u32 %r5, [%r3], 1000;)" +
                                 kClusterSync + R"(
      ld.shared.u32 %r6, [%r20]; mad.lo.u32 %r6, %r5, 0x10000, %r6; mad.lo.u32 %r6, %r4, 0x1000000, %r6; st.global.u32 [%out], %r6;)",
                         .grid = {8},
                         .cluster = Dim3{4}}),
            tabulate(256, [](uint32_t g) {
              return (g / 32 + 1) % 4 << 24 | (g / 128 * 128 + (g + 32) % 128) << 16 | (g + 1000);
            }));
}

TEST_P(Async, AnAddressMappedToItsOwnBlockStaysThatBlocks) {
  EXPECT_THAT(
      gpu.results({.body = withBarrier(1) + R"(
      .shared .u32 mailbox; mov.u32 %r2, %cluster_ctarank; add.u32 %r3, %r2, 100; st.shared.u32 [tile], %r3;
      mapa.shared::cluster.u32 %r4, tile, %r2; xor.b32 %r5, %r2, 1; mapa.shared::cluster.u32 %r6, mailbox, %r5;)" +
                           kClusterSync + "st.shared::cluster.u32 [%r6], %r4;" + kClusterSync + R"(
      ld.shared.u32 %r7, [mailbox]; ld.shared::cluster.u32 %r8, [%r7]; getctarank.shared::cluster.u32 %r9, %r7;
      ld.shared.u32 %r10, [%r4]; mad.lo.u32 %r8, %r9, 1000, %r8; mad.lo.u32 %r8, %r10, 10000, %r8; st.global.u32 [%out], %r8;)" +
                           kClusterSync,
                   .grid = {2},
                   .block = {1},
                   .cluster = Dim3{2}}),
      testing::ElementsAre(1001101, 1010100));
}

TEST_P(Async, AGenericPointerToSharedMemoryNamesItsBlock) {
  EXPECT_THAT(gpu.results({.body = withBarrier(1) + R"(
      .shared .u64 mailbox; mov.u32 %r2, %cluster_ctarank; st.shared.u32 [tile], %r2; xor.b32 %r3, %r2, 1;
      cvta.shared.u64 %rd0, tile; mapa.u64 %rd1, %rd0, %r2; setp.eq.u64 %p1, %rd0, %rd1; isspacep.shared %p2, %rd0;
      cvta.shared.u64 %rd2, mailbox; mapa.u64 %rd2, %rd2, %r3;)" +
                                   kClusterSync + "st.u64 [%rd2], %rd0;" + kClusterSync + R"(
      ld.shared.u64 %rd3, [mailbox]; ld.u32 %r4, [%rd3]; @%p1 add.u32 %r4, %r4, 10; @%p2 add.u32 %r4, %r4, 100;
      st.global.u32 [%out], %r4;)" +
                                   kClusterSync,
                           .grid = {2},
                           .block = {1},
                           .cluster = Dim3{2}}),
              testing::ElementsAre(111, 110));
}

TEST_P(Async, IllegalTensorCopiesFault) {
  const TensorMap good = matrixMap(gpu.ramp(400), TensorMap::Swizzle::None, 8);
  const auto faultOf = [&](const std::string& copy, const TensorMap& map) {
    return gpu.faultOf({withBarrier(1) + copy, {1}, {1}, {0, gpu.upload<TensorMap>({map})}},
                       FaultKind::IllegalInstruction);
  };
  EXPECT_THAT(faultOf(loadTile("{1, 0}"), good), HasSubstr("not at a multiple of 16 bytes"));
  EXPECT_THAT(faultOf(storeTile("{0, -1}"), good), HasSubstr("cannot start below 0"));
  EXPECT_THAT(faultOf(storeTile("{-4, 0}"), good), HasSubstr("cannot start below 0"));
  TensorMap map = good;
  map.base += 4;
  EXPECT_THAT(faultOf(loadTile("{0, 0}"), map), HasSubstr("not aligned to 16 bytes"));
  map = good;
  map.strides[0] = 168;
  EXPECT_THAT(faultOf(loadTile("{0, 0}"), map), HasSubstr("its stride in dimension 1"));
  map = matrixMap(good.base, TensorMap::Swizzle::Bytes32, 16);
  EXPECT_THAT(faultOf(loadTile("{0, 0}"), map), HasSubstr("wider than its swizzle"));
  EXPECT_THAT(gpu.faultOf({withBarrier(1) + "cvta.shared.u64 %b, tile;" + loadTile("{0, 0}")},
                          FaultKind::IllegalAddress),
              HasSubstr("its tensor map is in shared memory"));
}

TEST_P(Async, AnInterleavedTensorMovesInSlices) {
  // Two groups of four channels, each with six pixels.
  const TensorMap map{.base = gpu.ramp(48),
                      .strides = {16, 96},
                      .sizes = {4, 6, 2},
                      .box = {4, 4, 2},
                      .steps = {1, 1, 1},
                      .rank = 3,
                      .element = TensorMap::Element::U32,
                      .interleave = TensorMap::Interleave::Bytes16};
  EXPECT_EQ(
      gpu.results({withBarrier(1) + R"(@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 128;
      @%p7 cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%b, {0, 3, 0}], [bar];)" +
                       kAwaitAndCopyOut,
                   {1},
                   {32},
                   {gpu.upload<TensorMap>({map})}}),
      tabulate(32, [](uint32_t i) { return i % 16 >= 12 ? 0 : i / 16 * 24 + 12 + i % 16; }));
}

TEST_P(Async, MisusedMbarriersFault) {
  EXPECT_THAT(
      gpu.faultOf({withBarrier(1) + "@%p7 mbarrier.arrive.noComplete.shared.b64 %rd0, [bar], 1;"},
                  FaultKind::IllegalInstruction),
      HasSubstr(".noComplete"));
  const std::string remote =
      withBarrier(1) + kClusterSync + R"(mov.u32 %r2, %cluster_ctarank; xor.b32 %r2, %r2, 1;
      mapa.shared::cluster.u32 %r3, bar, %r2; cvt.u64.u32 %rd0, %r3; cvta.shared::cluster.u64 %rd0, %rd0;)";
  const auto faultOf = [&](const std::string& use) {
    return gpu.faultOf(
        {.body = remote + use, .grid = {2}, .arguments = {gpu.ramp(4)}, .cluster = Dim3{2}},
        FaultKind::IllegalAddress);
  };
  EXPECT_THAT(faultOf("mbarrier.test_wait.parity.b64 %p0, [%rd0], 0;"),
              HasSubstr("is in another block"));
  EXPECT_THAT(faultOf("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], "
                      "[%a], 16, [%r3];"),
              HasSubstr("in the same block as its destination"));
}

TEST_P(Async, EveryWaiterSeesAPhaseEndBeforeTheMbarrierIsUsedAgain) {
  const std::string round = R"({ mbarrier.arrive.shared.b64 %rd0, [bar]; nanosleep.u32 0;
    wait: mbarrier.try_wait.shared.b64 %p0, [bar], %rd0; @!%p0 bra wait; })";
  EXPECT_THAT(gpu.results({withBarrier(256) + round +
                               "@%p7 mbarrier.init.shared.b64 [bar], 256; bar.sync 0;" + round +
                               "st.global.u32 [%out], 1;",
                           {1},
                           {256}}),
              Each(1));
}

TEST_P(Async, AMulticastReachesEveryBlockInItsMask) {
  EXPECT_EQ(gpu.results({.body = withBarrier(1) +
                                 "@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 128;" +
                                 kClusterSync + R"(
      .reg .b16 %mask; mov.b16 %mask, 3; setp.eq.u32 %p1, %g, 32;
      @%p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [tile], [%b], 128, [bar], %mask;)" +
                                 kAwaitAndCopyOut,
                         .grid = {2},
                         .arguments = {gpu.ramp(32)},
                         .cluster = Dim3{2}}),
            tabulate(64, [](uint32_t g) { return g % 32; }));
}

TEST_P(Async, AnAsyncStoreSignalsTheOtherBlock) {
  EXPECT_EQ(gpu.results({.body = withBarrier(1) +
                                 "@%p7 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 128;" +
                                 kClusterSync + R"(
      mov.u32 %r2, %cluster_ctarank; xor.b32 %r2, %r2, 1; mapa.shared::cluster.u32 %r3, %r20, %r2; mapa.shared::cluster.u32 %r4, bar, %r2;
      st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r3], %g, [%r4];)" +
                                 kAwaitAndCopyOut,
                         .grid = {2},
                         .cluster = Dim3{2}}),
            tabulate(64, [](uint32_t g) { return g ^ 32; }));
}

}  // namespace
}  // namespace heddle::sim
