#pragma once

#include "sim/timing/policies/policy.h"

namespace heddle::sim {

// What a scheduler may know of its sub-core's warps. Warp 0 is the oldest.
class SubCoreView {
 public:
  virtual uint64_t cycle() const = 0;
  virtual unsigned warps() const = 0;
  // Returns the warp's slot in its SM. Unlike its place by age, it keeps that until it ends.
  virtual unsigned slotOf(unsigned warp) const = 0;
  // Returns the linear index of the warp's block in its grid.
  virtual uint64_t blockOf(unsigned warp) const = 0;
  // Returns the cycle at which the warp's operands were ready.
  virtual uint64_t readySince(unsigned warp) const = 0;
  // Returns the index of the warp's next micro-op in its kernel.
  virtual uint32_t nextInstruction(unsigned warp) const = 0;
  virtual bool nextAccessesMemory(unsigned warp) const = 0;

 protected:
  ~SubCoreView() = default;
};

// Each sub-core has one, as `sm.scheduler` says.
class WarpScheduler : public Policy {
 public:
  static constexpr PolicyKind kKind = PolicyKind::WarpScheduler;

  // Chooses among the warps that can issue, of which there is at least one. Bit i is warp i, and
  // `last` is the bit of the one that issued last, or 0 if it has ended.
  virtual unsigned choose(uint32_t candidates, uint32_t last, const SubCoreView& subCore) = 0;
};

}  // namespace heddle::sim
