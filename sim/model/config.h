#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A GPU as its YAML describes it. A member such as `sm.maxThreads` is the key `sm.max_threads`, and
// docs/configs.md gives each key's range and meaning. A latency of a plain integer type counts the
// cycles of the part that it belongs to.
namespace heddle::sim {

using Bytes = uint64_t;
using Hertz = uint64_t;
using Picoseconds = uint64_t;
using BytesPerSecond = uint64_t;

// The timing model keeps an SM's state in masks and arrays of these sizes, so they bound the keys.
inline constexpr unsigned kMaxUnits = 15;
inline constexpr unsigned kMaxSubCores = 4;
inline constexpr unsigned kMaxWarpsPerSubCore = 32;
inline constexpr unsigned kMaxScoreboardSlots = 13;

// PTX gives a block this many named barriers.
inline constexpr unsigned kBarriersPerBlock = 16;

// An instruction of the modelled machine, such as `FFMA: {latency: 4, busy: {fma: 1}}`.
struct MachineOp {
  // The instruction occupies an execution unit for `cycles`, which is its initiation interval.
  struct Use {
    uint32_t unit = 0;  // This indexes SmConfig::units.
    uint32_t cycles = 0;
  };
  std::string name;
  // Its result can be used this long after it issues. A memory access adds the memory's own time.
  uint32_t latency = 0;
  std::vector<Use> busy;  // It occupies at most two units.
};

// Says which machine instructions a PTX instruction becomes: `div.rn.f32: [MUFU, FFMA, FFMA]`.
struct InstructionRule {
  std::string pattern;
  std::vector<uint16_t> machineOps;  // These index GpuConfig::machineOps.
};

// Chooses a policy, as in `{name: stride, degree: 4}`. A loaded config lists all its parameters.
struct PolicyConfig {
  struct Parameter {
    std::string name;
    std::string value;
    bool isText = false;  // It is neither a plain number nor a switch.
  };
  std::string name;
  std::vector<Parameter> parameters{};
};

// The streaming multiprocessors.
struct SmConfig {
  uint32_t count = 0;
  Hertz clock = 0;
  uint32_t perGpc = 0;    // A GPC has at most this many SMs. A cluster of blocks runs in one GPC.
  uint32_t perTpc = 0;    // SMs are dealt to the GPCs in TPCs of this many.
  uint32_t subCores = 0;  // Each has a warp scheduler and its own execution units.
  PolicyConfig scheduler;
  PolicyConfig translation{"none"};  // This turns virtual addresses into physical ones.
  uint32_t starvationLimit = 0;      // A warp that has been ready for this long issues first.
  bool independentThreads = true;    // Divergent paths take turns, as they do since Volta.

  // These limit occupancy.
  uint32_t maxThreads = 0;
  uint32_t maxBlocks = 0;
  uint32_t maxThreadsPerBlock = 0;
  uint32_t barriers = 0;  // The resident blocks draw named barriers from these. 0 sets no limit.
  uint32_t registers = 0;
  uint32_t maxRegistersPerThread = 0;
  uint32_t registerGranule = 0;  // A thread's registers are rounded up to a multiple of this.

  std::vector<std::string> units;  // These name the execution units of one sub-core.
  // The compiler can issue any of these machine ops as the last of them, to balance the units.
  std::vector<std::string> balancedOps;
  uint32_t maxFixedLatency = 0;       // A slower result is awaited through the scoreboard.
  uint32_t scoreboardSlots = 0;       // Each warp can await this many slow results separately.
  uint32_t bypassLatency = 0;         // A result takes this much longer to reach another unit.
  uint32_t pairsPerBankConflict = 0;  // Of so many pairs of source registers, one shares a bank.
  uint32_t guardLatency = 0;  // A predicate can guard an instruction this long after it is set.
  uint32_t takenBranchLatency = 0;
  uint32_t untakenBranchLatency = 0;
  uint32_t divergenceLatency =
      0;  // A branch takes this much longer if it changes the active lanes.
  uint32_t barrierLatency = 0;
  uint32_t barrierCyclesPerWarp = 0;
  uint32_t systemFenceLatency = 0;    // A fence takes this much longer if its scope is the system.
  Picoseconds mbarrierWaitLimit = 0;  // mbarrier.try_wait suspends a warp for at most this long.
  uint32_t fetchLatency = 0;    // A miss for code or constants takes this and an L2 round trip.
  uint32_t loadStoreQueue = 0;  // This many cycles of work can queue for the L1 and shared memory.
  uint32_t wgmmaQueue = 0;      // This many cycles of wgmma work can queue for a tensor core.
  uint32_t tmaIssueInterval = 0;  // A warp takes this long to hand a bulk copy to the TMA.
  uint32_t tmaCopyCycles = 0;     // The TMA takes at least this long for each copy.
};

struct SharedMemoryConfig {
  std::vector<Bytes> carveouts;  // Shared memory takes one of these ascending sizes from the L1.
  Bytes maxPerBlock = 0;
  Bytes defaultMaxPerBlock = 0;  // This limit holds until a kernel opts in to more.
  Bytes reservedPerBlock = 0;
  Bytes granule = 0;  // A block's shared memory is rounded up to a multiple of this.
  uint32_t banks = 0;
  uint32_t latency = 0;
  uint32_t clusterLatency = 0;       // This applies to distributed shared memory, in another block.
  uint32_t clusterAtomicCycles = 0;  // Each pass of an atomic there takes this long.
  uint32_t atomicRetryLatency = 0;   // This is one trip of an atomic's compare-and-swap loop.
};

// Each SM's L1 data cache. A hash is one of the names in sim/timing/index_hash.h.
struct L1Config {
  Bytes size = 0;  // This includes shared memory.
  uint32_t ways = 0;
  std::string setHash;
  PolicyConfig replacement;
  PolicyConfig prefetcher{"none"};
  uint32_t latency = 0;
  uint32_t tagsPerCycle = 0;  // The tags are in this many banks, each of which looks up one line.
  std::string tagBankHash;
  uint32_t missQueue = 0;  // This many MSHRs track the SM's requests to the L2.
};

struct ConstantCacheConfig {
  Bytes size = 0;
  Bytes line = 0;
  uint32_t ways = 0;
  Bytes fetchSize = 0;  // The second-level constant cache fetches this much at once from the L2.
  uint32_t latency = 0;
  uint32_t missLatency = 0;        // A miss that hits in the second level takes this long.
  bool preloadsParameters = true;  // A launch puts the kernel's parameters in the second level.
};

struct InstructionCacheConfig {
  Bytes size = 0;
  Bytes line = 0;
  Bytes prefetch = 0;        // The cache keeps asking for this much code ahead of each warp.
  uint32_t missLatency = 0;  // A miss takes this long if the launch has prefetched the line.
  Bytes instructionSize = 0;
};

// The crossbar between the SMs and the L2.
struct InterconnectConfig {
  uint32_t latency = 0;  // This counts SM cycles, and applies in each direction.
  // These are the widths of each SM's two ports.
  Bytes requestBytesPerCycle = 0;
  Bytes smallestWrite = 0;  // A request with data takes the time of at least so many bytes.
  Bytes replyBytesPerCycle = 0;
  // A GPC's SMs together receive at most this much in a cycle of the L2. 0 sets no limit.
  Bytes gpcBytesPerCycle = 0;
};

// The L2 cache. Its size is the total, while its bandwidths and queues are those of one slice.
struct L2Config {
  Bytes size = 0;
  Hertz clock = 0;  // With 0, it follows the SMs' clock as `clockPairs` says.
  // These are an SM clock, the L2's clock at that SM clock, and so on in ascending order.
  std::vector<Hertz> clockPairs;
  uint32_t slices = 0;
  std::string sliceOf;  // This expression of `address`, modulo `slices`, gives a line's slice.
  uint32_t ways = 0;
  std::string setHash;
  PolicyConfig replacement;
  PolicyConfig prefetcher{"none"};
  uint32_t latency = 0;
  Bytes bytesPerCycle = 0;
  Bytes smallestRead = 0;  // A read takes the time of at least so many bytes.
  Bytes smallestWrite = 0;
  Bytes fillBytesPerCycle =
      0;                   // Data from DRAM enters a slice at this rate. With 0, it takes no time.
  uint32_t missQueue = 0;  // This many MSHRs track a slice's reads from DRAM.
  Bytes atomicBytesPerCycle = 0;     // Each pass over a sector counts as the whole sector.
  uint32_t floatAtomicInterval = 0;  // Floating-point atomics on one word are this far apart.
  uint32_t atomicLineInterval = 0;   // An atomic on another line than the last takes this long.
  uint32_t dirtyWays = 0;    // A set with more dirty lines writes one back. 0 sets no limit.
  uint32_t mergedReads = 0;  // The request coalescer before a slice has this many entries.
  // With two halves, an SM reaches the slices of the far half through those of its own.
  uint32_t halves = 1;
  uint32_t farLatency = 0;
  Bytes linkBytesPerCycle = 0;  // The link between a slice and its twin carries this each way.
};

// The DRAM channels. Banks, queues and timings are those of one channel.
struct DramConfig {
  Bytes size = 0;
  Hertz clock = 0;  // The bus makes two transfers in each cycle.
  uint32_t channels = 0;
  uint32_t channelBits = 0;
  // Where a slice has several channels, each aligned run of this many bytes is hashed to one.
  Bytes channelInterleave = 0;
  std::string channelHash;
  uint32_t banks = 0;
  std::string bankHash;
  Bytes rowSize = 0;
  Bytes accessSize = 0;  // A burst moves this much, so no read or write moves less.
  uint32_t queue = 0;    // The policy chooses among this many of the oldest requests.
  PolicyConfig policy;
  uint32_t writeBatch = 0;  // These two may be 0, so read them through the functions below.
  uint32_t writeQueue = 0;
  Picoseconds latency = 0;       // A read of an open row takes this, with the controller's time.
  Picoseconds activate = 0;      // This is JEDEC's tRCD.
  Picoseconds precharge = 0;     // This is tRP.
  Picoseconds rowIdleLimit = 0;  // A row that is unused for so long is closed. With 0, none is.
  Picoseconds activateInterval = 0;  // This is tRRD.
  Picoseconds turnaround = 0;        // The bus idles this long between a read and a write.
  Picoseconds refreshInterval = 0;   // This is tREFI.
  Picoseconds refreshDuration = 0;   // This is tRFC.

  // A channel holds its writes back until it has this many, and then drains that many.
  uint32_t writesPerBatch() const { return writeBatch != 0 ? writeBatch : queue; }
  // With this many writes queued, a channel stalls the L2 slice that evicts another line.
  uint32_t maxQueuedWrites() const { return writeQueue != 0 ? writeQueue : 2 * writesPerBatch(); }
};

struct LaunchConfig {
  // Each launch takes one of these before the kernel's own time begins.
  Picoseconds overhead = 0;
  Picoseconds graphOverhead = 0;
  // The kernel's own time begins with these two. A graph hides `setup` behind the previous kernel.
  Picoseconds setup = 0;
  uint32_t startCycles = 0;
  Picoseconds blockInterval = 0;  // The GPU starts at most one block in this time, or in a cycle.
  uint32_t blockLatency = 0;      // A block starts this long after the one that it replaces ends.
  PolicyConfig blockScheduler{"round_robin"};
};

// The PCIe or NVLink connection that carries copies between the host and the device.
struct HostLinkConfig {
  BytesPerSecond bandwidth = 0;
  Picoseconds latency = 0;
};

// These choose the decoder's passes, which imitate ptxas. None changes a kernel's results.
struct DecoderConfig {
  bool fold = true;
  bool unroll = true;
  bool fuse = true;
  bool expand = true;
  bool ifConvert = true;
  bool uniform = true;
  bool schedule = true;
  bool spill = true;
  uint32_t maxUnrolled = 0;      // An unrolled loop has at most this many machine instructions.
  uint32_t maxPredicated = 0;    // An if-converted arm has at most this many.
  bool constantOperands = true;  // Arithmetic reads kernel parameters without a load.
};

struct GpuConfig {
  std::string name;           // The device reports this name.
  uint32_t architecture = 0;  // Compute capability 9.0 is 90.
  std::vector<std::string> features;
  SmConfig sm;
  SharedMemoryConfig shared;
  L1Config l1;
  ConstantCacheConfig constantCache;
  InstructionCacheConfig instructionCache;
  InterconnectConfig interconnect;
  L2Config l2;
  DramConfig dram;
  LaunchConfig launch;
  HostLinkConfig hostLink;
  DecoderConfig decoder;
  std::vector<MachineOp> machineOps;
  std::vector<InstructionRule> instructions;
};

}  // namespace heddle::sim
