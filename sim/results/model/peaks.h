#pragma once

#include "sim/model/config.h"

namespace heddle::sim::results {

// The most that a GPU can do. The FLOP and byte figures are for the whole GPU in one second, and a
// FLOP figure is 0 if the config has no instruction of that type.
struct Peaks {
  double fp16Flop = 0;
  double fp32Flop = 0;
  double fp64Flop = 0;
  double tensorFlop = 0;  // dense, with f16 factors and f32 sums
  double l1Bytes = 0;
  double l2Bytes = 0;       // read from the slices and written to them, together
  double requestBytes = 0;  // from the SMs to the L2
  double replyBytes = 0;    // from the L2 to the SMs
  double dramBytes = 0;
  double issuesPerSmCycle = 0;
  double smCount = 0;
  double smClockHz = 0;
  double warpsPerSm = 0;
};

Peaks peaksOf(const GpuConfig& config);

}  // namespace heddle::sim::results
