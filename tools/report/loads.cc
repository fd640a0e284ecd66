#include "tools/report/loads.h"

#include <algorithm>
#include <cmath>

namespace heddle::sim::report {
namespace {

constexpr double kSectorBytes = 32;
constexpr double kSectorsPerPass = 4;

// The shipped configs' units. Any other keeps its own name.
struct KnownUnit {
  std::string_view key;
  const char* name;
  const char* flop = nullptr;  // the counter of its work, for runs that have no unit_cycles
};
constexpr KnownUnit kKnownUnits[] = {{"alu", "integer and logic"},
                                     {"fma", "FP32", "fp32_flop"},
                                     {"fma_heavy", "integer multiply"},
                                     {"half", "FP16", "fp16_flop"},
                                     {"fp64", "FP64", "fp64_flop"},
                                     {"sfu", "special function"},
                                     {"lsu", "load-store"},
                                     {"tensor", "tensor", "tensor_flop"}};

std::map<std::string, double> unitLoads(const Kernel& kernel, const Gpu& gpu, double issueSlots) {
  std::map<std::string, double> loads;
  for (const auto& [key, cycles] : kernel.unitCycles.values) {
    const auto known = std::ranges::find(kKnownUnits, key, &KnownUnit::key);
    loads[known == std::end(kKnownUnits) ? key : known->name] = share(cycles, issueSlots);
  }
  for (const KnownUnit& unit : kKnownUnits) {
    if (unit.flop == nullptr) continue;
    const double load = share(kernel.counts[unit.flop],
                              kernel.counts["time_ns"] / 1e9 * flopPeak(kernel, gpu, unit.flop));
    loads[unit.name] = std::max(loads[unit.name], load);
  }
  return loads;
}

// Of the slices, the way to them and the way back, the share of the busiest. A read that joins
// another takes only the way back.
double l2Load(const Figures& counts, const Gpu& gpu) {
  const auto ofPeak = [&](double sectors, std::string_view peak) {
    return share(kSectorBytes * sectors, counts["time_ns"] / 1e9 * gpu.peaks[peak]);
  };
  const double read = counts["l2_read_sectors"];
  const double written = counts["l2_write_sectors"] + counts["l2_atomic_sectors"];
  return std::max({ofPeak(read + written, "l2_bytes_per_second"),
                   ofPeak(written, "request_bytes_per_second"),
                   ofPeak(read + counts["l2_merged_sectors"], "reply_bytes_per_second")});
}

}  // namespace

double flopPeak(const Kernel& kernel, const Gpu& gpu, const std::string& counter) {
  const double cycles = kernel.counts["tensor_cycles"];
  if (counter != "tensor_flop" || cycles == 0) return gpu.peaks[counter + "_per_second"];
  return kernel.counts[counter] / cycles * gpu.peaks["issued_uops_per_sm_cycle"] *
         gpu.peaks["sm_count"] * gpu.peaks["sm_clock_hz"];
}

double loadStorePasses(const Figures& counts) {
  if (counts.values.contains("load_store_passes")) return counts["load_store_passes"];
  // Statistics that were saved without that counter allow only an estimate.
  return counts["shared_passes"] + counts["atomic_requests"] +
         std::max(counts["load_requests"], counts["load_sectors"] / kSectorsPerPass) +
         std::max(counts["store_requests"], counts["store_sectors"] / kSectorsPerPass);
}

std::vector<Load> loadsOf(const Kernel& kernel, const Gpu& gpu) {
  const Figures& counts = kernel.counts;
  const double seconds = counts["time_ns"] / 1e9;
  const double smCycles = counts["cycles"] * gpu.peaks["sm_count"];
  const double issueSlots = smCycles * gpu.peaks["issued_uops_per_sm_cycle"];
  const double dramBytes =
      counts["dram_read_bytes"] + counts["dram_write_bytes"] - counts["dram_queued_bytes"];
  std::vector<Load> loads{
      {Resource::Dram, "DRAM", share(dramBytes, seconds * gpu.peaks["dram_bytes_per_second"])},
      {Resource::L2, "L2", l2Load(counts, gpu)},
      {Resource::LoadStore, "L1 and shared memory", share(loadStorePasses(counts), smCycles)},
      {Resource::Issue, "instruction issue", share(counts["issued_uops"], issueSlots)}};
  for (const auto& [name, load] : unitLoads(kernel, gpu, issueSlots)) {
    if (load > 0) loads.push_back({Resource::Unit, name + " unit", load});
  }
  std::ranges::stable_sort(loads, std::greater(), &Load::ofPeak);
  return loads;
}

Occupancy occupancyOf(const Kernel& kernel, const Gpu& gpu) {
  const LaunchShape& launch = kernel.longest;
  Occupancy occupancy{
      .achieved = share(kernel.counts["warp_cycles"],
                        kernel.counts["active_sm_cycles"] * gpu.peaks["warps_per_sm"]),
      .reachable = launch.maxOccupancy,
      .limit = launch.occupancyLimit};
  const double gridPerSm = std::ceil(share(launch.blocks(), gpu.peaks["sm_count"]));
  if (gridPerSm < launch.blocksPerSm) {
    occupancy.reachable *= gridPerSm / launch.blocksPerSm;
    occupancy.limit = "grid";
  }
  return occupancy;
}

}  // namespace heddle::sim::report
