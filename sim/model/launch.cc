#include "sim/model/launch.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/model/gpc_layout.h"
#include "sim/model/kernel_name.h"

namespace heddle::sim {
namespace {

using Kind = LaunchError::Kind;

// These limits are CUDA's own, and do not depend on the GPU.
constexpr Dim3 kMaxBlock{1024, 1024, 64};
constexpr Dim3 kMaxGrid{0x7fffffff, 65535, 65535};
constexpr uint32_t kMaxThreadsPerBlock = 1024;
constexpr uint32_t kMaxClusterBlocks = 16;

uint64_t roundUp(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

Bytes ownSharedBytes(const Launch& launch) {
  return Bytes{launch.program->staticSharedBytes} + launch.dynamicSharedBytes;
}

// Returns the most registers that each thread can have if a block of this many warps is to fit.
uint64_t fittingRegisters(const GpuConfig& config, uint64_t warps) {
  const SmConfig& sm = config.sm;
  // The P100 refuses what would not run on the other Pascal GPUs, which have four sub-cores.
  const unsigned subCores = config.architecture == 60 ? kMaxSubCores : sm.subCores;
  return sm.registers / roundUp(warps, subCores) / kWarpSize / sm.registerGranule *
         sm.registerGranule;
}

uint32_t registersPerThread(const SmConfig& sm, const Launch& launch, uint64_t fitting) {
  if (launch.registers) return *launch.registers;
  // An estimate must not refuse a launch that ptxas's own count might allow.
  return std::min<uint64_t>({launch.program->estimatedRegisters, sm.maxRegistersPerThread,
                             std::max<uint64_t>(fitting, 1)});
}

Bytes carveoutFor(const SharedMemoryConfig& shared, Bytes wanted) {
  const auto enough = std::ranges::lower_bound(shared.carveouts, wanted);
  return enough == shared.carveouts.end() ? shared.carveouts.back() : *enough;
}

bool fits(const Dim3& extent, const Dim3& limit) {
  return extent.x - 1 < limit.x && extent.y - 1 < limit.y && extent.z - 1 < limit.z;
}

std::string whatIsShort(const GpuConfig& config, const Launch& launch, const Occupancy& occupancy) {
  if (occupancy.limit == "threads") {
    return fmt::format("its block has {} threads, but sm.max_threads is {}", launch.block.volume(),
                       config.sm.maxThreads);
  }
  if (occupancy.limit == "registers") {
    return fmt::format(
        "its block of {} threads, with {} registers each, does not fit in "
        "sm.registers, which is {}",
        launch.block.volume(), launch.registers.value_or(launch.program->estimatedRegisters),
        config.sm.registers);
  }
  const SharedMemoryConfig& shared = config.shared;
  return fmt::format(
      "its block needs {} bytes of shared memory, but one can have {}", ownSharedBytes(launch),
      std::min(shared.maxPerBlock, shared.carveouts.back() -
                                       std::min(shared.carveouts.back(), shared.reservedPerBlock)));
}

// A cluster's blocks are all in one GPC, where several may share an SM.
uint64_t clustersPerGpu(const SmConfig& sm, uint64_t blocksPerSm, uint64_t blocksPerCluster) {
  if (blocksPerCluster == 1) return sm.count * blocksPerSm;
  const GpcLayout gpcs(sm);
  uint64_t clusters = 0;
  for (unsigned gpc = 0; gpc < gpcs.count(); ++gpc)
    clusters += gpcs.sizeOf(gpc) * blocksPerSm / blocksPerCluster;
  return clusters;
}

}  // namespace

std::string toString(const Dim3& index) {
  return fmt::format("({},{},{})", index.x, index.y, index.z);
}

Dim3 positionIn(const Dim3& extent, uint64_t linear) {
  if (linear < extent.x) return {static_cast<uint32_t>(linear), 0, 0};
  const uint64_t row = linear / extent.x;
  return {static_cast<uint32_t>(linear % extent.x), static_cast<uint32_t>(row % extent.y),
          static_cast<uint32_t>(row / extent.y)};
}

Occupancy occupancyOf(const GpuConfig& config, const Launch& launch) {
  const SmConfig& sm = config.sm;
  const SharedMemoryConfig& shared = config.shared;
  const uint64_t warps = std::max<uint64_t>((launch.block.volume() + kWarpSize - 1) / kWarpSize, 1);
  Occupancy occupancy{.blocksPerSm = sm.maxBlocks, .limit = "blocks"};
  const auto limitTo = [&](uint64_t blocks, std::string_view limit) {
    if (blocks >= occupancy.blocksPerSm) return;
    occupancy.blocksPerSm = blocks;
    occupancy.limit = limit;
  };
  limitTo(sm.maxThreads / kWarpSize / warps, "threads");

  // Each sub-core has its own part of the register file.
  const uint64_t fitting = fittingRegisters(config, warps);
  occupancy.registersPerThread = registersPerThread(sm, launch, fitting);
  if (occupancy.registersPerThread > fitting) limitTo(0, "registers");
  const uint64_t warpRegisters =
      roundUp(std::max(occupancy.registersPerThread, 1U), sm.registerGranule) * kWarpSize;
  limitTo(sm.registers / sm.subCores / warpRegisters * sm.subCores / warps, "registers");

  if (sm.barriers != 0 && launch.program->barriers != 0)
    limitTo(sm.barriers / launch.program->barriers, "barriers");

  const Bytes perBlock = roundUp(ownSharedBytes(launch) + shared.reservedPerBlock, shared.granule);
  const Bytes wanted = launch.carveoutPercent
                           ? shared.carveouts.back() * *launch.carveoutPercent / 100
                           : perBlock * occupancy.blocksPerSm;
  occupancy.sharedPerBlock = perBlock;
  occupancy.carveout = carveoutFor(shared, std::max(wanted, perBlock));
  if (perBlock != 0)
    limitTo(ownSharedBytes(launch) > shared.maxPerBlock ? 0 : occupancy.carveout / perBlock,
            "shared memory");
  occupancy.warpsPerSm = occupancy.blocksPerSm * warps;
  occupancy.clustersPerGpu = clustersPerGpu(
      sm, occupancy.blocksPerSm, std::max<uint64_t>(launch.cluster.value_or(Dim3{}).volume(), 1));
  return occupancy;
}

void validateLaunch(const GpuConfig& config, const Launch& launch) {
  const auto refuse = [&](Kind kind, const std::string& why) {
    throw LaunchError(kind,
                      fmt::format("cannot launch {}: {}", demangle(launch.program->name), why));
  };
  const uint32_t maxThreads = std::min(config.sm.maxThreadsPerBlock, kMaxThreadsPerBlock);
  if (!fits(launch.block, kMaxBlock) || launch.block.volume() > maxThreads) {
    refuse(Kind::InvalidShape,
           fmt::format("its block is {}, but must have 1 to {} threads and fit in {}",
                       toString(launch.block), maxThreads, toString(kMaxBlock)));
  }
  if (!fits(launch.grid, kMaxGrid)) {
    refuse(Kind::InvalidShape, fmt::format("its grid is {}, but must have a block and fit in {}",
                                           toString(launch.grid), toString(kMaxGrid)));
  }
  if (launch.parameters.size() < launch.program->parameterBytes) {
    refuse(Kind::InvalidShape,
           fmt::format("it takes {} bytes of parameters, but has {}",
                       launch.program->parameterBytes, launch.parameters.size()));
  }
  const Occupancy occupancy = occupancyOf(config, launch);
  if (occupancy.blocksPerSm == 0)
    refuse(Kind::OutOfResources, whatIsShort(config, launch, occupancy));

  const Dim3 cluster = launch.cluster.value_or(Dim3{});
  if (!fits(cluster, kMaxBlock) || cluster.volume() > kMaxClusterBlocks ||
      launch.grid.x % cluster.x != 0 || launch.grid.y % cluster.y != 0 ||
      launch.grid.z % cluster.z != 0) {
    refuse(Kind::InvalidCluster,
           fmt::format("its cluster is {}, but must have 1 to {} blocks and divide the grid {}",
                       toString(cluster), kMaxClusterBlocks, toString(launch.grid)));
  }
  if (cluster.volume() > 1 &&
      std::ranges::find(config.features, "clusters") == config.features.end()) {
    refuse(Kind::InvalidCluster, config.name + " has no clusters");
  }
  const uint64_t resident = occupancy.clustersPerGpu * cluster.volume();
  if (resident == 0)
    refuse(Kind::InvalidCluster,
           fmt::format("no GPC can hold a cluster of {} of its blocks", cluster.volume()));
  if (launch.cooperative && launch.grid.volume() > resident) {
    refuse(Kind::TooLargeToCooperate,
           fmt::format("its {} cooperating blocks must all run at once, but only {} fit",
                       launch.grid.volume(), resident));
  }
}

}  // namespace heddle::sim
