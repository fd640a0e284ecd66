#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::sim {

// A row gives a counter's name in code, its key in the statistics, and its meaning for people.
#define HEDDLE_COUNTERS(X)                                                                      \
  X(WarpInstructions, "warp_instructions", "PTX instructions, once per warp")                   \
  X(ThreadInstructions, "thread_instructions", "PTX instructions, once per active thread")      \
  X(IssuedUops, "issued_uops", "machine instructions issued, once per warp")                    \
  X(Fp16Flop, "fp16_flop", "operations on f16 and bf16, outside the tensor cores")              \
  X(Fp32Flop, "fp32_flop", "operations on f32")                                                 \
  X(Fp64Flop, "fp64_flop", "operations on f64")                                                 \
  X(TensorFlop, "tensor_flop", "operations of any type in matrix products")                     \
  X(TensorCycles, "tensor_cycles", "cycles of the tensor cores that those need")                \
  X(Blocks, "blocks", "blocks run")                                                             \
  X(Warps, "warps", "warps run")                                                                \
  X(ActiveSmCycles, "active_sm_cycles", "cycles in which an SM held a block, over all SMs")     \
  X(WarpCycles, "warp_cycles", "cycles from a warp's start to its end, over all warps")         \
  X(SharedRequests, "shared_requests", "shared memory instructions, once per warp")             \
  X(SharedPasses, "shared_passes", "passes over the banks that those took")                     \
  X(SharedBankConflicts, "shared_bank_conflicts", "of those passes, the ones conflicts caused") \
  X(LoadRequests, "load_requests", "global and local loads, once per warp")                     \
  X(LoadSectors, "load_sectors", "32-byte sectors that those read")                             \
  X(StoreRequests, "store_requests", "global and local stores, once per warp")                  \
  X(StoreSectors, "store_sectors", "sectors that those wrote")                                  \
  X(AtomicRequests, "atomic_requests", "global atomics and reductions, once per warp")          \
  X(LoadStorePasses, "load_store_passes", "cycles of the L1 and shared memory pipeline")        \
  X(L1HitSectors, "l1_hit_sectors", "loaded sectors that the L1 held or had on order")          \
  X(L1MissSectors, "l1_miss_sectors", "loaded sectors that it asked the L2 for")                \
  X(L2MergedSectors, "l2_merged_sectors", "of those, the ones that joined another SM's read")   \
  X(L2ReadSectors, "l2_read_sectors", "sectors that the L2's slices read for SMs")              \
  X(L2ReadHitSectors, "l2_read_hit_sectors", "of those, the ones it held or had on order")      \
  X(L2WriteSectors, "l2_write_sectors", "sectors that SMs wrote to the L2")                     \
  X(L2AtomicSectors, "l2_atomic_sectors", "sectors that atomics changed in the L2")             \
  X(L2BusiestCycles, "l2_busiest_cycles", "cycles of work in the L2's busiest slice")           \
  X(DramReadBytes, "dram_read_bytes", "bytes read from DRAM")                                   \
  X(DramWriteBytes, "dram_write_bytes", "bytes written to DRAM")                                \
  X(DramQueuedBytes, "dram_queued_bytes", "of those, the ones still queued at the end")         \
  X(DramRowHits, "dram_row_hits", "DRAM reads that found their row open")                       \
  X(DramRowMisses, "dram_row_misses", "DRAM reads that opened a row")

// A warp is in one of these states in each cycle. All but the first are reasons for a stall.
#define HEDDLE_WARP_STATES(X)                                                            \
  X(Issuing, "issuing", "issuing an instruction")                                        \
  X(NotSelected, "not_selected", "ready, while another warp issues")                     \
  X(UnitBusy, "unit_busy", "waiting for an arithmetic unit")                             \
  X(Dependency, "dependency", "waiting for an arithmetic result")                        \
  X(ShortScoreboard, "short_scoreboard", "waiting for shared memory or a slow unit")     \
  X(LongScoreboard, "long_scoreboard", "waiting for global or local memory")             \
  X(MemoryThrottle, "memory_throttle", "waiting for room in a load-store or miss queue") \
  X(Branch, "branch", "resolving a branch")                                              \
  X(Fetch, "fetch", "waiting for code or constant operands")                             \
  X(Barrier, "barrier", "waiting at a barrier")                                          \
  X(Fence, "fence", "waiting for its stores to become visible")                          \
  X(Sleeping, "sleeping", "in nanosleep")

// A profile follows these over time. activitiesIn takes each from the counters.
#define HEDDLE_ACTIVITIES(X)                                                         \
  X(IssuedUops, "issued_uops", "machine instructions issued")                        \
  X(WarpCycles, "warp_cycles", "cycles of the warps on SMs")                         \
  X(ActiveSmCycles, "active_sm_cycles", "cycles of the SMs that held a block")       \
  X(TensorCycles, "tensor_cycles", "cycles of the tensor cores")                     \
  X(SharedPasses, "shared_passes", "passes over the banks")                          \
  X(LoadStorePasses, "load_store_passes", "passes through the L1 and shared memory") \
  X(L1Sectors, "l1_sectors", "sectors loaded and stored")                            \
  X(L2Sectors, "l2_sectors", "sectors read, written and updated in the L2")          \
  X(DramBytes, "dram_bytes", "bytes read and written")

#define HEDDLE_ENUMERATOR(name, key, meaning) name,
#define HEDDLE_DESCRIPTION(name, key, meaning) StatisticName{key, meaning},

struct StatisticName {
  std::string_view key;
  std::string_view meaning;
};

enum class Counter : uint8_t { HEDDLE_COUNTERS(HEDDLE_ENUMERATOR) };
inline constexpr std::array kCounterNames{HEDDLE_COUNTERS(HEDDLE_DESCRIPTION)};

enum class WarpState : uint8_t { HEDDLE_WARP_STATES(HEDDLE_ENUMERATOR) };
inline constexpr std::array kWarpStateNames{HEDDLE_WARP_STATES(HEDDLE_DESCRIPTION)};

enum class Activity : uint8_t { HEDDLE_ACTIVITIES(HEDDLE_ENUMERATOR) };
inline constexpr std::array kActivityNames{HEDDLE_ACTIVITIES(HEDDLE_DESCRIPTION)};

#undef HEDDLE_ENUMERATOR
#undef HEDDLE_DESCRIPTION

template <class Key, size_t kSize>
struct Tally {
  std::array<uint64_t, kSize> values{};

  uint64_t& operator[](Key key) { return values[static_cast<size_t>(key)]; }
  uint64_t operator[](Key key) const { return values[static_cast<size_t>(key)]; }
  Tally& operator+=(const Tally& other) {
    for (size_t i = 0; i < kSize; ++i) values[i] += other.values[i];
    return *this;
  }
  bool operator==(const Tally&) const = default;
};

using Counters = Tally<Counter, kCounterNames.size()>;
using WarpStateCycles = Tally<WarpState, kWarpStateNames.size()>;
using Activities = Tally<Activity, kActivityNames.size()>;

// What a policy has counted. A key is the policy's own and a name: "l1.prefetcher.useful_lines".
struct PolicyCount {
  std::string key;
  uint64_t value = 0;

  bool operator==(const PolicyCount&) const = default;
};

inline Activities activitiesIn(const Counters& counters) {
  using enum Counter;
  return {{counters[IssuedUops], counters[WarpCycles], counters[ActiveSmCycles],
           counters[TensorCycles], counters[SharedPasses], counters[LoadStorePasses],
           counters[LoadSectors] + counters[StoreSectors],
           counters[L2ReadSectors] + counters[L2WriteSectors] + counters[L2AtomicSectors],
           counters[DramReadBytes] + counters[DramWriteBytes]}};
}

// Floating-point operations in one execution of some instructions.
struct Flop {
  uint32_t fp16 = 0;  // these three for each thread
  uint32_t fp32 = 0;
  uint32_t fp64 = 0;
  uint64_t tensor = 0;  // these two for each warp
  uint64_t tensorCycles = 0;

  Flop& operator+=(const Flop& other) {
    return *this = {fp16 + other.fp16, fp32 + other.fp32, fp64 + other.fp64, tensor + other.tensor,
                    tensorCycles + other.tensorCycles};
  }
};

struct ExecutionCount {
  uint64_t warps = 0;
  uint64_t threads = 0;
};

// Counts the executions of a run of PTX instructions.
inline void countExecutions(Counters& counters, ExecutionCount executions, uint64_t instructions,
                            const Flop& flop) {
  counters[Counter::WarpInstructions] += instructions * executions.warps;
  counters[Counter::ThreadInstructions] += instructions * executions.threads;
  counters[Counter::Fp16Flop] += flop.fp16 * executions.threads;
  counters[Counter::Fp32Flop] += flop.fp32 * executions.threads;
  counters[Counter::Fp64Flop] += flop.fp64 * executions.threads;
  counters[Counter::TensorFlop] += flop.tensor * executions.warps;
  counters[Counter::TensorCycles] += flop.tensorCycles * executions.warps;
}

}  // namespace heddle::sim
