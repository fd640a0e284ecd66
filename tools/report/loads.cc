#include "tools/report/loads.h"

#include <algorithm>
#include <map>

namespace heddle::sim::report {
namespace {

using enum Counter;

constexpr double kSectorsPerPass = 4;

// Names the units of the shipped configs. Any other unit keeps its key as its name.
std::string nameOfUnit(const std::string& key) {
  static const std::map<std::string, std::string> kNames{{"alu", "integer and logic"},
                                                         {"fma", "FP32"},
                                                         {"fma_heavy", "integer multiply"},
                                                         {"half", "FP16"},
                                                         {"fp64", "FP64"},
                                                         {"sfu", "special function"},
                                                         {"lsu", "load-store"}};
  const auto found = kNames.find(key);
  return found == kNames.end() ? key : found->second;
}

double issueSlots(double cycles, const Peaks& peaks) {
  return cycles * peaks.smCount * peaks.issuesPerSmCycle;
}

std::map<std::string, double> unitLoads(const KernelSum& kernel, const Peaks& peaks) {
  std::map<std::string, double> loads;
  for (const auto& [unit, cycles] : kernel.unitCycles)
    loads[nameOfUnit(unit)] = share(cycles, issueSlots(kernel.cyclesWithUnits, peaks));
  // Only a profile has the units' cycles, but every run has the operations that these four did.
  const auto raise = [&](const std::string& unit, Counter flop, double peak) {
    double& load = loads[nameOfUnit(unit)];
    load = std::max(load, share(kernel.timed[flop], kernel.timed.time.seconds() * peak));
  };
  raise("half", Fp16Flop, peaks.fp16Flop);
  raise("fma", Fp32Flop, peaks.fp32Flop);
  raise("fp64", Fp64Flop, peaks.fp64Flop);
  raise("tensor", TensorFlop, tensorPeak(kernel.timed, peaks));
  return loads;
}

// Turns a share of the kernel's whole time into one of the time in which a part can work.
struct Stretch {
  double ofGpu = 1;  // is for the parts that all SMs share
  double ofSm = 1;
};

// The L2 is as busy as the busiest of three parts: its slices, the links that carry requests to
// them, and the links that carry replies back. A read that was merged with another uses only the
// last.
Load l2Load(const Figures& work, const Peaks& peaks, const Stretch& stretch) {
  const auto ofPeak = [&](double sectors, double peak) {
    return share(results::kBytesPerSector * sectors, work.time.seconds() * peak);
  };
  const double read = work[L2ReadSectors];
  const double written = work[L2WriteSectors] + work[L2AtomicSectors];
  const double slices = std::max(ofPeak(read + written, peaks.l2Bytes),
                                 std::min(1.0, share(work[L2BusiestCycles], work.cycles)));
  const double links = std::max(ofPeak(written, peaks.requestBytes),
                                ofPeak(read + work[L2MergedSectors], peaks.replyBytes));
  return {Resource::L2, "L2", std::max(slices, links),
          std::max(slices * stretch.ofGpu, links * stretch.ofSm)};
}

}  // namespace

double tensorPeak(const Counts& work, const Peaks& peaks) {
  if (work[TensorCycles] == 0) return peaks.tensorFlop;
  return work[TensorFlop] / work[TensorCycles] * issueSlots(peaks.smClockHz, peaks);
}

double loadStorePasses(const SavedRun& run, const Counts& work) {
  if (run.total.counters.has(LoadStorePasses)) return work[LoadStorePasses];
  // Statistics that were saved without that counter allow only an estimate.
  return work[SharedPasses] + work[AtomicRequests] +
         std::max(work[LoadRequests], work[LoadSectors] / kSectorsPerPass) +
         std::max(work[StoreRequests], work[StoreSectors] / kSectorsPerPass);
}

double runningNs(const SavedRun& run, const KernelSum& kernel) {
  const Peaks& peaks = run.peaks;
  const double timeNs = kernel.timed.time.nanoseconds();
  const double startUpNs = run.config->launchSetup.nanoseconds() +
                           1e9 * share(run.config->launchStartCycles, peaks.smClockHz);
  const double sms = std::min(peaks.smCount, static_cast<double>(kernel.longest.grid.volume()));
  // Launches from a graph start sooner than the config says, so the SMs' busy time is a bound too.
  const double busyNs = 1e9 * share(kernel.timed[ActiveSmCycles], sms * peaks.smClockHz);
  return std::max(timeNs - static_cast<double>(kernel.launches.timed) * startUpNs,
                  std::min(timeNs, busyNs));
}

std::vector<Load> loadsOf(const SavedRun& run, const KernelSum& kernel) {
  const Figures& work = kernel.timed;
  const Peaks& peaks = run.peaks;
  const Stretch stretch{share(work.time.nanoseconds(), runningNs(run, kernel)),
                        share(work.cycles * peaks.smCount, work[ActiveSmCycles])};
  const double dram = share(work.dramBytesMoved(), work.time.seconds() * peaks.dramBytes);
  std::vector<Load> loads{{Resource::Dram, "DRAM", dram, dram * stretch.ofGpu},
                          l2Load(work, peaks, stretch)};
  const auto addInSm = [&](Resource resource, const std::string& name, double ofPeak) {
    loads.push_back({resource, name, ofPeak, ofPeak * stretch.ofSm});
  };
  addInSm(Resource::LoadStore, "L1 and shared memory",
          share(loadStorePasses(run, work), work.cycles * peaks.smCount));
  addInSm(Resource::Issue, "instruction issue",
          share(work[IssuedUops], issueSlots(work.cycles, peaks)));
  for (const auto& [name, load] : unitLoads(kernel, peaks)) {
    if (load > 0) addInSm(Resource::Unit, name + " unit", load);
  }
  for (Load& load : loads) load.whileRunning = std::min(load.whileRunning, 1.0);
  std::ranges::stable_sort(loads, std::greater(), &Load::ofPeak);
  return loads;
}

}  // namespace heddle::sim::report
