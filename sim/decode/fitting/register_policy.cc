#include "sim/decode/fitting/register_policy.h"

#include <algorithm>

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

RegisterPolicy::RegisterPolicy(const SmConfig& sm, const isa::FunctionDirectives& kernel)
    : sm_(sm), limit_(registerLimit(sm, kernel)), hasMinBlocks_(blocksPerSm(kernel).has_value()) {}

// ptxas aims at the best occupancy. If the kernel says how many blocks it wants on an SM, ptxas is
// more generous, which is modelled as half as many registers again.
uint32_t RegisterPolicy::registersFor(uint32_t values) const {
  const uint32_t wanted = hasMinBlocks_ ? values * 3 / 2 : values;
  return std::min(limit_, sameOccupancy(sm_, wanted + kOverheadRegisters));
}

// Where it costs no occupancy, ptxas keeps constants in registers, leaves gaps and rematerialises
// nothing. kSlack stands for the constants and the gaps.
uint32_t RegisterPolicy::estimate(Pressure peak, bool makesCalls) const {
  constexpr uint32_t kSlack = 5;
  const uint32_t relaxed =
      std::max(peak.all + kOverheadRegisters + kSlack, makesCalls ? kCallRegisters : 0);
  return std::min(relaxed, registersFor(peak.afterRemat));
}

}  // namespace heddle::sim::decode
