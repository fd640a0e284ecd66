#include "sim/timing/memory/dram_channel.h"

#include <gtest/gtest.h>

#include <random>
#include <tuple>

#include "sim/config/load.h"

namespace heddle::sim {
namespace {

// This is FR-FCFS as its definition reads, for comparison with the built-in one.
struct PlainRowHitsFirst : DramPolicy {
  size_t choose(std::span<const DramCandidate> requests, uint64_t now) override {
    auto chosen = std::ranges::find(requests, lastRow, &DramCandidate::row);
    if (chosen == requests.end()) {
      chosen = std::ranges::min_element(
          requests, {}, [&](const DramCandidate& one) { return std::max(one.readyAt, now); });
    }
    lastRow = chosen->row;
    return chosen - requests.begin();
  }
  uint32_t lastRow = kNoDramRow;
};
const PolicyRegistration<DramPolicy, PlainRowHitsFirst> kPlain{"plain_row_hits_first"};

// A cycle lasts a nanosecond, and so does a sector on the bus.
GpuConfig configWith(std::vector<std::string> settings) {
  settings.insert(
      settings.begin(),
      {"sm.clock=1000 MHz", "dram.clock=2000 MHz", "dram.channel_bits=64", "dram.banks=4",
       "dram.bank_hash=modulo", "dram.latency=100 ns", "dram.activate=10 ns",
       "dram.precharge=20 ns", "dram.row_idle_limit=200 ns", "dram.turnaround=7 ns",
       "dram.write_batch=2", "dram.refresh_interval=4000 ns", "dram.refresh_duration=300 ns"});
  return loadConfig("h100", settings);
}

struct OneChannel : testing::Test {
  LineNumber lineIn(uint32_t row) const { return row * linesPerDramRow(config.dram); }
  void read(uint32_t row, Cycle at, uint32_t tag = 0) {
    channel.read(lineIn(row), 2, ticksOf(at), tag);
  }
  // Serves the next request, which must be a read, and returns when its data is there.
  Cycle nextDone() { return channel.serve().value().doneAt / kTicksPerCycle; }

  GpuConfig config = configWith({});
  DramChannel channel{config, config.dram.channels / 2};  // It first refreshes at 2,000 ns.
};

TEST_F(OneChannel, HasNothingToChooseWhileEmpty) {
  EXPECT_EQ(channel.nextChoice(), kNeverTick);
  read(0, 500);
  EXPECT_EQ(channel.nextChoice(), ticksOf(500));
  channel.serve();
  EXPECT_EQ(channel.nextChoice(), kNeverTick);
}

TEST_F(OneChannel, ARowHitSkipsTheActivationAndAConflictAddsAPrecharge) {
  read(0, 500);
  EXPECT_EQ(nextDone(), 500 + 10 + 2 + 100);
  read(0, 600);
  EXPECT_EQ(nextDone(), 600 + 2 + 100);
  read(4, 700);
  EXPECT_EQ(nextDone(), 700 + 20 + 10 + 2 + 100);
}

TEST_F(OneChannel, AnIdleRowIsClosed) {
  read(0, 500);
  channel.serve();
  read(0, 800);
  EXPECT_EQ(nextDone(), 800 + 10 + 2 + 100);
}

TEST_F(OneChannel, AYoungerRowHitGoesFirst) {
  read(0, 500, 1);
  read(4, 500, 2);
  read(0, 500, 3);
  for (const uint32_t tag : {1, 3, 2}) {
    const DramChannel::Read served = channel.serve().value();
    EXPECT_EQ(served.tag, tag);
    EXPECT_EQ(served.hitRow, tag == 3);
  }
}

TEST_F(OneChannel, WritesWaitForABatchAndThenTheBusTurnsAround) {
  channel.write(lineIn(0), 2, ticksOf(400));
  EXPECT_EQ(channel.nextChoice(), kNeverTick);
  channel.write(lineIn(0), 2, ticksOf(500));
  read(0, 500);
  EXPECT_EQ(channel.queuedWriteSectors(), 4);
  EXPECT_FALSE(channel.serve());
  EXPECT_FALSE(channel.serve());
  EXPECT_EQ(channel.queuedWriteSectors(), 0);
  EXPECT_EQ(nextDone(), 500 + 2 + 2 + 7 + 2 + 100);
}

TEST_F(OneChannel, ARefreshHoldsUpAReadThatMeetsIt) {
  read(0, 2050);
  EXPECT_EQ(nextDone(), 2000 + 300 + 2 + 100);
}

TEST(DramChannel, TheBuiltInPolicyChoosesAsAPlainSearchDoes) {
  for (const auto& [banks, rows, gap] :
       {std::tuple(4, 12, 3), {64, 800, 3}, {64, 800, 6}, {16, 5000, 2}, {8, 40, 90}}) {
    const auto served = [&, banks = banks, rows = rows, gap = gap](const std::string& policy) {
      const GpuConfig config = configWith(
          {"dram.policy=" + policy, "dram.write_batch=24", "dram.banks=" + std::to_string(banks)});
      DramChannel channel(config, 0);
      std::vector<std::pair<uint32_t, Tick>> reads;
      std::mt19937 random(1);
      Tick now = 0;
      for (uint32_t tag = 0; tag < 4000; ++tag) {
        now += random() % ticksOf(gap);
        const LineNumber line = random() % rows * linesPerDramRow(config.dram);
        const Tick arrival = now + random() % ticksOf(8);
        tag % 5 == 0 ? channel.write(line, 2, arrival) : channel.read(line, 2, arrival, tag);
        while (channel.nextChoice() < now) {
          if (const auto read = channel.serve()) reads.emplace_back(read->tag, read->doneAt);
        }
      }
      return reads;
    };
    const auto builtIn = served("row_hits_first");
    EXPECT_GT(builtIn.size(), 500);
    EXPECT_EQ(builtIn, served("plain_row_hits_first")) << banks << " banks and " << rows << " rows";
  }
}

}  // namespace
}  // namespace heddle::sim
