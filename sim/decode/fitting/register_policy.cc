#include "sim/decode/fitting/register_policy.h"

#include <algorithm>
#include <utility>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

// The calling convention needs this many registers, so a lower limit is raised to it.
constexpr uint32_t kCallRegisters = 24;

// Rounds a thread's registers up to the most with which as many warps still fit on an SM. Each
// sub-core has a register file of its own, and allocates it in granules.
uint32_t sameOccupancy(const SmConfig& sm, uint32_t registers) {
  const uint32_t perLane = sm.registers / sm.subCores / kWarpSize;
  const uint32_t granules = (registers + sm.registerGranule - 1) / sm.registerGranule;
  const uint32_t mostWarps = std::max(sm.maxThreads / kWarpSize / sm.subCores, 1U);
  const uint32_t warps = std::clamp(perLane / (granules * sm.registerGranule), 1U, mostWarps);
  return perLane / warps / sm.registerGranule * sm.registerGranule;
}

// .maxnctapersm is the old name of .minnctapersm.
std::optional<uint32_t> blocksPerSm(const isa::FunctionDirectives& kernel) {
  return kernel.minnctapersm ? kernel.minnctapersm : kernel.maxnctapersm;
}

uint32_t registerLimit(const SmConfig& sm, const isa::FunctionDirectives& kernel) {
  uint32_t limit = kernel.maxnreg.value_or(sm.maxRegistersPerThread);
  const auto& extent = kernel.maxntid.empty() ? kernel.reqntid : kernel.maxntid;
  if (!extent.empty()) {
    const uint64_t threads = threadsIn(extent);
    const uint64_t warps = (threads + kWarpSize - 1) / kWarpSize * blocksPerSm(kernel).value_or(1);
    const uint64_t perSubCore = std::max<uint64_t>((warps + sm.subCores - 1) / sm.subCores, 1);
    // ptxas ignores bounds that the SM cannot meet.
    if (warps * kWarpSize <= sm.maxThreads) {
      const uint32_t share = sm.registers / sm.subCores / kWarpSize / perSubCore;
      limit = std::min(limit, share / sm.registerGranule * sm.registerGranule);
    }
  }
  return std::min(std::max(limit, kCallRegisters), sm.maxRegistersPerThread);
}

}  // namespace

RegisterPolicy::RegisterPolicy(const GpuConfig& config, const isa::Function& kernel,
                               const std::optional<CompiledKernel>& compiled)
    : sm_(config.sm),
      constantRegisters_(config.decoder.constantOperands ? 0 : 2),
      limit_(registerLimit(sm_, kernel.directives)),
      hasMinBlocks_(blocksPerSm(kernel.directives).has_value()) {
  // With setmaxnreg, some warps take registers from the others, and their code may use them all.
  uint32_t borrowed = 0;
  for (const isa::Instruction& instruction : kernel.body().instructions) {
    if (instruction.operation.opcode != isa::Opcode::Setmaxnreg) continue;
    const uint64_t asked = instruction.operands[0].value;
    borrowed = std::max<uint32_t>(borrowed, std::min<uint64_t>(asked, sm_.maxRegistersPerThread));
  }
  if (compiled && compiled->registers <= limit_) {
    compiled_ = std::max(compiled->registers, borrowed);
    compiledFrame_ = compiled->frameBytes;
  }
  launchLimit_ = std::exchange(limit_, std::max(limit_, borrowed));
}

// ptxas aims at the best occupancy. If the kernel says how many blocks it wants on an SM, ptxas is
// more generous, which is modelled as half as many registers again.
uint32_t RegisterPolicy::registersFor(uint32_t values) const {
  if (compiled_) return *compiled_;
  const uint32_t wanted = hasMinBlocks_ ? values * 3 / 2 : values;
  return std::min(limit_, sameOccupancy(sm_, wanted + kOverheadRegisters));
}

// Where it costs no occupancy, ptxas keeps constants in registers, leaves gaps, and rematerialises
// about half of what it could. `slack` stands for the constants and the gaps, and is fitted.
uint32_t RegisterPolicy::estimate(Pressure peak, bool makesCalls) const {
  const uint32_t constants = peak.all > 1 ? constantRegisters_ : 0;
  const uint32_t slack = std::min(peak.all / 3 + 1 + constants, 5 + constants / 2);
  const uint32_t values = (peak.all + peak.afterRemat + 1) / 2;
  const uint32_t relaxed =
      std::max(values + kOverheadRegisters + slack, makesCalls ? kCallRegisters : 0);
  return std::min({relaxed, registersFor(peak.afterRemat), launchLimit_});
}

}  // namespace heddle::sim::decode
