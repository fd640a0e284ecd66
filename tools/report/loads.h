// How much of the GPU a kernel uses.
#pragma once

#include <string>
#include <vector>

#include "tools/report/saved_run.h"

namespace heddle::sim::report {

enum class Resource : uint8_t { Dram, L2, LoadStore, Issue, Unit };

struct Load {
  Resource resource;
  std::string name;  // "DRAM" or "FP64 unit"
  double ofPeak;     // over the kernel's own time and all SMs
};

// The heaviest first. Arithmetic units that are not used are left out.
std::vector<Load> loadsOf(const Kernel& kernel, const Gpu& gpu);

// The most that the GPU can do in a second of the work that a counter such as `fp32_flop` counts.
// For the tensor cores, that depends on the kernel's types and sparsity.
double flopPeak(const Kernel& kernel, const Gpu& gpu, const std::string& counter);

// Cycles of the pipeline that shared memory and the L1 have in common.
double loadStorePasses(const Figures& counts);

struct Occupancy {
  double achieved;
  double reachable;   // by its longest launch
  std::string limit;  // "grid", or an occupancy_limit of the statistics
};

Occupancy occupancyOf(const Kernel& kernel, const Gpu& gpu);

}  // namespace heddle::sim::report
