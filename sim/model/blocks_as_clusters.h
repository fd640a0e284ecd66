#pragma once

#include <algorithm>

#include "sim/model/launch.h"
#include "sim/model/module_info.h"

namespace heddle::sim {

// The launch of a kernel with `.blocksareclusters` counts clusters, and may give its block as one
// thread. This turns it into a launch that counts blocks, and leaves any other as it is.
inline void countInBlocks(const KernelInfo& kernel, Launch& launch) {
  if (!kernel.blocksAreClusters) return;
  const auto blocks = [&](unsigned axis) {
    const uint64_t count = uint64_t{launch.grid[axis]} * (*kernel.requiredCluster)[axis];
    return static_cast<uint32_t>(std::min<uint64_t>(count, UINT32_MAX));
  };
  launch.grid = {blocks(0), blocks(1), blocks(2)};
  const auto [x, y, z] = *kernel.requiredBlock;
  if (launch.block == Dim3{}) launch.block = {x, y, z};
}

// The grid as the launch gave it.
inline Dim3 givenGrid(const KernelInfo& kernel, const Launch& launch) {
  if (!kernel.blocksAreClusters) return launch.grid;
  const auto [x, y, z] = *kernel.requiredCluster;
  return {launch.grid.x / x, launch.grid.y / y, launch.grid.z / z};
}

}  // namespace heddle::sim
