#include "sim/results/model/peaks.h"

#include <algorithm>
#include <string_view>

#include "sim/model/gpc_layout.h"
#include "sim/model/uop.h"
#include "sim/timing/clock.h"

namespace heddle::sim::results {
namespace {

constexpr double kFlopOfFma = 2 * kWarpSize;
// One HMMA or HGMMA of the config stands for a product of 16 x 8 x 16 elements.
constexpr double kFlopOfMatrixStep = 2 * 2048;

const MachineOp* machineOp(const GpuConfig& config, std::string_view name) {
  const auto found = std::ranges::find(config.machineOps, name, &MachineOp::name);
  return found == config.machineOps.end() ? nullptr : &*found;
}

double smCyclesPerSecond(const GpuConfig& config) {
  return static_cast<double>(config.sm.clock) * config.sm.count;
}

// How often the whole GPU can issue a machine instruction, which the unit that it holds longest
// decides. Only the first `uses` of its units are considered.
double issuesPerSecond(const GpuConfig& config, std::string_view name, size_t uses = 2) {
  const MachineOp* op = machineOp(config, name);
  if (op == nullptr) return 0;
  uint32_t cycles = 1;
  for (size_t i = 0; i < std::min(uses, op->busy.size()); ++i)
    cycles = std::max(cycles, op->busy[i].cycles);
  return smCyclesPerSecond(config) * config.sm.subCores / cycles;
}

double tensorPeak(const GpuConfig& config) {
  const auto has = [&](std::string_view name) { return std::ranges::count(config.features, name); };
  if (has("wgmma") != 0) return kFlopOfMatrixStep * issuesPerSecond(config, "HGMMA", 1);
  return has("tensor_cores") != 0 ? kFlopOfMatrixStep * issuesPerSecond(config, "HMMA") : 0;
}

}  // namespace

Peaks peaksOf(const GpuConfig& config) {
  const DramConfig& dram = config.dram;
  const InterconnectConfig& interconnect = config.interconnect;
  const auto l2Clock = static_cast<double>(l2ClockOf(config));
  const double slices = l2Clock * config.l2.slices * static_cast<double>(config.l2.bytesPerCycle);
  const double requests =
      smCyclesPerSecond(config) * static_cast<double>(interconnect.requestBytesPerCycle);
  double replies = smCyclesPerSecond(config) * static_cast<double>(interconnect.replyBytesPerCycle);
  if (interconnect.gpcBytesPerCycle != 0) {
    replies = std::min(replies, l2Clock * GpcLayout(config.sm).count() *
                                    static_cast<double>(interconnect.gpcBytesPerCycle));
  }
  const uint32_t warpsPerSm = config.sm.maxThreads / kWarpSize;
  return {.fp16Flop = 2 * kFlopOfFma * issuesPerSecond(config, "HFMA2"),
          .fp32Flop = kFlopOfFma * issuesPerSecond(config, "FFMA"),
          .fp64Flop = kFlopOfFma * issuesPerSecond(config, "DFMA"),
          .tensorFlop = tensorPeak(config),
          .l1Bytes = smCyclesPerSecond(config) * 4 * config.shared.banks,
          .l2Bytes = std::min(slices, requests + replies),
          .requestBytes = requests,
          .replyBytes = replies,
          .dramBytes = 2 * static_cast<double>(dram.clock) * dram.channels * dram.channelBits / 8,
          .issuesPerSmCycle = static_cast<double>(config.sm.subCores),
          .smCount = static_cast<double>(config.sm.count),
          .smClockHz = static_cast<double>(config.sm.clock),
          .warpsPerSm = static_cast<double>(warpsPerSm)};
}

}  // namespace heddle::sim::results
