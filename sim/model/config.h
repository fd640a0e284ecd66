#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A GPU as its YAML describes it. A member such as `sm.maxThreads` is the key `sm.max_threads`.
// Plain counts of cycles are in the clock of the part that they belong to.
namespace heddle::sim {

using Bytes = uint64_t;
using Hertz = uint64_t;
using Picoseconds = uint64_t;
using BytesPerSecond = uint64_t;

inline constexpr unsigned kMaxUnits = 15;
inline constexpr unsigned kMaxSubCores = 4;
inline constexpr unsigned kMaxWarpsPerSubCore = 32;
inline constexpr unsigned kBarriersPerBlock = 16;

// An instruction of the modelled machine: `FFMA: {latency: 4, busy: {fma: 1}}`.
struct MachineOp {
  struct Use {
    uint32_t unit = 0;    // index in SmConfig::units
    uint32_t cycles = 0;  // until the unit takes another instruction
  };
  std::string name;
  uint32_t latency = 0;   // until its result can be used; a memory access adds its path's time
  std::vector<Use> busy;  // at most two units
};

// Which machine instructions a PTX instruction becomes: `div.rn.f32: [MUFU, FFMA, FFMA]`.
struct InstructionRule {
  std::string pattern;
  std::vector<uint16_t> machineOps;  // indices in GpuConfig::machineOps
};

struct SmConfig {
  uint32_t count = 0;
  Hertz clock = 0;
  uint32_t perGpc = 0;  // a cluster of blocks runs on the SMs of one GPC
  uint32_t subCores = 0;
  std::string scheduler;
  bool independentThreads = true;  // divergent paths take turns, as since Volta
  uint32_t maxThreads = 0;
  uint32_t maxBlocks = 0;
  uint32_t maxThreadsPerBlock = 0;
  uint32_t barriers = 0;  // that its blocks share out; 0 for no limit
  uint32_t registers = 0;
  uint32_t maxRegistersPerThread = 0;
  uint32_t registerGranule = 0;    // a thread's registers are rounded up to this
  std::vector<std::string> units;  // of one sub-core
  // Of `machineOps`, those that the compiler can issue as the last one, to spread work over units.
  std::vector<std::string> balancedOps;
  uint32_t maxFixedLatency = 0;  // a slower result is awaited through the scoreboard
  uint32_t bypassLatency = 0;    // further cycles for a result to reach another unit
  uint32_t guardLatency = 0;     // from setting a predicate to an instruction that it guards
  uint32_t takenBranchLatency = 0;
  uint32_t untakenBranchLatency = 0;
  uint32_t divergenceLatency = 0;  // further cycles to change to another path
  uint32_t barrierLatency = 0;
  uint32_t barrierCyclesPerWarp = 0;
  uint32_t fetchLatency = 0;    // further cycles for code or constants to come from the L2
  uint32_t loadStoreQueue = 0;  // passes that may wait for the L1 and shared memory pipeline
};

struct SharedMemoryConfig {
  std::vector<Bytes> carveouts;  // the sizes that shared memory can take from the L1, ascending
  Bytes maxPerBlock = 0;
  Bytes defaultMaxPerBlock = 0;  // until a kernel opts in to more
  Bytes reservedPerBlock = 0;
  Bytes granule = 0;
  uint32_t banks = 0;
  uint32_t latency = 0;
  uint32_t clusterLatency = 0;  // of another block's shared memory
};

struct L1Config {
  Bytes size = 0;  // with shared memory
  uint32_t ways = 0;
  std::string replacement;
  uint32_t latency = 0;
  uint32_t tagsPerCycle = 0;
  uint32_t missQueue = 0;  // requests to L2 in flight
};

struct ConstantCacheConfig {
  Bytes size = 0;
  Bytes line = 0;
  uint32_t latency = 0;
  uint32_t missLatency = 0;
};

struct InstructionCacheConfig {
  Bytes size = 0;
  Bytes prefetch = 0;  // what one miss brings
};

struct InterconnectConfig {
  uint32_t latency = 0;            // SM cycles, each way
  Bytes requestBytesPerCycle = 0;  // for each SM
  Bytes replyBytesPerCycle = 0;
  Bytes gpcBytesPerCycle =
      0;  // of replies to all of a GPC's SMs, in the L2's clock; 0 for no limit
};

struct L2Config {
  Bytes size = 0;
  Hertz clock = 0;                // 0 to follow the SMs' clock
  std::vector<Hertz> clockPairs;  // an SM clock, the L2's clock beside it, and so on, ascending
  uint32_t slices = 0;
  std::string sliceOf;  // an expression over `address` and the geometry, taken modulo `slices`
  uint32_t ways = 0;
  std::string replacement;
  uint32_t latency = 0;
  Bytes bytesPerCycle = 0;        // for each slice
  uint32_t missQueue = 0;         // DRAM reads in flight, for each slice
  Bytes atomicBytesPerCycle = 0;  // a pass over a sector counts as the whole sector
  uint32_t mergedReads = 0;       // recent reads, for each slice, that others of their GPC can join
  // With two halves, an SM reaches the odd or the even slices through the other's cache.
  uint32_t halves = 1;
  uint32_t farLatency = 0;
  Bytes linkBytesPerCycle = 0;  // between two slices, each way
};

struct DramConfig {
  Bytes size = 0;
  Hertz clock = 0;  // two transfers a cycle
  uint32_t channels = 0;
  uint32_t channelBits = 0;
  uint32_t banks = 0;  // for each channel
  Bytes rowSize = 0;
  Bytes accessSize = 0;  // the least that a read or write moves
  uint32_t queue = 0;
  std::string policy;
  Picoseconds latency = 0;  // of a read from an open row, controller included
  Picoseconds activate = 0;
  Picoseconds precharge = 0;
  Picoseconds activateInterval = 0;  // between two banks of a channel
  Picoseconds turnaround = 0;        // between reads and writes
  Picoseconds refreshInterval = 0;
  Picoseconds refreshDuration = 0;
};

struct LaunchConfig {
  Picoseconds overhead = 0;       // for each launch, apart from the kernel's own time
  Picoseconds graphOverhead = 0;  // the same, from a graph
  Picoseconds setup = 0;     // of the kernel's own time, which a graph hides behind the last kernel
  uint32_t startCycles = 0;  // of the kernel's own time, before its first block
  Picoseconds blockInterval = 0;  // between two blocks, over the whole GPU
  uint32_t blockLatency = 0;      // from a free slot to the next block's first instruction
};

struct HostLinkConfig {
  BytesPerSecond bandwidth = 0;
  Picoseconds latency = 0;
};

// Passes of the decoder. None changes a result.
struct DecoderConfig {
  bool fold = true;
  bool unroll = true;
  bool fuse = true;
  bool expand = true;
  bool ifConvert = true;
  bool uniform = true;
  bool schedule = true;
  bool spill = true;
  uint32_t maxUnrolled = 0;      // machine instructions in a loop that is unrolled
  uint32_t maxPredicated = 0;    // machine instructions in an arm that is if-converted
  bool constantOperands = true;  // arithmetic reads kernel parameters without a load
};

struct GpuConfig {
  std::string name;           // as the device reports it
  uint32_t architecture = 0;  // 90 for compute capability 9.0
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
