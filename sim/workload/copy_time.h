#pragma once

#include "sim/model/config.h"
#include "sim/results/run_record.h"

namespace heddle::sim {

inline bool crossesHostLink(CopyKind kind) {
  return kind == CopyKind::HostToDevice || kind == CopyKind::DeviceToHost;
}

// How long a copy or a fill takes on its own, for a manifest and a CUDA program alike.
Picoseconds copyTime(const GpuConfig& config, CopyKind kind, uint64_t bytes);

}  // namespace heddle::sim
