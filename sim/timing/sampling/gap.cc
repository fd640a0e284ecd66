#include "sim/timing/sampling/gap.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace heddle::sim {
namespace {

constexpr uint64_t kLeastWaves = 4;
// A gap is at most this many times as long as all the launch's timed cycles before it.
constexpr Cycle kLongestGap = 64;
// This limit holds instead while the launch's IPC has not settled.
constexpr Cycle kLongestEarlyGap = 8;
constexpr double kMostIpcChange = 0.1;
// The L2's contents matter if lines enter it at this fraction of the DRAM's peak rate.
constexpr double kBusyL2 = 0.25;
// Writes to DRAM matter above this fraction of it.
constexpr double kFewWrites = 0.05;
// At most this fraction of a gap's instructions may be in other basic blocks than the stretch's.
constexpr double kMostUnlike = 0.15;

uint64_t sum(const std::vector<uint64_t>& values) {
  return std::accumulate(values.begin(), values.end(), uint64_t{0});
}

// Sets fill unevenly, so it takes more lines than the L2 holds to replace them all.
uint64_t linesToRefill(const GpuConfig& config) { return config.l2.size / kLineBytes * 3 / 2; }

double linesWrittenBetween(const Snapshot& from, const Snapshot& to) {
  return static_cast<double>(to.counters[Counter::DramWriteBytes] -
                             from.counters[Counter::DramWriteBytes]) /
         kLineBytes;
}

// Whether the micro-ops do nothing but poll an mbarrier.
bool onlyPolls(std::span<const Uop> loop) {
  const auto polls = [](const Uop& uop) {
    return uop.is(isa::Opcode::MbarrierTryWait) || uop.is(isa::Opcode::MbarrierTestWait);
  };
  return std::ranges::all_of(loop,
                             [&](const Uop& uop) {
                               return uop.effect == Effect::Compute || uop.is(Intrinsic::Branch) ||
                                      uop.is(isa::Opcode::Nanosleep) || polls(uop);
                             }) &&
         std::ranges::any_of(loop, polls);
}

// How often a warp polls depends on the timing, so those instructions are no measure of its work.
std::vector<uint32_t> workOfBlocks(const Program& program) {
  std::vector<uint32_t> work;
  work.reserve(program.ptxBlocks.size());
  for (const PtxBlock& block : program.ptxBlocks) work.push_back(block.instructionCount);
  const std::span<const Uop> uops = program.uops;
  for (size_t end = 0; end < uops.size(); ++end) {
    const auto target = static_cast<size_t>(uops[end].offsets[0]);
    if (!uops[end].is(Intrinsic::Branch) || target > end) continue;
    const std::span loop = uops.subspan(target, end - target);
    if (!onlyPolls(loop)) continue;
    for (const Uop& uop : loop) {
      if (uop.is(Intrinsic::CountBlock)) work[uop.offsets[0]] = 0;
    }
  }
  return work;
}

Locality localityBetween(const Snapshot& from, const Snapshot& to) {
  const auto instructions = static_cast<double>(instructionsBetween(from, to));
  const auto each = [&](Counter counter) {
    return static_cast<double>(to.counters[counter] - from.counters[counter]) / instructions;
  };
  return {
      .sectors =
          each(Counter::LoadSectors) + each(Counter::StoreSectors) + each(Counter::L2AtomicSectors),
      .sharedPasses = each(Counter::SharedPasses),
      .linesAllocated = static_cast<double>(to.linesAllocated - from.linesAllocated) / instructions,
      .l2Sectors = NAN,
      .atomicPasses = NAN};
}

}  // namespace

Cycle cyclesOfWork(const Snapshot& from, const Snapshot& to) {
  const Cycle cycles = to.cycles - from.cycles;
  const Cycle growth = to.l2Backlog - std::min(to.l2Backlog, from.l2Backlog);
  // A slight growth may be a passing burst of write-backs.
  Cycle most = growth > cycles / 4 ? cycles + growth : cycles;
  for (size_t slice = 0; slice < to.l2Work.size(); ++slice)
    most = std::max(most, cycleAtOrAfter(to.l2Work[slice] - from.l2Work[slice]));
  return most;
}

uint64_t instructionsBetween(const Snapshot& from, const Snapshot& to) {
  return sum(to.instructions) - sum(from.instructions);
}

double ipcBetween(const Snapshot& from, const Snapshot& to) {
  return static_cast<double>(instructionsBetween(from, to)) /
         static_cast<double>(cyclesOfWork(from, to));
}

bool ipcsAgree(double a, double b) { return std::abs(a - b) <= kMostIpcChange * b; }

double peakDramLinesPerCycle(const GpuConfig& config) {
  return static_cast<double>(config.dram.clock) * config.dram.channels * config.dram.channelBits /
         4 / kLineBytes / static_cast<double>(config.sm.clock);
}

double writeBatchesBetween(const GpuConfig& config, const Snapshot& from, const Snapshot& to) {
  return linesWrittenBetween(from, to) / config.dram.channels / config.dram.writesPerBatch();
}

bool writesOften(const GpuConfig& config, const Snapshot& from, const Snapshot& to) {
  return linesWrittenBetween(from, to) >
         kFewWrites * peakDramLinesPerCycle(config) * static_cast<double>(to.cycles - from.cycles);
}

SampledLaunch::SampledLaunch(TimedGpu& timedGpu, RunningLaunch& runningLaunch)
    : gpu(timedGpu),
      running(runningLaunch),
      hasFewWaves(grid().clusterCount() < kLeastWaves * grid().clustersPerWave()),
      linesBefore(timedGpu.linesAllocatedInL2()),
      blockWork_(workOfBlocks(grid().program())) {}

std::vector<uint64_t> SampledLaunch::instructions() const {
  std::vector<uint64_t> instructions(blockWork_.size());
  for (size_t i = 0; i < instructions.size(); ++i) {
    uint64_t warps = grid().result.ptxBlocks[i].warps;
    for (const WorkerStats& stats : running.workerStats) warps += stats.ptxBlocks[i].warps;
    instructions[i] = warps * blockWork_[i];
  }
  return instructions;
}

Snapshot SampledLaunch::snapshot() const {
  Snapshot now{.cycles = gpu.now(),
               .l2Backlog = gpu.l2Backlog(),
               .l2Work = gpu.l2Work(),
               .clustersStarted = running.clustersStarted,
               .linesAllocated = gpu.linesAllocatedInL2() - linesBefore + estimatedLines,
               .instructions = instructions()};
  for (const WorkerStats& stats : running.workerStats) {
    now.counters += stats.counters;
    now.warpStates += stats.warpStates;
  }
  return now;
}

Gap::Gap(SampledLaunch& launch, const Snapshot& from, const Snapshot& to, Cycle wanted)
    : launch_(launch),
      from_(from),
      to_(to),
      charged_(to.instructions),
      judged_(to.instructions),
      stretchCycles_(cyclesOfWork(from, to)),
      warmer_(launch.gpu, launch.grid().config()),
      linesBefore_(launch.gpu.linesAllocatedInL2()) {
  Locality locality = localityBetween(from, to);
  // Untimed work counts the traffic of copies and of matrix loads differently. Few waves have no
  // stretch to spare for finding that out, so the gap's first reading stands in.
  if (launch.hasFewWaves) locality.sectors = locality.sharedPasses = NAN;
  const auto warpCycles = [](const Snapshot& at) {
    return std::accumulate(at.warpStates.values.begin(), at.warpStates.values.end(), 0.0);
  };
  const double warps =
      (warpCycles(to) - warpCycles(from)) / static_cast<double>(to.cycles - from.cycles);
  launch.locality.beginGap(launch.grid().config(), locality, ipcBetween(from, to), warps,
                           launch.hasFewWaves);
  std::set<const Sm*> sms;
  for (const Placement* placement : launch.gpu.placementsOf(launch.running))
    sms.insert(placement->sms.begin(), placement->sms.end());
  activeSms_ = sms.size();
  plan(wanted);
}

void Gap::plan(Cycle wanted) {
  const GpuConfig& config = launch_.grid().config();
  const double linesPerCycle = static_cast<double>(to_.linesAllocated - from_.linesAllocated) /
                               static_cast<double>(stretchCycles_);
  const bool isL2Busy = linesPerCycle >= kBusyL2 * peakDramLinesPerCycle(config);
  const double ipc = ipcBetween(from_, to_);
  const double lastIpc = std::exchange(launch_.lastIpc, ipc);
  // The first stretch misses on data that later ones may find in the L2.
  const bool wasCold = lastIpc == 0 && linesPerCycle > 0;
  const bool isEarly = wasCold || (lastIpc != 0 && !ipcsAgree(ipc, lastIpc));
  const Cycle longest =
      (isEarly ? kLongestEarlyGap : kLongestGap) * (launch_.gpu.timedNow() - launch_.running.start);
  // A gap may overrun by half, to save a further stretch for the little that would be left.
  planned_ = wanted <= longest + longest / 2 ? wanted : longest;
  if (linesPerCycle == 0) {
    warmFrom_ = planned_;
    return;
  }
  // What the gap brings last is what the next stretch, or the next launch, finds in the L2.
  const auto refill =
      static_cast<Cycle>(static_cast<double>(linesToRefill(config)) / linesPerCycle);
  // Until the launch has filled the L2, it meets the data and the dirty lines of what came before.
  fillsL2_ = isL2Busy && !std::exchange(launch_.hasFilledL2, true) &&
             from_.linesAllocated < linesToRefill(config);
  if (fillsL2_) planned_ = std::min(planned_, refill);
  warmFrom_ = planned_ - std::min(planned_, refill);
}

void Gap::endRound(double slowdown) {
  const std::vector<uint64_t> before = std::exchange(charged_, launch_.instructions());
  const auto inRound = static_cast<double>(sum(charged_) - sum(before));
  const auto inStretch = static_cast<double>(instructionsBetween(from_, to_));
  const auto scaled = [&](uint64_t amount) {
    return static_cast<uint64_t>(std::llround(inRound / inStretch * static_cast<double>(amount)));
  };
  const auto cycles = static_cast<Cycle>(slowdown * static_cast<double>(scaled(stretchCycles_)));
  launch_.gpu.skip(cycles);
  launch_.estimatedCycles += cycles;

  Counters counters;
  for (size_t i = 0; i < counters.values.size(); ++i)
    counters.values[i] = scaled(to_.counters.values[i] - from_.counters.values[i]);
  counters[Counter::ActiveSmCycles] = cycles * activeSms_;
  counters[Counter::WarpCycles] = 0;
  WorkerStats& stats = launch_.running.workerStats.front();
  for (size_t i = 0; i < stats.warpStates.values.size(); ++i) {
    const uint64_t inState = scaled(to_.warpStates.values[i] - from_.warpStates.values[i]);
    stats.warpStates.values[i] += inState;
    counters[Counter::WarpCycles] += inState;
  }
  stats.counters += counters;
  if (listens()) {
    listened_.traffic += warmer_.finish();
    const uint64_t lines = launch_.gpu.linesAllocatedInL2();
    listened_.linesAllocated += lines - std::exchange(linesBefore_, lines);
    listened_.instructions += inRound;
    listened_.cycles += cycles;
  } else {
    launch_.estimatedLines += scaled(to_.linesAllocated - from_.linesAllocated);
  }
  probes_ = !probes_;

  elapsed_ += cycles;
  if (fillsL2_ && launch_.snapshot().linesAllocated >= linesToRefill(launch_.grid().config()))
    planned_ = elapsed_;
}

bool Gap::mixHasChanged() {
  judgedCycles_ = elapsed_;
  const std::vector<uint64_t> before = std::exchange(judged_, charged_);
  const double inRounds = std::max(static_cast<double>(sum(charged_) - sum(before)), 1.0);
  const auto inStretch = static_cast<double>(instructionsBetween(from_, to_));
  double difference = 0;
  for (size_t i = 0; i < charged_.size(); ++i) {
    difference +=
        std::abs(static_cast<double>(charged_[i] - before[i]) / inRounds -
                 static_cast<double>(to_.instructions[i] - from_.instructions[i]) / inStretch);
  }
  return difference / 2 > kMostUnlike;
}

bool Gap::localityHasChanged() {
  const Listened listened = std::exchange(listened_, {});
  if (listened.instructions == 0) return false;
  const auto each = [&](uint64_t count) {
    return static_cast<double>(count) / listened.instructions;
  };
  return launch_.locality.hasChanged(
      {.sectors = each(listened.traffic[Traffic::Sectors]),
       .sharedPasses = each(listened.traffic[Traffic::SharedPasses]),
       .linesAllocated = each(listened.linesAllocated),
       .l2Sectors = each(listened.traffic[Traffic::L2Sectors]),
       .atomicPasses = each(listened.traffic[Traffic::AtomicPasses])});
}

}  // namespace heddle::sim
