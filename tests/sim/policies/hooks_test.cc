// What policies and observers are told, and what becomes of their answers.
#include <set>

#include "sim/model/memory_events.h"
#include "sim/model/observer.h"
#include "sim/model/sectors.h"
#include "sim/timing/policies.h"
#include "tests/sim/policies/kernels.h"

namespace heddle::sim {
namespace {

using enum Counter;

// Only tests with one host thread may name the policy that fills this.
std::vector<MemoryAccess> insertions;

struct Recording : ReplacementPolicy {
  bool bypass = parameter("bypass", false);
  PolicyCounter fills = counter("fills");

  bool bypasses(CacheSet /*set*/, const MemoryAccess& /*access*/) override { return bypass; }
  unsigned victim(CacheSet /*set*/, const MemoryAccess& /*access*/) override { return 0; }
  void inserted(CacheSet /*set*/, unsigned /*way*/, const MemoryAccess& access) override {
    insertions.push_back(access);
    ++fills;
  }
};
const PolicyRegistration<ReplacementPolicy, Recording> kRecording{"recording"};

// Each request is held up for less time than the one before.
struct Overtaking : AddressTranslation {
  uint64_t delay = 5000;
  uint64_t translate(const MemoryAccess& /*access*/) override { return delay -= 100; }
};
const PolicyRegistration<AddressTranslation, Overtaking> kOvertaking{"overtaking"};

TEST(Replacement, SeesTheAddressWarpAndKindOfEachAccess) {
  for (const std::string cache : {"l1", "l2"}) {
    insertions.clear();
    TestGpu gpu({}, {"sm.count=4", "l2.halves=1", cache + ".replacement=recording"});
    const Address out = gpu.zeros(128);
    const Address in = gpu.zeros(128);
    gpu.run({});
    const LaunchResult result = gpu.run(
        {"mad.wide.u32 %rd0, %g, 4, %b; ld.global.u32 %r2, [%rd0]; st.global.u32 [%out], %r2;",
         {2},
         {64},
         {out, in}});
    std::set<std::pair<unsigned, unsigned>> warps;
    std::set<uint32_t> instructions;
    for (const MemoryAccess& access : insertions) {
      const Address base = access.kind == AccessKind::Load ? in : out;
      EXPECT_EQ((access.address() - base) / 256, access.block);
      EXPECT_EQ(access.sm, access.block);
      EXPECT_EQ(access.launch, result.id);
      EXPECT_EQ(access.sectors, kAllSectors);
      warps.emplace(access.sm, access.warp);
      instructions.insert(access.instruction);
    }
    // Stores allocate only in the L2.
    EXPECT_EQ(insertions.size(), cache == "l1" ? 4 : 8);
    EXPECT_EQ(instructions.size(), cache == "l1" ? 1 : 2);
    EXPECT_EQ(warps.size(), 4);
  }
}

TEST(Replacement, SeesCopiesWhichCountForNoLaunch) {
  insertions.clear();
  TestGpu gpu({}, {"sm.count=4", "l2.replacement=recording"});
  const Address buffer = gpu.zeros(32);
  gpu.device.noteWritten(buffer, 128);
  ASSERT_EQ(insertions.size(), 1);
  EXPECT_EQ(insertions[0].kind, AccessKind::Copy);
  EXPECT_EQ(insertions[0].address(), buffer);
  EXPECT_FALSE(insertions[0].hasWarp());
  EXPECT_EQ(countOf(gpu.run({}), "l2.replacement.fills"), 0);
}

TEST(Replacement, MayBypassEitherCache) {
  const Stream loop{.lines = 8, .passes = 4};
  const std::string bypass = ".replacement={name: recording, bypass: true}";
  EXPECT_EQ(loop.runWith({"l1.replacement=recording"}).counters[L1MissSectors], 8 * 4);
  const LaunchResult pastL1 = loop.runWith({"l1" + bypass});
  EXPECT_EQ(pastL1.counters[L1MissSectors], 32 * 4);
  EXPECT_EQ(pastL1.counters[DramReadBytes], 8 * 128);
  EXPECT_EQ(loop.runWith({"l1" + bypass, "l2" + bypass}).counters[DramReadBytes], 32 * 128);
}

TEST(PolicyCounters, StartAgainWithEachLaunchAndAreLeftOutOfSamples) {
  TestGpu gpu({}, {"sm.count=4", "l1.replacement=recording"});
  for (const uint32_t lines : {8U, 5U})
    EXPECT_EQ(countOf(Stream{.lines = lines, .blocks = 3}.runOn(gpu), "l1.replacement.fills"),
              3 * lines);
  EXPECT_TRUE(
      Stream().runWith({"l1.replacement=recording"}, {.sample = true}).policyCounts.empty());
}

TEST(Translation, CannotReorderAnSmsStores) {
  TestGpu gpu({}, {"sm.count=4", "sm.translation=overtaking"});
  EXPECT_EQ(gpu.results({"st.volatile.global.u32 [%out], 1; st.volatile.global.u32 [%out], 2;"
                         "red.global.add.u32 [%out], 3;"}),
            std::vector<uint32_t>(32, 5));
}

struct Traffic : Observer {
  void l2Accessed(const L2Use& use) override {
    const bool isStore = use.access.kind == AccessKind::Store;
    counters[isStore ? L2WriteSectors : L2ReadSectors] += sectorCount(use.access.sectors);
    if (!isStore) counters[L2ReadHitSectors] += sectorCount(use.hitSectors);
    slices.insert(use.slice);
    lines.insert(use.access.line);
  }
  void dramAccessed(const DramUse& use) override {
    counters[use.isWrite ? DramWriteBytes : DramReadBytes] += use.bytes;
    if (!use.isWrite) ++counters[use.hitRow ? DramRowHits : DramRowMisses];
    EXPECT_TRUE(lines.contains(use.line));
    EXPECT_LE(use.queuedAt, use.start);
    EXPECT_LE(std::exchange(busFreeAt.at(use.channel), use.end), use.start);
  }

  Counters counters;
  std::set<unsigned> slices;
  std::set<uint64_t> lines;
  std::array<uint64_t, 8> busFreeAt{};
};

TEST(Observers, SeeWhatTheL2AndDramCountAndChangeNothing) {
  const auto runWith = [](const DeviceOptions& options) {
    TestGpu gpu(options, {"sm.count=4", "l2.slices=8", "dram.channels=8", "l2.size=256 KiB",
                          "l2.merged_reads=0"});
    return gpu.run(
        {"mad.wide.u32 %rd0, %g, 4, %b; ld.global.cg.u32 %r2, [%rd0];"
         "ld.global.cg.u32 %r3, [%b]; add.u32 %r2, %r2, %r3; st.global.u32 [%out], %r2;",
         {512},
         {256},
         {gpu.zeros(1 << 17), gpu.zeros(1 << 17)}});
  };
  Traffic traffic;
  LaunchResult result = runWith({.observers = {&traffic}});
  EXPECT_EQ(result.counters, runWith({}).counters);
  result.counters[DramWriteBytes] -= result.counters[DramQueuedBytes];
  for (const Counter counter : {L2ReadSectors, L2ReadHitSectors, L2WriteSectors, DramReadBytes,
                                DramWriteBytes, DramRowHits, DramRowMisses}) {
    EXPECT_GT(result.counters[counter], 0);
    EXPECT_EQ(traffic.counters[counter], result.counters[counter])
        << kCounterNames[static_cast<size_t>(counter)].key;
  }
  EXPECT_EQ(traffic.slices, (std::set<unsigned>{0, 1, 2, 3, 4, 5, 6, 7}));
}

}  // namespace
}  // namespace heddle::sim
