#include "sim/execute/host/footprint.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "sim/execute/cluster_runner.h"
#include "sim/execute/resident_cluster.h"
#include "sim/execute/warps/out_of_turn.h"
#include "sim/model/texture.h"
#include "tests/sim/execute/async_kernels.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

constexpr size_t kBytes = 5 * 4096 + 6;

// Two threads' footprints in one batch.
class Footprints : public testing::Test {
 protected:
  Footprints() { beginBatch(); }

  void beginBatch() {
    checkpoint.beginBatch();
    first.beginBatch();
    second.beginBatch();
  }
  bool overlap() {
    first.endBatch();
    second.endBatch();
    return Footprint::overlap(std::array<const Footprint*, 2>{&first, &second});
  }
  bool firstHasTouched(size_t offset) {
    second.beginBatch();
    second.noteWrite(host + offset, 1);
    return overlap();
  }
  // Runs one block for the first footprint, with the buffer at %a and the descriptor at %b.
  void run(const std::string& body, Address descriptor = 0, const std::string& before = "") {
    DeviceHeap heap(gpu.device.memory());
    Grid grid(0, gpu.launchOf({body, {1}, {64}, {buffer, descriptor, gpu.zeros(1)}, before}),
              {gpu.device.config(), gpu.device.memory(), heap});
    std::string printed;
    ClusterRunner runner(grid.device, std::nullopt, nullptr, printed);
    runner.tracker = &first;
    ResidentCluster resident;
    resident.start(grid, 0, runner, grid.result.ptxBlocks.data());
    ASSERT_EQ(runner.run(resident.cluster, {}), ClusterRunner::Outcome::Finished);
  }
  std::vector<uint8_t> contents() { return gpu.download<uint8_t>(buffer, kBytes); }
  Address texture(bool isSurface) {
    TextureDescriptor descriptor{.channelKind = ChannelKind::Unsigned, .isSurface = isSurface};
    descriptor.levels[0] = {.base = buffer, .rowPitch = 256, .width = 64, .height = 4};
    return gpu.upload<TextureDescriptor>({descriptor});
  }

  TestGpu gpu{{.functional = true}};
  const std::vector<uint8_t> original = std::vector<uint8_t>(kBytes, 'x');
  const Address buffer = gpu.upload(original);
  std::byte* const host = gpu.device.memory().bytes(buffer, 1)->data();
  std::function<bool()> hostMayWrite;
  Checkpoint checkpoint{gpu.device.memory(), hostMayWrite};
  Footprint first{checkpoint, 1 << 20};
  Footprint second{checkpoint, 1 << 20};
};

TEST_F(Footprints, OverlapExactlyWhenAByteIsSharedAndWrittenAndCanBeUndone) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  first.noteWrite(host, 1);
  unsigned overlaps = 0;
  for (unsigned trial = 0; trial < 1000; ++trial) {
    beginBatch();
    // Bit 0 is for the first footprint, and bit 1 for the second.
    std::vector<uint8_t> read(kBytes);
    std::vector<uint8_t> written(kBytes);
    for (const unsigned who : {1, 2}) {
      Footprint& footprint = who == 1 ? first : second;
      size_t at = random() % kBytes;
      for (unsigned access = 0; access < 40; ++access) {
        const size_t bytes = 1 + random() % (random() % 32 == 0 ? 1000 : 32);
        at = (random() % 12 == 0 ? random() : at + random() % 3 - 1) % (kBytes - bytes + 1);
        const bool writes = random() % 4 != 0;
        writes ? footprint.noteWrite(host + at, bytes) : footprint.noteRead(host + at, bytes);
        for (const size_t end = at + bytes; at < end; ++at) {
          (writes ? written : read)[at] |= who;
          if (writes) host[at] = static_cast<std::byte>(who);
        }
      }
    }
    bool isShared = false;
    for (size_t at = 0; at < kBytes; ++at)
      isShared |= written[at] != 0 && (written[at] | read[at]) == 3;
    ASSERT_EQ(overlap(), isShared) << "trial " << trial;
    overlaps += isShared ? 1 : 0;
    first.undoWrites();
    second.undoWrites();
    ASSERT_EQ(contents(), original) << "trial " << trial;
  }
  EXPECT_THAT(overlaps, testing::AllOf(testing::Gt(100), testing::Lt(900)));
}

TEST_F(Footprints, AWriteToMemoryThatSeemedReadOnlyMeetsItsReads) {
  for (size_t read = 0; read < 2000; ++read) first.noteRead(host + read * 8, 4);
  EXPECT_FALSE(overlap());
  EXPECT_TRUE(firstHasTouched(1999 * 8));
}

struct Access {
  std::string body;
  size_t lastByte;  // that it touches
};
const std::string kKeep = "st.global.u32 [%c], %r2;";
const std::string kAwaitCopy =
    "wait: mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @!%p0 bra wait;";
const std::string kAwaitStore = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";
const std::string kFragment = "{%r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9}";

// Neighbouring blocks often meet in the middle of a line, so these must not note a byte too many.
TEST_F(Footprints, HoldExactlyWhatLoadsStoresAndAtomicsTouch) {
  const std::string at = "mad.wide.u32 %rd1, %t, ";
  const std::vector<Access> accesses{
      {"ld.global.u32 %r2, [%out];" + kKeep, 255},
      {"ld.global.nc.u32 %r2, [%out+4];" + kKeep, 259},
      {"ld.u32 %r2, [%out];" + kKeep, 255},
      {"ld.volatile.global.u32 %r2, [%a+8];" + kKeep, 11},
      {"ld.global.u32 %r2, [%a+8];" + kKeep, 11},
      {"ld.global.u8 %r2, [%out];" + kKeep, 252},
      {"setp.lt.u32 %p0, %t, 41; @%p0 ld.global.u32 %r2, [%out];" + kKeep, 163},
      {"shr.u32 %r3, %t, 2; mad.wide.u32 %rd1, %r3, 4, %a; ld.global.u32 %r2, [%rd1];" + kKeep, 63},
      {at + "16, %a; ld.global.v4.u32 {%r3, %r4, %r5, %r2}, [%rd1];" + kKeep, 1023},
      {at + "200, %a; ld.global.u32 %r2, [%rd1];" + kKeep, 12603},
      {"st.global.u32 [%out], %t;", 255},
      {"st.u32 [%out+4], %t;", 259},
      {"st.global.u32 [%a+8], %t;", 11},
      {"setp.lt.u32 %p0, %t, 41; @%p0 st.global.u32 [%out], %t;", 163},
      {at + "1, %a; st.global.u8 [%rd1], %t;", 63},
      {at + "16, %a; st.global.v4.u32 [%rd1], {%t, %t, %t, %t};", 1023},
      {at + "200, %a; st.global.u16 [%rd1], %t;", 12601},
      {"atom.global.add.u32 %r2, [%out], 1;" + kKeep, 255},
      {"atom.global.add.f32 %r2, [%a], 1e35;" + kKeep, 3},
      {"atom.exch.b32 %r2, [%out], 1;", 255},
      {"red.global.add.u32 [%out], 1;", 255},
      {"red.global.add.u32 [%a], 1;", 3}};
  for (const auto& [body, lastByte] : accesses) {
    beginBatch();
    run(body);
    first.undoWrites();
    EXPECT_EQ(contents(), original) << body;
    EXPECT_TRUE(firstHasTouched(lastByte)) << body;
    EXPECT_FALSE(firstHasTouched(lastByte + 1)) << body;
  }
}

TEST_F(Footprints, HoldWhatEveryOtherInstructionTouches) {
  const Address map = gpu.upload<TensorMap>({matrixMap(buffer, TensorMap::Swizzle::None, 8)});
  const std::string bulk = withBarrier(1) + "@!%p7 exit;";
  const std::string expect = bulk + "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;";
  const std::vector<std::pair<Access, Address>> accesses{
      {{withBarrier(1) + "cp.async.ca.shared.global [%r20], [%out], 4; cp.async.wait_all;", 255},
       0},
      {{withBarrier(1) + "cp.async.ca.shared.global [%r20], [%out], 4, 2; cp.async.wait_all;", 253},
       0},
      {{withBarrier(1) + R"(mad.lo.u32 %r20, %t, 12, %r20; mad.wide.u32 %rd1, %t, 16, %a;
                cp.async.cg.shared.global [%r20], [%rd1], 16; cp.async.wait_all;)",
        1023},
       0},
      {{expect +
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%a], "
            "256, [bar];" +
            kAwaitCopy,
        255},
       0},
      {{bulk + "cp.async.bulk.global.shared::cta.bulk_group [%a], [tile], 256;", 255}, 0},
      {{bulk + "cp.reduce.async.bulk.global.shared::cta.bulk_group.and.b32 [%a], [tile], 256;" +
            kAwaitStore,
        255},
       0},
      {{expect + loadTile("{0, 0}") + kAwaitCopy, 7 * 160 + 31}, map},
      {{bulk + storeTile("{0, 0}") + kAwaitStore, 7 * 160 + 31}, map},
      {{"wmma.load.c.sync.aligned.row.m16n16k16.global.s32 " + kFragment + ", [%a], 16;" + kKeep,
        1023},
       0},
      {{"wmma.store.d.sync.aligned.row.m16n16k16.global.s32 [%a], " + kFragment + ", 16;", 1023},
       0},
      {{"tex.2d.v4.u32.s32 {%r2, %r3, %r4, %r5}, [%b, {%t, 2}];" + kKeep, 767}, texture(false)},
      {{R"(cvt.rn.f32.u32 %f1, %t; mov.f32 %f2, 2.0;
                tex.2d.v4.u32.f32 {%r2, %r3, %r4, %r5}, [%b, {%f1, %f2}];)" +
            kKeep,
        767},
       texture(false)},
      {{"shl.b32 %r3, %t, 2; suld.b.2d.b32.trap {%r2}, [%b, {%r3, 2}];" + kKeep, 767},
       texture(true)},
      {{"shl.b32 %r3, %t, 2; sust.b.2d.b32.trap [%b, {%r3, 2}], {%t};", 767}, texture(true)},
      {{"shl.b32 %r3, %t, 2; sured.b.add.2d.u32.trap [%b, {%r3, 2}], %t;", 767}, texture(true)}};
  for (const auto& [access, descriptor] : accesses) {
    beginBatch();
    run(access.body, descriptor);
    first.undoWrites();
    EXPECT_EQ(contents(), original) << access.body;
    EXPECT_TRUE(firstHasTouched(access.lastByte)) << access.body;
  }
}

TEST_F(Footprints, HoldTheArgumentsOfPrintf) {
  run("call (%r2), vprintf, (%b, %a);", gpu.upload<char>({'%', 'd', '%', 'd', 0}),
      ".extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 arguments);");
  EXPECT_TRUE(firstHasTouched(7));
}

TEST_F(Footprints, AReductionWaitsAndMeetsEvenItsOwnThreadsLoads) {
  run("red.global.add.u32 [%a], 1;");
  EXPECT_FALSE(overlap());
  EXPECT_EQ(contents(), original);
  first.applyReductions(0, first.reductionCount());
  EXPECT_EQ(contents()[0], 'x' + 64);
  first.noteRead(host, 4);
  EXPECT_TRUE(overlap());
}

TEST_F(Footprints, RefuseTheClockTheHeapAndWhatTheHostCouldSee) {
  EXPECT_THROW(run("mov.u32 %r2, %clock;" + kKeep), OutOfTurn);
  EXPECT_THROW(run("call (%rd1), malloc, (%b);", 8,
                   ".extern .func (.param .b64 at) malloc(.param .b64 bytes);"),
               OutOfTurn);

  std::array<std::byte, 64> pinned{};
  std::array<std::byte, 64> managed{};
  gpu.device.memory().mapHost(pinned.data(), pinned.size());
  gpu.device.memory().mapHost(managed.data(), managed.size(), true);
  EXPECT_THROW(first.noteWrite(pinned.data(), 4), OutOfTurn);
  EXPECT_NO_THROW(first.noteWrite(managed.data(), 4));
  hostMayWrite = [] { return true; };
  checkpoint.noteHostRan();
  beginBatch();
  EXPECT_THROW(first.noteWrite(managed.data(), 4), OutOfTurn);
}

}  // namespace
}  // namespace heddle::sim
