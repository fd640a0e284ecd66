// Every config key, swept on a workload that is sensitive to it and on one that should not be.
// docs/configs.md explains the keys that do not move time as their names suggest.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "sim/config/keys.h"
#include "sim/workload/copy_time.h"
#include "tests/sim/test_gpu.h"

namespace heddle::sim {
namespace {

using Overrides = std::vector<std::string>;
// Does some work on the GPU, and returns how long it took.
using Workload = std::function<Picoseconds(TestGpu&)>;

constexpr uint32_t kKiB = 1024;
constexpr uint32_t kMiB = kKiB * kKiB;

Picoseconds timeOn(const Workload& workload, const Overrides& changes) {
  Overrides overrides{"sm.count=4", "l2.slices=8", "dram.channels=8", "l2.size=1 MiB"};
  overrides.insert(overrides.end(), changes.begin(), changes.end());
  TestGpu gpu({}, overrides);
  return workload(gpu);
}

Picoseconds timeOf(TestGpu& gpu, const Launch& launch) {
  const LaunchResult result = gpu.device.run(launch);
  return result.overhead + result.duration;
}

struct Kernel {
  std::string body;
  uint32_t blocks = 1;
  uint32_t threads = 32;
  uint32_t bytes = 4 * kKiB;  // of %a
  uint32_t sharedBytes = 0;
  uint32_t cluster = 1;
  std::optional<uint32_t> registers = 32;
  bool isWarm = true;  // it has run once before
  bool fromGraph = false;

  Launch launchOn(TestGpu& gpu) const {
    Launch launch = gpu.launchOf({.body = body,
                                  .grid = {blocks},
                                  .block = {threads},
                                  .arguments = {gpu.zeros(bytes / 4)},
                                  .before = ".const .align 4 .b8 table[16384];",
                                  .cluster = Dim3{cluster}});
    launch.dynamicSharedBytes = sharedBytes;
    launch.registers = registers;
    launch.fromGraph = fromGraph;
    return launch;
  }
  Picoseconds operator()(TestGpu& gpu) const {
    const Launch launch = launchOn(gpu);
    if (isWarm) gpu.device.run(launch);
    return timeOf(gpu, launch);
  }
};

// Uses %r2 without touching memory.
const std::string kKeep = "setp.eq.u32 %p7, %r2, 0x7654321; @%p7 trap;";

std::string straight(const std::string& step, unsigned copies = 32) {
  return "mov.u32 %r2, %t;" + repeated(step, copies) + kKeep;
}

// %r4 counts the trips.
std::string loop(const std::string& step, unsigned trips = 32, bool staysRolled = true) {
  return fmt::format(
      "mov.u32 %r2, %t; mov.u32 %r3, 0; mov.u32 %r4, 0; again: {} {} add.u32 %r4, %r4, 1;"
      "setp.lt.u32 %p0, %r4, {}; @%p0 bra again; {}",
      staysRolled ? ".pragma \"nounroll\";" : "", step, trips, kKeep);
}

const std::string kSquare = "mad.lo.u32 %r2, %r2, %r2, %r2;";
const std::string kLoad = "ld.global.u32 %r3, [%rd0];";
const std::string kLoadFromL2 = "ld.global.cg.u32 %r3, [%rd0];";
const std::string kStore = "st.global.u32 [%rd0], %r4;";

// Threads start `spacing` bytes apart and move by `step` around `bytes` of memory. Each address
// depends on what the last access read.
struct Walk {
  std::string access = kLoad;
  uint32_t spacing = 0;
  uint32_t step = 128;
  uint32_t bytes = 4 * kKiB;
  uint32_t trips = 32;
  uint32_t blocks = 1;
  uint32_t threads = 32;
  bool isWarm = true;

  Picoseconds operator()(TestGpu& gpu) const {
    const std::string start = fmt::format("mul.lo.u32 %r5, %g, {};", spacing);
    const std::string trip = fmt::format(
        "rem.u32 %r6, %r5, {}; mad.wide.u32 %rd0, %r6, 1, %a; {} add.u32 %r2, %r2, %r3;"
        "add.u32 %r5, %r5, {}; add.u32 %r5, %r5, %r3;",
        bytes, access, step);
    return Kernel{.body = start + loop(trip, trips),
                  .blocks = blocks,
                  .threads = threads,
                  .bytes = bytes,
                  .isWarm = isWarm}(gpu);
  }
};

Walk stream(const std::string& access, uint32_t bytes, bool isWarm, uint32_t spacing = 32) {
  constexpr uint32_t kThreads = 4 * 512;
  return {access, spacing, spacing * kThreads, bytes, bytes / spacing / kThreads, 4, 512, isWarm};
}

// Many blocks that only wait, so their time goes by how many an SM holds.
Kernel sleepers(uint32_t threads, uint32_t sharedBytes = 0, const std::string& first = "") {
  return {.body = first + "nanosleep.u32 1000;",
          .blocks = 256,
          .threads = threads,
          .sharedBytes = sharedBytes,
          .isWarm = false};
}

Kernel withRegisters(Kernel kernel, std::optional<uint32_t> registers) {
  kernel.registers = registers;
  return kernel;
}

const Kernel kArithmetic{straight(kSquare), 16, 512};
const Kernel kChain{straight(kSquare)};
const Kernel kLoop{loop(kSquare)};
const Kernel kBarriers{straight("bar.sync 0;"), 1, 128};
const Kernel kEmptyBlocks{"", 512};
const Kernel kColdCode{.body = straight(kSquare, 600), .isWarm = false};
const std::string kSharedWord = ".shared .align 16 .b8 s[4096]; mov.u32 %r8, s;";
const std::string kSharedChase =
    "ld.volatile.shared.u32 %r3, [%r8]; mad.lo.u32 %r8, %r3, 0, %r8;"
    "setp.eq.u32 %p1, %r3, 0x7654321; @%p1 trap;";
const std::string kDiverges =
    "and.b32 %r5, %t, 1; setp.eq.u32 %p1, %r5, 0; @%p1 bra other;" + repeated(kSquare, 12) +
    "bra met; other:" + repeated("mad.lo.u32 %r2, %r2, %r2, %r4;", 12) + "met:";

Kernel constants(uint32_t step, uint32_t bytes) {
  return {"mov.u64 %rd1, table;" +
          loop(fmt::format("mad.lo.u32 %r5, %r4, {}, %r3; rem.u32 %r5, %r5, {};"
                           "mad.wide.u32 %rd0, %r5, 1, %rd1; ld.const.u32 %r3, [%rd0];"
                           "add.u32 %r2, %r2, %r3;",
                           step, bytes),
               128)};
}

// Holds 40 values at once.
Kernel manyValues() {
  std::string body = ".reg .b32 %v<40>; mov.u32 %r2, 0;";
  for (int i = 0; i < 40; ++i) body += fmt::format("ld.volatile.global.u32 %v{}, [%a];", i);
  for (int i = 40; i-- > 0;) body += fmt::format("st.volatile.global.u32 [%a], %v{};", i);
  return {.body = body, .registers = std::nullopt};
}

const Walk kL1Chase;
const Walk kL2Chase{.access = kLoadFromL2, .step = 4 * kKiB + 128, .bytes = 128 * kKiB};
const Walk kDramChase{.step = 64 * kKiB + 128, .bytes = 4 * kMiB, .isWarm = false};
const Walk kL2Reads = stream(kLoadFromL2, 256 * kKiB, true);
const Walk kDramReads = stream(kLoadFromL2, kMiB, false);
const Walk kScatteredReads{kLoadFromL2, 4 * kKiB * 37 + 128, 640 * kKiB, 32 * kMiB, 2, 4, 512,
                           false};
const Walk kSameLines{kLoadFromL2, 0, 128, 4 * kKiB, 32, 4, 1024};

const Overrides kSlowFetch{"instruction_cache.miss_latency=2000"};
const Overrides kWideL2{"l2.bytes_per_cycle=128 B", "l2.halves=1"};
const Overrides kNarrowL2{"l2.bytes_per_cycle=8 B", "l2.halves=1"};
const Overrides kSlowDram{"dram.clock=500 MHz", "l2.halves=1"};

struct Sweep {
  std::string key;
  std::vector<std::string> values;  // from the quickest to the slowest
  Workload workload;                // none if the key has no bearing on time
  Overrides others;
};

Picoseconds twoKernelsInTurn(TestGpu& gpu) {
  const Launch small = Kernel{straight(kSquare, 100)}.launchOn(gpu);
  const Launch middle = Kernel{straight(kSquare, 200)}.launchOn(gpu);
  const Launch large = Kernel{straight(kSquare, 1000)}.launchOn(gpu);
  for (const Launch& launch : {large, middle, small}) gpu.device.run(launch);
  const Picoseconds first = timeOf(gpu, middle);
  return first + timeOf(gpu, large);
}

Picoseconds hostCopy(TestGpu& gpu) {
  return copyTime(gpu.device.config(), CopyKind::HostToDevice, kMiB);
}

std::vector<Sweep> smSweeps() {
  const std::string poll = "ld.volatile.global.u32 %r3, [%a]; add.u32 %r2, %r2, %r3;";
  const Kernel twoPollingPaths{
      "mov.u32 %r2, 0; mov.u32 %r4, 0; setp.eq.u32 %p1, %t, 0; @%p1 bra other;"
      R"(one: .pragma "nounroll";)" +
      poll +
      "add.u32 %r4, %r4, 1; setp.lt.u32 %p0, %r4, 100; @%p0 bra one; bra met;"
      R"(other: .pragma "nounroll";)" +
      poll + "add.u32 %r4, %r4, 2; setp.lt.u32 %p0, %r4, 200; @%p0 bra other; met:" + kKeep};
  const Kernel guards{straight("setp.ne.u32 %p1, %r2, 7; @%p1 mad.lo.u32 %r2, %r2, %r2, %r2;")};
  // The slow warp is the youngest, and the others could keep it from issuing.
  const Kernel oneSlowWarp{"mov.u32 %r2, %t; setp.lt.u32 %p1, %t, 992; @%p1 bra quick;" +
                               repeated("popc.b32 %r2, %r2; add.u32 %r2, %r2, %t;", 64) +
                               "bra met; quick: mov.u32 %r3, %g;" +
                               repeated("xor.b32 %r5, %r2, %r3; shf.l.wrap.b32 %r3, %r3, %r2, 3;"
                                        "shf.l.wrap.b32 %r2, %r2, %r5, 5;",
                                        64) +
                               "met:" + kKeep,
                           1, 1024};
  // The older warps keep the multiplier busy until the youngest, which needs it too, sets a flag.
  const Kernel starves{
      .body = "mov.u32 %r2, %t; setp.lt.u32 %p1, %t, 992; @%p1 bra spin;" + repeated(kSquare, 32) +
              kKeep + "st.volatile.global.u32 [%a], 1; exit; spin:" + repeated(kSquare, 200) +
              "ld.volatile.global.u32 %r3, [%a]; setp.eq.u32 %p0, %r3, 0;"
              "@%p0 bra spin;" +
              kKeep,
      .threads = 1024,
      .isWarm = false};
  // With one slot, waiting for the first popc means waiting for the load too.
  const Kernel slowChainBesideLoad{"ld.volatile.global.u32 %r3, [%a]; mov.u32 %r2, %t;" +
                                   repeated("popc.b32 %r2, %r2;", 16) + "add.u32 %r2, %r2, %r3;" +
                                   kKeep};
  const Kernel waitsInVain{
      ".shared .align 8 .b64 bar; mbarrier.init.shared.b64 [bar], 1;"
      "mbarrier.try_wait.parity.shared.b64 %p0, [bar], 0; @%p0 trap;"};
  const Kernel sleepsAfterWgmmas{
      ".shared .align 1024 .b8 tile[4096]; mov.u64 %rd0, 0; wgmma.fence.sync.aligned;" +
          repeated("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%f0, %f1, %f2, %f3},"
                   "%rd0, %rd0, 1, 1, 1, 0, 0;",
                   32) +
          "wgmma.commit_group.sync.aligned; nanosleep.u32 1000; wgmma.wait_group.sync.aligned 0;"
          "st.shared.f32 [tile], %f0;",
      1, 128};
  const Kernel threeSources{
      "mov.u32 %r3, %g; not.b32 %r4, %t;" +
          straight("lop3.b32 %r5, %r2, %r3, %t, 0x96; lop3.b32 %r3, %r4, %g, %r2, 0xe8;"
                   "lop3.b32 %r4, %r5, %t, %r4, 0x96; lop3.b32 %r2, %r3, %g, %r5, 0xe8;"),
      1, 1024};
  const Kernel bulkStores{
      kSharedWord + "setp.ne.u32 %p1, %t, 0; @%p1 exit;" +
      repeated("cp.async.bulk.global.shared::cta.bulk_group [%a], [%r8], 16;", 16) +
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"};
  return {
      {"name", {"one", "two"}},
      {"architecture", {"90", "100"}},
      {"features", {"[clusters]", "[clusters, bf16]"}},
      {"sm.count", {"8", "4", "2"}, kArithmetic},
      {"sm.clock", {"3 GHz", "2 GHz", "1 GHz"}, kArithmetic},
      {"sm.per_gpc", {"1", "2", "4"}, kL2Reads, {"interconnect.gpc_bytes_per_cycle=32 B"}},
      // Six SMs make two GPCs of three, or one of four and one of two.
      {"sm.per_tpc",
       {"1", "2"},
       Walk{kLoadFromL2, 32, 96 * kKiB, 384 * kKiB, 4, 6, 512},
       {"sm.count=6", "sm.per_gpc=4", "interconnect.gpc_bytes_per_cycle=32 B"}},
      {"sm.sub_cores", {"4", "2", "1"}, kArithmetic, {"sm.max_threads=1024"}},
      {"sm.scheduler", {"greedy_then_youngest", "oldest_first"}, oneSlowWarp},
      {"sm.starvation_limit", {"1000", "8192", "30000"}, starves, {"sm.scheduler=oldest_first"}},
      {"sm.independent_threads",
       {"false", "true"},
       twoPollingPaths,
       {"sm.divergence_latency=2000"}},
      {"sm.max_threads", {"4096", "2048", "1024"}, withRegisters(sleepers(256), 16)},
      {"sm.max_blocks", {"64", "32", "16"}, sleepers(32)},
      {"sm.max_threads_per_block", {"1024", "512"}},
      {"sm.barriers", {"128", "64", "32"}, sleepers(32, 0, "bar.sync 7;")},
      {"sm.registers", {"131072", "65536", "32768"}, withRegisters(sleepers(128), 128)},
      {"sm.max_registers_per_thread", {"255", "32", "24"}, manyValues()},
      {"sm.register_granule", {"1", "8", "32"}, withRegisters(sleepers(128), 33)},
      {"sm.units",
       {"[alu, fma, fma_heavy, half, fp64, sfu, lsu, tensor, branch, uniform, barrier]",
        "[barrier, alu, fma, fma_heavy, half, fp64, sfu, lsu, tensor, branch, uniform, spare]"}},
      {"sm.balanced_ops",
       {"[IADD3, IMAD]", "[]"},
       Kernel{straight("add.u32 %r2, %r2, %r2;", 64), 4, 1024}},
      // Other fixed waits overlap with a stall count, but come on top of a wait for the scoreboard.
      {"sm.max_fixed_latency",
       {"40", "11"},
       Kernel{loop("popc.b32 %r5, %r2; ld.volatile.global.u32 %r3, [%a]; add.u32 %r2, %r5, %r3;")}},
      {"sm.scoreboard_slots", {"13", "1"}, slowChainBesideLoad},
      {"sm.bypass_latency", {"0", "1", "4"}, Kernel{straight(kSquare + "xor.b32 %r2, %r2, %t;")}},
      {"sm.pairs_per_bank_conflict",
       {"0", "6", "1"},
       threeSources,
       {"machine_ops.LOP3.busy.alu=1"}},
      {"sm.system_fence_latency", {"0", "990", "2000"}, Kernel{"fence.acq_rel.sys;"}},
      {"sm.tma_issue_interval", {"20", "48", "100"}, bulkStores},
      {"sm.tma_copy_cycles", {"16", "100", "200"}, bulkStores},
      {"sm.guard_latency", {"8", "13", "20"}, guards},
      {"sm.guard_latency", {"13", "20", "40"}, guards, {"machine_ops.ISETP.latency=12"}},
      {"sm.taken_branch_latency", {"6", "11", "30"}, kLoop},
      {"sm.untaken_branch_latency",
       {"5", "15", "30"},
       Kernel{straight(kSquare + "setp.eq.u32 %p1, %r2, 3; @%p1 exit;")}},
      {"sm.divergence_latency", {"0", "12", "50"}, Kernel{loop(kDiverges)}},
      {"sm.barrier_latency", {"8", "10", "30"}, kBarriers},
      {"sm.barrier_cycles_per_warp", {"0", "2", "8"}, kBarriers},
      {"sm.mbarrier_wait_limit", {"500 ns", "2 us", "10 us"}, waitsInVain},
      {"sm.wgmma_queue", {"256", "64", "0"}, sleepsAfterWgmmas},
      {"sm.fetch_latency", {"0", "32", "100"}, kColdCode, {"instruction_cache.size=2 KiB"}},
      {"sm.load_store_queue",
       {"256", "32", "1"},
       Kernel{kSharedWord + "mad.lo.u32 %r8, %t, 128, %r8;" +
              straight("st.volatile.shared.u32 [%r8], %t;", 8) + repeated(kSquare, 100) + kKeep}},
  };
}

std::vector<Sweep> cacheSweeps() {
  const Kernel sharedRows{kSharedWord + "mad.lo.u32 %r8, %t, 4, %r8;" + loop(kSharedChase), 1,
                          1024};
  const Kernel remoteChase{.body = kSharedWord + "mapa.shared::cluster.u32 %r8, %r8, 0;" +
                                   loop("ld.volatile.shared::cluster.u32 %r3, [%r8];"
                                        "setp.eq.u32 %p1, %r3, 0x7654321; @%p1 trap;") +
                                   "barrier.cluster.arrive; barrier.cluster.wait;",
                           .blocks = 2,
                           .cluster = 2};
  const Kernel remoteAtomics{.body = kSharedWord + "mapa.shared::cluster.u32 %r8, %r8, 0;" +
                                     loop("red.shared::cluster.xor.b32 [%r8], %t;") +
                                     "barrier.cluster.arrive; barrier.cluster.wait;",
                             .blocks = 2,
                             .cluster = 2};
  const Overrides smallL1{"shared.carveouts=[8 KiB]", "l1.size=40 KiB"};
  // With one way, these two lines fall in one of 251 sets.
  const Walk conflicts{.step = 251 * 128, .bytes = 2 * 251 * 128};
  const Walk lineForEachLane{kLoad, 4 * kKiB + 4, 0, 128 * kKiB, 32, 1, 512};
  return {
      {"shared.carveouts", {"[128 KiB]", "[64 KiB]", "[32 KiB]"}, sleepers(32, 15 * kKiB)},
      {"shared.max_per_block", {"227 KiB", "64 KiB"}},
      {"shared.default_max_per_block", {"48 KiB", "16 KiB"}},
      {"shared.reserved_per_block", {"0 B", "16 KiB", "48 KiB"}, sleepers(32, 16 * kKiB)},
      {"shared.granule", {"128 B", "32 KiB", "64 KiB"}, sleepers(32, 16 * kKiB)},
      {"shared.banks", {"32", "8", "2"}, sharedRows},
      {"shared.latency", {"10", "23", "50"}, Kernel{kSharedWord + loop(kSharedChase)}},
      {"shared.cluster_latency", {"100", "191", "400"}, remoteChase},
      {"shared.cluster_atomic_cycles", {"20", "40", "80"}, remoteAtomics},
      {"shared.atomic_retry_latency",
       {"30", "60", "120"},
       Kernel{kSharedWord + "red.shared.add.f32 [%r8], 1.0;"}},
      {"l1.size",
       {"128 KiB", "54 KiB", "16 KiB"},
       Walk{.step = 128, .bytes = 48 * kKiB, .trips = 800},
       {"shared.carveouts=[8 KiB]"}},
      {"l1.ways", {"4", "1"}, conflicts, smallL1},
      {"l1.set_hash",
       {"prime_modulo", "modulo"},
       Walk{.step = 8 * kKiB, .bytes = 64 * kKiB},
       smallL1},
      {"l1.replacement", {"random", "lru"}, Walk{.bytes = 40 * kKiB, .trips = 1000}, smallL1},
      {"l1.prefetcher", {"stride", "none"}, Walk{.isWarm = false}},
      {"l2.prefetcher", {"stride", "none"}, Walk{.access = kLoadFromL2, .isWarm = false}},
      {"sm.translation", {"none", "{name: tlb, miss_latency: 1000}"}, Walk{.isWarm = false}},
      {"l1.latency", {"16", "32", "64"}, kL1Chase},
      {"l1.latency",
       {"70000", "80000", "90000"},
       Walk{.access = kLoadFromL2, .trips = 1, .isWarm = false}},
      {"l1.tags_per_cycle", {"16", "4", "1"}, lineForEachLane},
      {"l1.tag_bank_hash", {"xor", "modulo"}, lineForEachLane},
      {"l1.miss_queue", {"512", "64", "8"}, kL2Reads},
      {"constant_cache.size", {"8 KiB", "1 KiB"}, constants(64, 4 * kKiB)},
      {"constant_cache.line", {"256 B", "64 B", "16 B"}, constants(16, 2 * kKiB)},
      {"constant_cache.ways", {"4", "1"}, constants(2 * kKiB, 8 * kKiB)},
      {"constant_cache.preloads_parameters", {"true", "false"}, kL1Chase},
      {"constant_cache.fetch_size", {"1 KiB", "256 B", "64 B"}, constants(64, 8 * kKiB)},
      {"constant_cache.latency", {"10", "21", "50"}, constants(4, 64)},
      {"constant_cache.miss_latency", {"50", "105", "200"}, constants(64, 8 * kKiB)},
      {"instruction_cache.size", {"128 KiB", "8 KiB", "0 B"}, twoKernelsInTurn},
      {"instruction_cache.line", {"16 KiB", "4 KiB", "2 KiB"}, kColdCode, kSlowFetch},
      {"instruction_cache.miss_latency", {"50", "100", "200"}, kColdCode},
      {"instruction_cache.instruction_size", {"8 B", "16 B", "32 B"}, kColdCode, kSlowFetch},
      {"instruction_cache.prefetch", {"16 KiB", "4 KiB", "1 KiB"}, kColdCode, kSlowFetch},
  };
}

std::vector<Sweep> memorySweeps() {
  const Walk writes = stream(kStore, 256 * kKiB, true);
  const Walk updates = stream(kLoadFromL2 + "st.global.u32 [%rd0], %r3;", 2 * kMiB, false);
  const Walk atomics = stream("red.global.add.u32 [%rd0], 1;", 256 * kKiB, true);
  const Walk rereads = stream(kLoadFromL2, 640 * kKiB, true);
  const Overrides fewBanks{"dram.banks=4"};
  const Overrides fourChannelsPerSlice{"dram.channels=32", "dram.clock=50 MHz", "l2.halves=1"};
  return {
      {"interconnect.latency", {"20", "38", "80"}, kL2Chase},
      {"interconnect.request_bytes_per_cycle", {"64 B", "32 B", "16 B"}, writes, kWideL2},
      {"interconnect.smallest_write",
       {"32 B", "64 B", "128 B"},
       stream(kStore, kMiB, true, 128),
       kWideL2},
      {"interconnect.reply_bytes_per_cycle", {"128 B", "64 B", "32 B"}, kL2Reads, kWideL2},
      {"interconnect.gpc_bytes_per_cycle", {"0 B", "128 B", "64 B"}, kL2Reads, kWideL2},
      {"l2.size", {"2 MiB", "640 KiB", "128 KiB"}, rereads, kSlowDram},
      {"l2.clock", {"3 GHz", "1770 MHz", "1 GHz"}, kL2Chase},
      {"l2.clock_pairs", {"[1 GHz, 2 GHz]", "[1 GHz, 1 GHz]", "[2 GHz, 1 GHz]"}, kL2Chase},
      {"l2.slices", {"16", "8", "4"}, kL2Reads, {"l2.bytes_per_cycle=8 B"}},
      {"l2.slice_of", {"address floordiv 128", "address floordiv 131072"}, kL2Reads, kNarrowL2},
      {"l2.ways",
       {"16", "1"},
       Walk{kLoadFromL2, 128 * 977, 0, 64 * kMiB, 8, 4, 1024},
       {"dram.clock=200 MHz", "l2.halves=1"}},
      // A slice has 64 sets, so modulo puts all of these lines in one.
      {"l2.set_hash",
       {"multiplicative", "modulo"},
       Walk{kLoadFromL2, 8 * kKiB, 0, 4 * kMiB, 1, 4, 128},
       kSlowDram},
      {"l2.replacement", {"random", "lru"}, stream(kLoadFromL2, 1280 * kKiB, true), kSlowDram},
      {"l2.latency", {"80", "151", "300"}, kL2Chase},
      {"l2.bytes_per_cycle", {"32 B", "16 B", "8 B"}, kL2Reads},
      {"l2.smallest_write", {"32 B", "64 B", "128 B"}, stream(kStore, kMiB, true, 128), kNarrowL2},
      {"l2.smallest_read",
       {"32 B", "64 B", "128 B"},
       stream(kLoadFromL2, kMiB, true, 128),
       kNarrowL2},
      {"l2.fill_bytes_per_cycle", {"0 B", "8 B", "4 B"}, kDramReads},
      {"l2.atomic_line_interval", {"0", "10", "30"}, atomics},
      {"l2.miss_queue", {"256", "32", "4"}, kDramReads},
      {"l2.atomic_bytes_per_cycle", {"16 B", "8 B", "4 B"}, atomics},
      {"l2.float_atomic_interval",
       {"0", "3", "10"},
       Kernel{
           loop("atom.global.add.f32 %f0, [%a], 1.0; mov.b32 %r3, %f0; add.u32 %r2, %r2, %r3;")}},
      {"l2.dirty_ways",
       {"0", "8", "1"},
       stream(kStore, 768 * kKiB, false),
       {"dram.clock=100 MHz", "l2.halves=1"}},
      {"l2.merged_reads", {"256", "0"}, kSameLines, kNarrowL2},
      {"l2.halves", {"1", "2"}, kDramChase},
      {"l2.far_latency", {"50", "150", "300"}, kDramChase},
      {"l2.link_bytes_per_cycle", {"4 B", "2 B", "1 B"}, stream(kStore, 256 * kKiB, true, 4)},
      {"dram.size", {"80 GiB", "1 GiB"}},
      {"dram.clock", {"2 GHz", "1 GHz", "500 MHz"}, kDramReads},
      {"dram.channels", {"32", "8", "2"}, kDramReads, kSlowDram},
      {"dram.channel_bits", {"128", "64", "32"}, kDramReads, kSlowDram},
      {"dram.channel_interleave", {"512 B", "1 MiB"}, kDramReads, fourChannelsPerSlice},
      {"dram.channel_hash",
       {"multiplicative", "modulo"},
       stream(kLoadFromL2, 8 * kMiB, false, 2 * kKiB),
       fourChannelsPerSlice},
      // The stride is four rows.
      {"dram.bank_hash",
       {"multiplicative", "modulo"},
       Walk{kLoadFromL2, 32 * kKiB, 0, 32 * kMiB, 1, 4, 256, false},
       fewBanks},
      {"dram.banks", {"64", "4", "1"}, kScatteredReads},
      {"dram.row_size", {"4 KiB", "1 KiB", "128 B"}, kDramReads, {"dram.banks=1"}},
      {"dram.access_size", {"32 B", "64 B", "128 B"}, kScatteredReads, kSlowDram},
      {"dram.queue", {"64", "4", "1"}, kScatteredReads, fewBanks},
      {"dram.policy", {"row_hits_first", "in_order"}, kScatteredReads, fewBanks},
      {"dram.write_batch", {"64", "16", "4"}, updates, {"dram.turnaround=400 ns"}},
      {"dram.write_queue",
       {"4096", "512", "16"},
       stream(kStore, 2 * kMiB, false),
       {"dram.write_batch=16", "dram.clock=100 MHz", "l2.halves=1"}},
      {"dram.latency", {"60 ns", "130 ns", "260 ns"}, kDramChase},
      {"dram.activate", {"4 ns", "14 ns", "40 ns"}, kDramChase},
      {"dram.precharge", {"4 ns", "14 ns", "40 ns"}, kDramChase, {"dram.row_idle_limit=0"}},
      {"dram.row_idle_limit", {"100 ns", "0"}, kDramChase},
      {"dram.activate_interval", {"2 ns", "10 ns", "30 ns"}, kScatteredReads},
      {"dram.turnaround", {"0 ns", "100 ns", "400 ns"}, updates, {"dram.queue=16"}},
      {"dram.refresh_interval", {"50 us", "2 us", "600 ns"}, kDramReads, kSlowDram},
      {"dram.refresh_duration", {"0 ns", "500 ns", "1500 ns"}, kDramReads, kSlowDram},
  };
}

std::vector<Sweep> launchSweeps() {
  const Kernel fromGraph{.body = "", .fromGraph = true};
  const Workload backToBack = [](TestGpu& gpu) {
    const Launch launch = Kernel{""}.launchOn(gpu);
    for (int i = 0; i < 4; ++i) gpu.device.run(launch);
    return gpu.device.now();
  };
  return {
      {"launch.overhead", {"0 ns", "10 ns", "440 ns"}, backToBack},
      {"launch.graph_overhead", {"50 ns", "170 ns", "500 ns"}, fromGraph},
      {"launch.setup", {"500 ns", "950 ns", "2 us"}, kChain},
      {"launch.start_cycles", {"500", "1300", "3000"}, fromGraph},
      {"launch.block_interval", {"1 ns", "5 ns", "20 ns"}, kEmptyBlocks},
      {"launch.block_latency", {"40", "80", "340", "700"}, kEmptyBlocks, {"sm.max_blocks=1"}},
      {"launch.block_scheduler",
       {"round_robin", "{name: adjacent_blocks, group: 4}"},
       Kernel{straight(kSquare), 4, 512}},
      {"host_link.bandwidth", {"100 GB/s", "55 GB/s", "20 GB/s"}, hostCopy},
      {"host_link.latency", {"1 us", "2 us", "5 us"}, hostCopy},
  };
}

std::vector<Sweep> decoderSweeps() {
  const std::vector<std::string> helps{"true", "false"};
  const std::vector<std::string> costs{"false", "true"};
  const Kernel mayUnroll{loop(kSquare, 64, false)};
  const Kernel shortArm{loop("and.b32 %r5, %t, 1; setp.eq.u32 %p1, %r5, 0; @%p1 bra met;" +
                             repeated(kSquare, 3) + "met:")};
  return {
      {"decoder.fold", helps, Kernel{straight("mul.lo.u32 %r2, %r2, 1;")}},
      {"decoder.unroll", helps, mayUnroll},
      {"decoder.fuse", helps, Kernel{straight("mul.lo.u32 %r3, %r2, %r2; add.u32 %r2, %r3, %t;")}},
      {"decoder.expand", costs, Kernel{straight("div.u32 %r2, %g, %r2;")}},
      {"decoder.if_convert", helps, shortArm},
      {"decoder.uniform", helps,
       Kernel{"cvt.u32.u64 %r6, %b;" + straight(kSquare + "mad.lo.u32 %r6, %r6, %r6, %r6;") +
                  "mov.u32 %r2, %r6;" + kKeep,
              4, 1024}},
      {"decoder.schedule", helps,
       Kernel{straight("add.s64 %a, %a, 128; ld.global.u32 %r3, [%a]; xor.b32 %r2, %r2, %r3;", 8)}},
      {"decoder.spill", costs, manyValues(), {"sm.max_registers_per_thread=24"}},
      {"decoder.max_unrolled", {"48", "1"}, mayUnroll},
      {"decoder.max_predicated", {"7", "1"}, shortArm},
      {"decoder.constant_operands", helps,
       Kernel{"cvt.u32.u64 %r3, %b; cvt.u32.u64 %r4, %c; mad.lo.u32 %r2, %t, %r3, %t;"
              "mad.lo.u32 %r2, %r2, %r4, %t;" +
                  kKeep,
              8, 1024}},
      {"machine_ops.IMAD.latency", {"2", "4", "11", "12", "30"}, kChain},
      {"machine_ops.IMAD.busy.fma_heavy", {"1", "2", "4"}, kArithmetic},
  };
}

const std::vector<Sweep>& sweeps() {
  static const std::vector<Sweep> all = [] {
    std::vector<Sweep> joined;
    for (const auto& part :
         {smSweeps(), cacheSweeps(), memorySweeps(), launchSweeps(), decoderSweeps()})
      joined.insert(joined.end(), part.begin(), part.end());
    return joined;
  }();
  return all;
}

std::vector<Picoseconds> timesOf(const Sweep& sweep, const Workload& workload) {
  std::vector<Picoseconds> times;
  for (const std::string& value : sweep.values) {
    Overrides overrides = sweep.others;
    overrides.push_back(sweep.key + "=" + value);
    try {
      times.push_back(timeOn(workload, overrides));
    } catch (const std::exception& error) {
      ADD_FAILURE() << overrides.back() << ": " << error.what();
    }
  }
  return times;
}

void expectNoChange(const Sweep& sweep, const Workload& workload) {
  const std::vector<Picoseconds> times = timesOf(sweep, workload);
  EXPECT_EQ(std::ranges::adjacent_find(times, std::not_equal_to()), times.end())
      << sweep.key << " gives " << testing::PrintToString(times);
}

TEST(KeySweep, HasEveryKey) {
  for (const ConfigKey& key : configKeys())
    EXPECT_NE(std::ranges::count(sweeps(), key.name, &Sweep::key), 0)
        << "add a sweep of " << key.name;
}

TEST(KeySweep, EachKeyMovesTimeTheRightWay) {
  for (const Sweep& sweep : sweeps()) {
    if (!sweep.workload) {
      expectNoChange(sweep, kL2Reads);
      continue;
    }
    const std::vector<Picoseconds> times = timesOf(sweep, sweep.workload);
    EXPECT_EQ(std::ranges::adjacent_find(times, std::greater_equal()), times.end())
        << sweep.key << " gives " << testing::PrintToString(times);
  }
}

// Its blocks come in several waves, and have slow results in flight beside quick ones.
const Kernel kOnlyArithmetic{"mov.u32 %r2, %t;" +
                                 repeated("popc.b32 %r3, %r2; brev.b32 %r4, %r2;" + kSquare +
                                              "add.u32 %r2, %r2, %r3; xor.b32 %r2, %r2, %r4;",
                                          4) +
                                 "setp.eq.u32 %p7, %r2, 0x7654321; @%p7 exit; nanosleep.u32 1;",
                             24, 1024};

TEST(KeySweep, NoKeyOfTheMemorySystemMovesArithmetic) {
  for (const Sweep& sweep : sweeps()) {
    for (const char* part :
         {"l1.", "l2.", "dram.", "interconnect.", "host_link.", "shared.banks", "shared.latency",
          "shared.cluster_latency", "sm.load_store_queue", "sm.barrier", "sm.fetch_latency"}) {
      if (sweep.key.starts_with(part)) expectNoChange(sweep, kOnlyArithmetic);
    }
  }
}

TEST(KeySweep, NoBranchLatencyMovesCodeWithoutBranches) {
  const Kernel slowResults{straight("popc.b32 %r3, %r2; ld.volatile.global.u32 %r4, [%a];"
                                    "add.u32 %r2, %r3, %r4;"),
                           1, 256};
  expectNoChange({"sm.taken_branch_latency", {"0", "3", "11", "100"}}, slowResults);
  expectNoChange({"sm.divergence_latency", {"0", "100"}}, slowResults);
}

TEST(KeySweep, TheL1DoesNotDelayCode) { expectNoChange({"l1.latency", {"16", "200"}}, kColdCode); }

}  // namespace
}  // namespace heddle::sim
