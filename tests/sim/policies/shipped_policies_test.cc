#include "tests/sim/policies/kernels.h"

namespace heddle::sim {
namespace {

using enum Counter;

TEST(Policies, TheShippedConfigsCountNothingOfThem) {
  EXPECT_TRUE(Stream().runWith({}).policyCounts.empty());
}

// The third load confirms the stride, so all but the first three hit, and the last prefetches go
// past the stream's end.
TEST(StridePrefetcher, TurnsAStreamsMissesIntoL1Hits) {
  const Stream stream{.stride = 384};
  const LaunchResult plain = stream.runWith({});
  const LaunchResult ahead = stream.runWith({"l1.prefetcher={name: stride, degree: 4}"});
  EXPECT_EQ(plain.counters[L1MissSectors], 64 * 4);
  EXPECT_EQ(ahead.counters[L1MissSectors], 3 * 4);
  EXPECT_EQ(ahead.counters[LoadSectors], plain.counters[LoadSectors]);
  EXPECT_EQ(countOf(ahead, "l1.prefetcher.useful"), 61);
  EXPECT_EQ(countOf(ahead, "l1.prefetcher.issued"), 61 + 4);
  EXPECT_EQ(ahead.counters[DramReadBytes], (64 + 4) * 128);
  EXPECT_LT(ahead.cycles, plain.cycles / 2);
  EXPECT_LT(ahead.cycles, stream.runWith({"l1.prefetcher={name: stride, degree: 1}"}).cycles);
}

TEST(StridePrefetcher, TurnsAStreamsMissesIntoL2Hits) {
  const Stream stream{.stride = 4096 + 128, .load = "ld.global.cg.u32"};
  const LaunchResult plain = stream.runWith({});
  const LaunchResult ahead = stream.runWith({"l2.prefetcher={name: stride, degree: 4}"});
  EXPECT_EQ(plain.counters[L2ReadHitSectors], 0);
  EXPECT_EQ(ahead.counters[L2ReadHitSectors], 61 * 4);
  EXPECT_EQ(ahead.counters[L2ReadSectors], 64 * 4);
  EXPECT_EQ(countOf(ahead, "l2.prefetcher.useful"), 61);
  EXPECT_EQ(ahead.counters[DramReadBytes], (3 + countOf(ahead, "l2.prefetcher.issued")) * 128);
  EXPECT_LT(ahead.cycles, plain.cycles * 3 / 4);
}

TEST(StridePrefetcher, DropsWhatFindsNoMshr) {
  for (const std::string cache : {"l1", "l2"}) {
    const auto droppedWith = [&](const char* mshrs) {
      return countOf(Stream().runWith({"l2.slices=2", "dram.channels=2",
                                       cache + ".prefetcher={name: stride, degree: 16}",
                                       cache + ".miss_queue=" + mshrs}),
                     cache + ".prefetcher.dropped");
    };
    EXPECT_GE(droppedWith("2"), 12) << cache;
    EXPECT_EQ(droppedWith("64"), 0) << cache;
  }
}

TEST(StridePrefetcher, FetchesNothingWithoutAStride) {
  const Stream backAndForth{.lines = 2, .passes = 32};
  const LaunchResult result = backAndForth.runWith({"l1.prefetcher=stride"});
  EXPECT_EQ(countOf(result, "l1.prefetcher.predictions"), 0);
  EXPECT_EQ(result.cycles, backAndForth.runWith({}).cycles);
}

const Settings kSmallL2{"l2.slices=1",    "dram.channels=1", "l2.halves=1",
                        "l2.size=64 KiB", "l2.ways=8",       "l2.set_hash=modulo"};

double l2HitRate(const Stream& stream, const std::string& replacement) {
  Settings settings = kSmallL2;
  settings.push_back("l2.replacement=" + replacement);
  const Counters counters = stream.runWith(settings).counters;
  return static_cast<double>(counters[L2ReadHitSectors]) / counters[L2ReadSectors];
}

TEST(Drrip, KeepsPartOfALoopThatThrashesLru) {
  const Stream twiceTheCache{.lines = 1024, .passes = 8, .load = "ld.global.cg.u32"};
  EXPECT_EQ(l2HitRate(twiceTheCache, "lru"), 0);
  // The best that any policy can do is under a half.
  EXPECT_GT(l2HitRate(twiceTheCache, "{name: drrip, leader_spacing: 16}"), 0.3);
}

TEST(Drrip, KeepsAllOfALoopThatFits) {
  const Stream halfTheCache{.lines = 256, .passes = 4, .load = "ld.global.cg.u32"};
  EXPECT_EQ(l2HitRate(halfTheCache, "drrip"), 0.75);
}

TEST(Tlb, MissesOnceForEachPageThatItCannotHold) {
  const Stream eightPages{.lines = 8, .stride = 4096, .passes = 4, .load = "ld.global.cg.u32"};
  const auto runWith = [&](unsigned entries, unsigned latency) {
    return eightPages.runWith(
        {"dram.refresh_duration=0",
         fmt::format(
             "sm.translation={{name: tlb, page_size: 4 KiB, entries: {}, miss_latency: {}}}",
             entries, latency)});
  };
  const LaunchResult fits = runWith(8, 1000);
  const LaunchResult thrashes = runWith(7, 1000);
  EXPECT_EQ(countOf(fits, "sm.translation.misses"), 8);
  EXPECT_EQ(countOf(fits, "sm.translation.hits"), 24);
  EXPECT_EQ(countOf(thrashes, "sm.translation.misses"), 32);
  EXPECT_EQ(thrashes.cycles - fits.cycles, 24 * 1000);
  EXPECT_EQ(runWith(1, 0).cycles, eightPages.runWith({"dram.refresh_duration=0"}).cycles);
}

// Each thread stores the number of its SM.
std::vector<uint32_t> smsOfBlocks(const std::string& scheduler, uint32_t blocks) {
  TestGpu gpu({}, {"sm.count=4", "sm.max_blocks=4", "launch.block_scheduler=" + scheduler});
  return gpu.results({"mov.u32 %r2, %smid; st.global.u32 [%out], %r2;", {blocks}, {1}});
}

TEST(AdjacentBlocks, GivesEachGroupToOneSm) {
  EXPECT_EQ(smsOfBlocks("round_robin", 6), (std::vector<uint32_t>{0, 1, 2, 3, 0, 1}));
  EXPECT_EQ(smsOfBlocks("adjacent_blocks", 6), (std::vector<uint32_t>{0, 0, 1, 1, 2, 2}));
  const std::vector<uint32_t> waves = smsOfBlocks("adjacent_blocks", 200);
  for (size_t block = 0; block < waves.size(); block += 2)
    EXPECT_EQ(waves[block], waves[block + 1]) << block;
}

TEST(AdjacentBlocks, LetsNeighboursShareAnL1) {
  const auto missesWith = [](const std::string& scheduler) {
    TestGpu gpu({}, {"sm.count=4", "launch.block_scheduler=" + scheduler});
    return gpu
        .run({R"(mov.u32 %r2, %ctaid.x; shr.u32 %r2, %r2, 1; mad.lo.u32 %r2, %r2, 32, %t;
                 mad.wide.u32 %rd0, %r2, 4, %b; ld.global.u32 %r3, [%rd0];
                 st.global.u32 [%out], %r3;)",
              {16},
              {32},
              {gpu.zeros(512), gpu.zeros(256)}})
        .counters[L1MissSectors];
  };
  EXPECT_EQ(missesWith("round_robin"), 16 * 4);
  EXPECT_EQ(missesWith("adjacent_blocks"), 8 * 4);
}

// Blocks stream, race on a counter, and store over their own earlier stores.
TEST(Policies, GiveTheSameResultsOnAnyNumberOfThreads) {
  const auto runOn = [](unsigned threads) {
    TestGpu gpu({.threads = threads},
                {"sm.count=32", "sm.max_blocks=3", "l2.size=640 KiB", "l1.prefetcher=stride",
                 "l2.prefetcher={name: stride, distance: 4}", "l1.replacement=drrip",
                 "l2.replacement=drrip", "sm.translation={name: tlb, page_size: 4 KiB}",
                 "launch.block_scheduler=adjacent_blocks"});
    constexpr uint32_t kThreads = 256 * 128;
    const Address out = gpu.zeros(kThreads);
    const LaunchResult result = gpu.run({R"(
        mov.u32 %r4, 0; mad.wide.u32 %rd0, %g, 4, %b;
        again: .pragma "nounroll"; ld.global.u32 %r3, [%rd0]; st.global.u32 [%out], %r3;
        add.u64 %rd0, %rd0, 131072; add.u32 %r4, %r4, 1; setp.lt.u32 %p0, %r4, 12; @%p0 bra again;
        atom.global.add.u32 %r2, [%c], 1; st.global.u32 [%out], %r2;)",
                                         {256},
                                         {128},
                                         {out, gpu.ramp(12 * kThreads), gpu.zeros(1)}});
    return std::tuple(gpu.download(out, kThreads), result.cycles, result.counters,
                      result.policyCounts);
  };
  auto reference = runOn(1);
  for (const unsigned threads : {2U, 3U}) EXPECT_TRUE(runOn(threads) == reference) << threads;
  std::vector<uint32_t>& tickets = std::get<0>(reference);
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, tabulate(tickets.size(), std::identity()));
}

}  // namespace
}  // namespace heddle::sim
