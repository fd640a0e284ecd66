#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sim/execute/memory/device_heap.h"
#include "sim/execute/memory/device_memory.h"
#include "sim/model/config.h"
#include "sim/model/launch.h"
#include "sim/model/observer.h"

namespace heddle::sim {

class Checker;
struct Cluster;
class Findings;
class GridChecker;

// What kernels see of the device around them.
struct DeviceResources {
  const GpuConfig& config;
  DeviceMemory& memory;
  DeviceHeap& heap;
  Findings* findings = nullptr;  // with DeviceOptions::check
  std::span<Observer* const> observers;
};

// A launch while it runs: all that its blocks share. Only its result changes.
class Grid {
 public:
  Grid(uint64_t id, Launch launch, const DeviceResources& device);
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  ~Grid();

  const Launch& launch() const { return result.launch; }
  const Program& program() const { return *result.launch.program; }
  const GpuConfig& config() const { return device.config; }

  // A launch without clusters has clusters of one block.
  uint64_t clusterCount() const { return clusters.volume(); }
  // How many the GPU holds at once.
  uint64_t clustersPerWave() const { return result.occupancy.clustersPerGpu; }
  Dim3 blockIndex(const Dim3& cluster, unsigned rank) const;
  Dim3 threadIndex(unsigned warp, unsigned lane) const;
  std::string kernelName() const;
  // The PTX that a micro-op, or else the next that has any, came from. Null at the end.
  const Origin* originOf(uint32_t index) const;
  // "saxpy.ptx:31", followed by " (saxpy.cu:7)" if there is line information.
  std::string describeUop(uint32_t index) const;

  // Adds the PTX instructions that these counts of basic blocks stand for.
  void countInstructions(const std::vector<ExecutionCount>& ptxBlocks, Counters& counters) const;
  // Completes the result and hands it over.
  LaunchResult takeResult();

  const DeviceResources device;
  LaunchResult result;
  Dim3 clusterShape;
  Dim3 clusters;
  uint32_t blocksPerCluster = 1;
  uint32_t warpsPerBlock = 0;
  uint32_t sharedBytes = 0;  // that a block can address
  uint32_t localBytes = 0;   // that a thread can
  Address workspace = 0;     // of a cooperative launch's grid-wide barrier
  // What its warps run: the program's micro-ops, or a copy of them with other handlers.
  const Uop* uops = nullptr;
  std::vector<Uop> uopsWithoutProducts;  // with DeviceOptions::skipTensorMath
  // With DeviceOptions::check, attachChecker sets these two.
  std::shared_ptr<GridChecker> checker;
  std::function<std::shared_ptr<Checker>(Cluster&, uint64_t linearIndex)> checkerFor;
  std::vector<Row> constants;
  std::vector<Row> threadIndices;  // x, y and z for each warp of a block
};

}  // namespace heddle::sim
