#pragma once

#include <array>

#include "sim/cuda/host/memory.h"
#include "sim/cuda/host/task.h"
#include "sim/device/device.h"
#include "sim/results/run_record.h"

namespace heddle::sim::cuda {

// Carries out copies and fills, and says when they end. Each direction of the host link takes one
// at a time, and so does the device's own memory.
class CopyEngine {
 public:
  CopyEngine(Device& device, Memory& memory, RunRecorder& recorder)
      : device_(device), memory_(memory), recorder_(recorder) {}

  // These fail with cudaErrorIllegalAddress if the memory has been freed or protected meanwhile.
  Picoseconds run(const CopyTask& copy, Picoseconds now);
  Picoseconds run(const FillTask& fill, Picoseconds now);

  // Takes the source's bytes now, for a copy that runs later.
  void stage(CopyTask& copy) const;

 private:
  std::byte* view(const Region& region, const Box& box) const;
  std::byte* viewToWrite(const Region& region, const Box& box) const;
  bool isOnDevice(Address address) const;
  Picoseconds occupy(CopyKind kind, uint64_t bytes, Picoseconds now);

  Device& device_;
  Memory& memory_;
  RunRecorder& recorder_;
  std::array<Picoseconds, 3> freeAt_{};
};

}  // namespace heddle::sim::cuda
