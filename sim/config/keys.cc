#include "sim/config/keys.h"

namespace heddle::sim {
namespace {

using enum Dimension;

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = kKiB << 10;
constexpr uint64_t kGiB = kKiB << 20;
constexpr uint64_t kMHz = 1'000'000;
constexpr uint64_t kGHz = 1000 * kMHz;
constexpr uint64_t kMicrosecond = 1'000'000;
constexpr uint64_t kMaxQueue = 16'384;
constexpr uint64_t kMaxThreadsPerSm = uint64_t{32} * kMaxWarpsPerSubCore * kMaxSubCores;

#define FIELD(member) [](GpuConfig& config) -> ConfigField { return &config.member; }

// Each key also has a row in docs/configs.md. Rules between keys are in validate.cc.
// clang-format off
constexpr ConfigKey kKeys[] = {
    {"name", FIELD(name)},
    {"architecture", FIELD(architecture), Count, 30, 299},
    {"features", FIELD(features)},

    {"sm.count", FIELD(sm.count), Count, 1, 1024},
    {"sm.clock", FIELD(sm.clock), Frequency, 10 * kMHz, 20 * kGHz},
    {"sm.per_gpc", FIELD(sm.perGpc), Count, 1, 1024},
    {"sm.per_tpc", FIELD(sm.perTpc), Count, 1, 16, "2"},
    {"sm.sub_cores", FIELD(sm.subCores), Count, 1, kMaxSubCores},
    {.name = "sm.scheduler", .field = FIELD(sm.scheduler), .policy = PolicyKind::WarpScheduler},
    {.name = "sm.translation", .field = FIELD(sm.translation), .fallback = "none", .policy = PolicyKind::Translation},
    {"sm.starvation_limit", FIELD(sm.starvationLimit), Cycles, 1, kMaxLatency, "8192"},
    {"sm.independent_threads", FIELD(sm.independentThreads)},
    {"sm.max_threads", FIELD(sm.maxThreads), Count, 32, kMaxThreadsPerSm},
    {"sm.max_blocks", FIELD(sm.maxBlocks), Count, 1, 128},
    {"sm.max_threads_per_block", FIELD(sm.maxThreadsPerBlock), Count, 1, 1024},
    {"sm.barriers", FIELD(sm.barriers), Count, 0, 2048, "0"},
    {"sm.registers", FIELD(sm.registers), Count, 1024, 1 << 22},
    {"sm.max_registers_per_thread", FIELD(sm.maxRegistersPerThread), Count, 16, 1024},
    {"sm.register_granule", FIELD(sm.registerGranule), Count, 1, 256},
    {"sm.units", FIELD(sm.units)},
    {"sm.balanced_ops", FIELD(sm.balancedOps)},
    {"sm.max_fixed_latency", FIELD(sm.maxFixedLatency), Cycles, 0, 255, "11"},
    {"sm.scoreboard_slots", FIELD(sm.scoreboardSlots), Count, 1, kMaxScoreboardSlots, "13"},
    {"sm.bypass_latency", FIELD(sm.bypassLatency), Cycles, 0, 1000},
    {"sm.pairs_per_bank_conflict", FIELD(sm.pairsPerBankConflict), Count, 0, 1000, "0"},
    {"sm.guard_latency", FIELD(sm.guardLatency), Cycles, 0, 1000},
    {"sm.taken_branch_latency", FIELD(sm.takenBranchLatency), Cycles, 0, kMaxLatency},
    {"sm.untaken_branch_latency", FIELD(sm.untakenBranchLatency), Cycles, 0, kMaxLatency},
    {"sm.divergence_latency", FIELD(sm.divergenceLatency), Cycles, 0, kMaxLatency},
    {"sm.barrier_latency", FIELD(sm.barrierLatency), Cycles, 0, kMaxLatency},
    {"sm.barrier_cycles_per_warp", FIELD(sm.barrierCyclesPerWarp), Cycles, 0, 1000},
    {"sm.system_fence_latency", FIELD(sm.systemFenceLatency), Cycles, 0, kMaxLatency, "0"},
    {"sm.mbarrier_wait_limit", FIELD(sm.mbarrierWaitLimit), Time, 1000, 100 * kMicrosecond, "2 us"},
    {"sm.fetch_latency", FIELD(sm.fetchLatency), Cycles, 0, kMaxLatency, "32"},
    {"sm.load_store_queue", FIELD(sm.loadStoreQueue), Count, 1, kMaxQueue},
    {"sm.wgmma_queue", FIELD(sm.wgmmaQueue), Cycles, 0, kMaxLatency, "64"},
    {"sm.tma_issue_interval", FIELD(sm.tmaIssueInterval), Cycles, 0, kMaxLatency, "0"},
    {"sm.tma_copy_cycles", FIELD(sm.tmaCopyCycles), Cycles, 0, kMaxLatency, "0"},

    {"shared.carveouts", FIELD(shared.carveouts), Size, 0, 512 * kKiB},
    {"shared.max_per_block", FIELD(shared.maxPerBlock), Size, 0, 512 * kKiB},
    {"shared.default_max_per_block", FIELD(shared.defaultMaxPerBlock), Size, 0, 512 * kKiB},
    {"shared.reserved_per_block", FIELD(shared.reservedPerBlock), Size, 0, 64 * kKiB},
    {"shared.granule", FIELD(shared.granule), Size, 1, 64 * kKiB},
    {"shared.banks", FIELD(shared.banks), Count, 1, 32},
    {"shared.latency", FIELD(shared.latency), Cycles, 1, kMaxLatency},
    {"shared.cluster_latency", FIELD(shared.clusterLatency), Cycles, 1, kMaxLatency},
    {"shared.cluster_atomic_cycles", FIELD(shared.clusterAtomicCycles), Cycles, 1, 1000, "1"},
    {"shared.atomic_retry_latency", FIELD(shared.atomicRetryLatency), Cycles, 0, kMaxLatency, "60"},

    {"l1.size", FIELD(l1.size), Size, 128, 16 * kMiB},
    {"l1.ways", FIELD(l1.ways), Count, 1, 64},
    {.name = "l1.set_hash", .field = FIELD(l1.setHash), .fallback = "prime_modulo"},
    {.name = "l1.replacement", .field = FIELD(l1.replacement), .policy = PolicyKind::Replacement},
    {.name = "l1.prefetcher", .field = FIELD(l1.prefetcher), .fallback = "none", .policy = PolicyKind::Prefetcher},
    {"l1.latency", FIELD(l1.latency), Cycles, 1, kMaxLatency},
    {"l1.tags_per_cycle", FIELD(l1.tagsPerCycle), Count, 1, 32},
    {.name = "l1.tag_bank_hash", .field = FIELD(l1.tagBankHash), .fallback = "xor"},
    {"l1.miss_queue", FIELD(l1.missQueue), Count, 1, kMaxQueue},

    {"constant_cache.size", FIELD(constantCache.size), Size, 16, kMiB},
    {"constant_cache.line", FIELD(constantCache.line), Size, 16, kKiB},
    {"constant_cache.ways", FIELD(constantCache.ways), Count, 1, 64, "4"},
    {"constant_cache.fetch_size", FIELD(constantCache.fetchSize), Size, 16, 64 * kKiB, "256 B"},
    {"constant_cache.latency", FIELD(constantCache.latency), Cycles, 1, kMaxLatency},
    {"constant_cache.miss_latency", FIELD(constantCache.missLatency), Cycles, 1, kMaxLatency},
    {.name = "constant_cache.preloads_parameters", .field = FIELD(constantCache.preloadsParameters), .fallback = "true"},

    {"instruction_cache.size", FIELD(instructionCache.size), Size, 0, 16 * kMiB},
    {"instruction_cache.line", FIELD(instructionCache.line), Size, 16, 64 * kKiB, "256 B"},
    {"instruction_cache.prefetch", FIELD(instructionCache.prefetch), Size, 128, 16 * kMiB},
    {"instruction_cache.miss_latency", FIELD(instructionCache.missLatency), Cycles, 0, kMaxLatency, "100"},
    {"instruction_cache.instruction_size", FIELD(instructionCache.instructionSize), Size, 1, 64, "16 B"},

    {"interconnect.latency", FIELD(interconnect.latency), Cycles, 1, kMaxLatency},
    {"interconnect.request_bytes_per_cycle", FIELD(interconnect.requestBytesPerCycle), Size, 1, 4 * kKiB},
    {"interconnect.smallest_write", FIELD(interconnect.smallestWrite), Size, 32, 4 * kKiB, "32 B"},
    {"interconnect.reply_bytes_per_cycle", FIELD(interconnect.replyBytesPerCycle), Size, 1, 4 * kKiB},
    {"interconnect.gpc_bytes_per_cycle", FIELD(interconnect.gpcBytesPerCycle), Size, 0, 64 * kKiB},

    {"l2.size", FIELD(l2.size), Size, 128, 2 * kGiB},
    {"l2.clock", FIELD(l2.clock), Frequency, 0, 20 * kGHz},
    {"l2.clock_pairs", FIELD(l2.clockPairs), Frequency, 10 * kMHz, 20 * kGHz},
    {"l2.slices", FIELD(l2.slices), Count, 1, 1024},
    {"l2.slice_of", FIELD(l2.sliceOf)},
    {"l2.ways", FIELD(l2.ways), Count, 1, 64},
    {.name = "l2.set_hash", .field = FIELD(l2.setHash), .fallback = "multiplicative"},
    {.name = "l2.replacement", .field = FIELD(l2.replacement), .policy = PolicyKind::Replacement},
    {.name = "l2.prefetcher", .field = FIELD(l2.prefetcher), .fallback = "none", .policy = PolicyKind::Prefetcher},
    {"l2.latency", FIELD(l2.latency), Cycles, 1, kMaxLatency},
    {"l2.bytes_per_cycle", FIELD(l2.bytesPerCycle), Size, 1, 4 * kKiB},
    {"l2.smallest_read", FIELD(l2.smallestRead), Size, 32, 128, "32 B"},
    {"l2.smallest_write", FIELD(l2.smallestWrite), Size, 32, 128, "32 B"},
    {"l2.fill_bytes_per_cycle", FIELD(l2.fillBytesPerCycle), Size, 0, 4 * kKiB, "0"},
    {"l2.miss_queue", FIELD(l2.missQueue), Count, 1, kMaxQueue},
    {"l2.atomic_bytes_per_cycle", FIELD(l2.atomicBytesPerCycle), Size, 1, 4 * kKiB},
    {"l2.float_atomic_interval", FIELD(l2.floatAtomicInterval), Cycles, 0, 1000, "0"},
    {"l2.atomic_line_interval", FIELD(l2.atomicLineInterval), Cycles, 0, 1000, "0"},
    {"l2.dirty_ways", FIELD(l2.dirtyWays), Count, 0, 64, "0"},
    {"l2.merged_reads", FIELD(l2.mergedReads), Count, 0, 4096},
    {"l2.halves", FIELD(l2.halves), Count, 1, 2},
    {"l2.far_latency", FIELD(l2.farLatency), Cycles, 0, kMaxLatency},
    {"l2.link_bytes_per_cycle", FIELD(l2.linkBytesPerCycle), Size, 1, 4 * kKiB},

    {"dram.size", FIELD(dram.size), Size, kMiB, 4096 * kGiB},
    {"dram.clock", FIELD(dram.clock), Frequency, 10 * kMHz, 50 * kGHz},
    {"dram.channels", FIELD(dram.channels), Count, 1, 1024},
    {"dram.channel_bits", FIELD(dram.channelBits), Count, 8, 4096},
    {"dram.channel_interleave", FIELD(dram.channelInterleave), Size, 128, kMiB, "512 B"},
    {.name = "dram.channel_hash", .field = FIELD(dram.channelHash), .fallback = "multiplicative"},
    {"dram.banks", FIELD(dram.banks), Count, 1, 256},
    {.name = "dram.bank_hash", .field = FIELD(dram.bankHash), .fallback = "multiplicative"},
    {"dram.row_size", FIELD(dram.rowSize), Size, 128, 64 * kKiB},
    {"dram.access_size", FIELD(dram.accessSize), Size, 32, 128},
    {"dram.queue", FIELD(dram.queue), Count, 1, 1024},
    {.name = "dram.policy", .field = FIELD(dram.policy), .policy = PolicyKind::Dram},
    {"dram.write_batch", FIELD(dram.writeBatch), Count, 0, 1024, "0"},
    {"dram.write_queue", FIELD(dram.writeQueue), Count, 0, kMaxQueue, "0"},
    {"dram.latency", FIELD(dram.latency), Time, 1000, 100 * kMicrosecond},
    {"dram.activate", FIELD(dram.activate), Time, 0, 100 * kMicrosecond},
    {"dram.precharge", FIELD(dram.precharge), Time, 0, 100 * kMicrosecond},
    {"dram.row_idle_limit", FIELD(dram.rowIdleLimit), Time, 0, 100 * kMicrosecond, "0"},
    {"dram.activate_interval", FIELD(dram.activateInterval), Time, 0, 100 * kMicrosecond},
    {"dram.turnaround", FIELD(dram.turnaround), Time, 0, 100 * kMicrosecond},
    {"dram.refresh_interval", FIELD(dram.refreshInterval), Time, 100'000, 1'000'000 * kMicrosecond},
    {"dram.refresh_duration", FIELD(dram.refreshDuration), Time, 0, 100 * kMicrosecond},

    {"launch.overhead", FIELD(launch.overhead), Time, 0, 1000 * kMicrosecond},
    {"launch.graph_overhead", FIELD(launch.graphOverhead), Time, 0, 1000 * kMicrosecond},
    {"launch.setup", FIELD(launch.setup), Time, 0, 1000 * kMicrosecond},
    {"launch.start_cycles", FIELD(launch.startCycles), Cycles, 0, kMaxLatency},
    {"launch.block_interval", FIELD(launch.blockInterval), Time, 0, 100 * kMicrosecond},
    {.name = "launch.block_scheduler", .field = FIELD(launch.blockScheduler), .fallback = "round_robin", .policy = PolicyKind::BlockScheduler},
    {"launch.block_latency", FIELD(launch.blockLatency), Cycles, 0, kMaxLatency},

    {"host_link.bandwidth", FIELD(hostLink.bandwidth), Bandwidth, 100'000'000, 100'000'000'000'000},
    {"host_link.latency", FIELD(hostLink.latency), Time, 0, 1000 * kMicrosecond},

    {"decoder.fold", FIELD(decoder.fold)},
    {"decoder.unroll", FIELD(decoder.unroll)},
    {"decoder.fuse", FIELD(decoder.fuse)},
    {"decoder.expand", FIELD(decoder.expand)},
    {"decoder.if_convert", FIELD(decoder.ifConvert)},
    {"decoder.uniform", FIELD(decoder.uniform)},
    {"decoder.schedule", FIELD(decoder.schedule)},
    {"decoder.spill", FIELD(decoder.spill)},
    {"decoder.max_unrolled", FIELD(decoder.maxUnrolled), Count, 0, 1024},
    {"decoder.max_predicated", FIELD(decoder.maxPredicated), Count, 0, 256},
    {"decoder.constant_operands", FIELD(decoder.constantOperands)},
};
// clang-format on

#undef FIELD

}  // namespace

std::span<const ConfigKey> configKeys() { return kKeys; }

const ConfigKey* policyKeyAbove(std::string_view name) {
  for (const ConfigKey& key : kKeys) {
    if (key.policy && name.starts_with(key.name) && name.substr(key.name.size()).starts_with('.'))
      return &key;
  }
  return nullptr;
}

}  // namespace heddle::sim
