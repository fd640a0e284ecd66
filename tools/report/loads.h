// How close a kernel comes to the peak of each of the GPU's resources.
#pragma once

#include <string>
#include <vector>

#include "tools/report/saved_run.h"

namespace heddle::sim::report {

enum class Resource : uint8_t { Dram, L2, LoadStore, Issue, Unit };

struct Load {
  Resource resource;
  std::string name;         // "DRAM" or "FP64 unit"
  double ofPeak;            // over the kernel's own time and all SMs
  double whileRunning = 0;  // over the time after the start-up, and the SMs that hold a block
};

// The kernel's own time, without the start-up before each launch's first block.
double runningNs(const SavedRun& run, const KernelSum& kernel);

// The heaviest comes first. Execution units that the kernel does not use are left out.
std::vector<Load> loadsOf(const SavedRun& run, const KernelSum& kernel);

// The most that the tensor cores can do in a second, with the types and sparsity that this work
// has.
double tensorPeak(const Counts& work, const Peaks& peaks);

// The cycles that this work took of the pipeline that shared memory and the L1 have in common.
double loadStorePasses(const SavedRun& run, const Counts& work);

}  // namespace heddle::sim::report
