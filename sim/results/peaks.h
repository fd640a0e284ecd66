#pragma once

#include "sim/model/config.h"

namespace heddle::sim {

// The most that a whole GPU can do in a second; 0 for what its config has no instruction for.
struct Peaks {
  double fp16Flop = 0;
  double fp32Flop = 0;
  double fp64Flop = 0;
  double tensorFlop = 0;  // dense, with f16 factors and f32 sums
  double l1Bytes = 0;
  double l2Bytes = 0;       // read from the slices and written to them, together
  double requestBytes = 0;  // from the SMs to the L2
  double replyBytes = 0;    // back
  double dramBytes = 0;
};

Peaks peaksOf(const GpuConfig& config);

}  // namespace heddle::sim
