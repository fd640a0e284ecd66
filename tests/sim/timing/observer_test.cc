#include "sim/model/observer.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

struct Recording : Observer {
  void warpStarted(const WarpId& warp, uint64_t cycle) override {
    EXPECT_TRUE(starts.emplace(std::pair(warp.block.sm, warp.slot), cycle).second);
  }
  void issued(const Issue& issue) override {
    states += issue.states;
    EXPECT_GE(issue.cycle, std::exchange(lastCycles[issue.warp.block.sm], issue.cycle));
  }
  void accessed(const Issue& issue, const MemoryUse& use) override {
    counters += use.counters;
    if (issue.warp.block.index.x != 1 || issue.warp.index != 0 || use.lanes.empty()) return;
    lanes[std::string(issue.machineOp)].assign(use.lanes.begin(), use.lanes.end());
    lines[std::string(issue.machineOp)].assign(use.lines.begin(), use.lines.end());
  }
  void warpEnded(const WarpId& warp, uint64_t cycle) override {
    warpCycles += cycle - starts.extract({warp.block.sm, warp.slot}).mapped();
  }
  void blockEnded(const BlockId& /*block*/, uint64_t start, uint64_t end) override {
    blocks += start < end ? 1 : 0;
  }

  std::map<std::pair<unsigned, unsigned>, uint64_t> starts;
  std::map<unsigned, uint64_t> lastCycles;
  std::map<std::string, std::vector<LaneAccess>> lanes;
  std::map<std::string, std::vector<LineRequest>> lines;
  WarpStateCycles states;
  Counters counters;
  uint64_t warpCycles = 0;
  uint64_t blocks = 0;
};

struct Observed {
  explicit Observed(const DeviceOptions& options) {
    TestGpu gpu(options);
    buffer = gpu.zeros(1 << 16);
    result = gpu.run({.body = R"(
        .shared .align 4 .b8 s[8192]; mov.u32 %r2, s; mad.lo.u32 %r2, %t, 128, %r2;
        mad.wide.u32 %rd0, %g, 8, %a; ld.global.u32 %r3, [%rd0]; st.shared.u32 [%r2], %r3;
        setp.lt.u32 %p0, %t, 3; @%p0 atom.global.add.u32 %r4, [%a], %t; bar.sync 0;)",
                      .grid = {300},
                      .block = {64},
                      .arguments = {buffer}});
  }
  Address buffer;
  LaunchResult result;
};

TEST(Observers, SeeAllThatTheStatisticsCountAndChangeNothing) {
  Recording seen;
  const LaunchResult result = Observed({.threads = 2, .observers = {&seen}}).result;
  const LaunchResult plain = Observed({}).result;
  EXPECT_EQ(result.cycles, plain.cycles);
  EXPECT_EQ(result.counters.values, plain.counters.values);
  EXPECT_EQ(seen.states[WarpState::Issuing], result.counters[Counter::IssuedUops]);
  EXPECT_EQ(seen.states[WarpState::Barrier], result.warpStates[WarpState::Barrier]);
  EXPECT_EQ(seen.warpCycles, result.counters[Counter::WarpCycles]);
  EXPECT_EQ(seen.counters[Counter::SharedBankConflicts], 600 * 31);
  EXPECT_EQ(seen.counters[Counter::LoadSectors], result.counters[Counter::LoadSectors]);
  EXPECT_EQ(seen.blocks, 300);
}

TEST(Observers, GetEachThreadsAddressAndTheCoalescedLines) {
  Recording seen;
  const Address buffer = Observed({.observers = {&seen}}).buffer;
  ASSERT_EQ(seen.lanes["LDG"].size(), 32);
  for (const LaneAccess& access : seen.lanes["LDG"]) {
    EXPECT_EQ(access.address, buffer + 8 * (64 + access.lane));
    EXPECT_EQ(access.bytes, 4);
  }
  ASSERT_EQ(seen.lines["LDG"].size(), 2);
  EXPECT_EQ(seen.lines["LDG"][1].address, buffer + 640);
  EXPECT_EQ(seen.lines["LDG"][1].sectors, 0b1111);
  EXPECT_EQ(seen.lanes["STS"].at(1).space, isa::StateSpace::Shared);
  EXPECT_EQ(seen.lanes["STS"].at(1).address - seen.lanes["STS"].at(0).address, 128);
  EXPECT_EQ(seen.lanes[seen.lanes.contains("RED") ? "RED" : "ATOM"].size(), 3);
}

TEST(Statistics, CountFloatingPointOperationsByPrecision) {
  TestGpu gpu({.functional = true});
  const Counters counters = gpu.run({.body = R"(
      .reg .f64 %d; mul.f32 %f0, %f1, %f1; fma.rn.f32 %f0, %f0, %f0, %f1; add.f64 %d, %d, %d;
      fma.rn.f16x2 %r2, %r3, %r3, %r3; add.u32 %r2, %r2, 1;
      mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r4, %r5}, {%r2, %r2}, {%r2}, {%r2, %r2};)",
                                     .block = {64}})
                                .counters;
  EXPECT_EQ(counters[Counter::Fp32Flop], 3 * 64);
  EXPECT_EQ(counters[Counter::Fp64Flop], 64);
  EXPECT_EQ(counters[Counter::Fp16Flop], 4 * 64);
  EXPECT_EQ(counters[Counter::TensorFlop], 2 * 2 * 16 * 8 * 8);
}

}  // namespace
}  // namespace heddle::sim
