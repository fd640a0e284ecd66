#pragma once

#include "sim/timing/policies/policy.h"

namespace heddle::sim {

// The block whose turn it is. A launch's blocks come in the order of their linear indices.
struct NextBlock {
  uint64_t launch = 0;
  uint64_t index = 0;
  uint32_t gridX = 0;
  uint32_t gridY = 0;
  uint32_t gridZ = 0;
  uint32_t blocksPerSm = 0;  // An empty SM has room for so many of the launch's blocks.
  uint64_t cycle = 0;
};

// What a block scheduler may know of the SMs.
class SmsView {
 public:
  virtual unsigned count() const = 0;
  // Returns how many more of the launch's blocks the SM can take.
  virtual unsigned room(unsigned sm) const = 0;
  // Returns how many blocks the SM holds, of any launch.
  virtual unsigned residentBlocks(unsigned sm) const = 0;
  virtual unsigned gpcOf(unsigned sm) const = 0;

 protected:
  ~SmsView() = default;
};

// The GPU has one, as `launch.block_scheduler` says. Launches with clusters and cooperative ones
// have rules of their own, and it is not asked about them.
class BlockScheduler : public Policy {
 public:
  static constexpr PolicyKind kKind = PolicyKind::BlockScheduler;
  static constexpr unsigned kWait = ~0U;

  // Returns an SM with room for the block, of which there is at least one. Unless the GPU is empty,
  // it may return kWait, and is then asked again in the next window.
  virtual unsigned choose(const NextBlock& block, const SmsView& sms) = 0;
};

}  // namespace heddle::sim
