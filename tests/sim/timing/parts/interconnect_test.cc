#include "sim/timing/memory/interconnect.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <tuple>

#include "sim/config/load.h"
#include "sim/model/gpc_layout.h"

namespace heddle::sim {
namespace {

constexpr unsigned kSms = 12;

// Each line has the next of 8 slices, which are 4 pairs of twins in 2 partitions.
GpuConfig smallGpu() {
  return loadConfig("h100",
                    std::vector<std::string>{"sm.count=12", "l2.slices=8", "dram.channels=4",
                                             "l2.slice_of=address floordiv 128"});
}

TEST(Interconnect, TwinSlicesShareAPartition) {
  const Interconnect crossbar(smallGpu(), 1);
  ASSERT_EQ(crossbar.partitions(), 2);
  std::vector<std::pair<int, int>> homes;
  crossbar.forEachHome(
      9, [](size_t i) { return static_cast<LineNumber>(i); },
      [&](size_t /*i*/, Interconnect::Home home) {
        homes.emplace_back(home.partition, home.slice);
      });
  const std::vector<std::pair<int, int>> wanted{{0, 0}, {0, 1}, {1, 0}, {1, 1}, {0, 2},
                                                {0, 3}, {1, 2}, {1, 3}, {0, 0}};
  EXPECT_EQ(homes, wanted);
}

TEST(Interconnect, AGpcKeepsToAdjacentThreadsIfTheNumbersAllow) {
  const GpuConfig config = loadConfig("h100");
  const std::vector<unsigned> gpcs = GpcLayout(config.sm).gpcOfEachSm();
  const Interconnect crossbar(config, 16);
  ASSERT_EQ(crossbar.threadsPerGpc(), 2);
  for (unsigned sm = 0; sm < gpcs.size(); ++sm) EXPECT_EQ(crossbar.threadOfSm(sm) / 2, gpcs[sm]);
  EXPECT_EQ(Interconnect(config, 4).threadsPerGpc(), 1);
  EXPECT_EQ(Interconnect(config, 6).threadsPerGpc(), std::nullopt);
}

TEST(Interconnect, OnlyPartitionsWithRequestsAreListed) {
  Interconnect crossbar(smallGpu(), 1);
  crossbar.send(0) = {.line = 2};
  crossbar.route(0);
  IndexSet listed;
  crossbar.listPartitionsWithRequests(listed);
  EXPECT_FALSE(listed.contains(0));
  EXPECT_TRUE(listed.contains(1));
  EXPECT_EQ(crossbar.takeRequests(0, 1).size(), 1);
  EXPECT_TRUE(crossbar.takeRequests(0, 1).empty());
}

TEST(Interconnect, RequestsComeOutByArrivalAndSmForAnyThreads) {
  using Seen = std::tuple<Tick, unsigned, LineNumber>;
  std::mt19937 random(1);
  for (const unsigned threads : {1U, 5U}) {
    Interconnect crossbar(smallGpu(), threads);
    for (const unsigned each : {1U, 7U, 300U}) {
      std::vector<Seen> wanted[2];
      for (uint16_t sm = kSms; sm-- != 0;) {
        Tick arrival = 0;
        for (unsigned i = 0; i < each; ++i) {
          // One straggler crowds all the others into a small part of the time.
          arrival += sm == 3 && i == 299 ? ticksOf(1 << 20) : ticksOf(1 + random() % 2);
          const LineNumber line = random() % 64;
          crossbar.send(crossbar.threadOfSm(sm)) = {.arrival = arrival, .line = line, .sm = sm};
          wanted[line / 2 % 2].emplace_back(arrival, sm, line);
        }
      }
      for (unsigned thread = 0; thread < threads; ++thread) crossbar.route(thread);
      for (const unsigned partition : {0, 1}) {
        std::vector<Seen> seen;
        for (const L2Request& request : crossbar.takeRequests(partition % threads, partition))
          seen.emplace_back(request.arrival, request.sm, request.line);
        std::ranges::sort(wanted[partition]);
        EXPECT_EQ(seen, wanted[partition]) << threads << " threads, " << each << " requests";
      }
    }
  }
}

TEST(Interconnect, EachReplyComesOnceInOrderAndInItsOwnWindow) {
  constexpr unsigned kThreads = 3;
  constexpr Tick kWindow = ticksOf(245);
  Interconnect crossbar(smallGpu(), kThreads);
  std::mt19937 random(2);
  std::vector<std::pair<Tick, uint32_t>> wanted[kSms];
  std::vector<std::pair<Tick, uint32_t>> seen[kSms];
  uint32_t mshr = 0;
  for (Tick start = 0; start < 1500 * kWindow; start += kWindow) {
    for (unsigned i = 0; start < 20 * kWindow && i < 100; ++i) {
      // Some come hundreds of thousands of cycles later, and many in the same cycle.
      const Tick arrival = start + ticksOf(random() % (i % 10 == 0 ? 300'000 : 600));
      const unsigned sm = random() % kSms;
      crossbar.reply(random() % kThreads, {arrival, ++mshr, sm});
      wanted[sm].emplace_back(arrival, mshr);
    }
    crossbar.noteReplies();
    for (unsigned thread = 0; thread < kThreads; ++thread)
      crossbar.deliverReplies(thread, start + kWindow);
    for (unsigned sm = 0; sm < kSms; ++sm) {
      for (const L2Reply& reply : crossbar.takeReplies(sm)) {
        ASSERT_EQ(reply.arrival / kWindow, start / kWindow);
        seen[sm].emplace_back(reply.arrival, reply.l1Mshr);
      }
    }
  }
  for (unsigned sm = 0; sm < kSms; ++sm) {
    std::ranges::sort(wanted[sm]);
    EXPECT_EQ(seen[sm], wanted[sm]) << "SM " << sm;
  }
}

}  // namespace
}  // namespace heddle::sim
