// Where in a kernel's code a cost arises.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tools/report/saved_run.h"

namespace heddle::sim::report {

using Cost = std::function<double(const ProfiledInstruction&)>;

// A line of CUDA source, or a PTX instruction that has none.
struct HotLine {
  size_t instruction = 0;  // the index of the line's costliest instruction
  std::string place;       // "transpose.cu:17"
  double cost = 0;
  double ofCost = 0;  // its share of the kernel's cost
  Counts counts;      // of its instructions that have a cost
};

// Gives nothing if the kernel has no profile, or no instruction has a cost.
std::optional<HotLine> hottestLine(const SavedRun& run, const KernelSum& kernel, const Cost& cost);

// The kernel's cycles in a warp state. A wait at a barrier or for a load is charged to that barrier
// or load where the PTX shows it, and not, as in the statistics, to the instruction that waits.
Cost cyclesCausedIn(const SavedRun& run, const KernelSum& kernel, WarpState state);

}  // namespace heddle::sim::report
