#pragma once

#include <span>

#include "sim/model/memory_access.h"
#include "sim/timing/policies/policy.h"

namespace heddle::sim {

struct CacheSet {
  unsigned index = 0;
  std::span<uint8_t> ways;  // The policy has a byte of state for each way, which starts at 0.
};

// Each L1 and each slice of the L2 has one, as `l1.replacement` and `l2.replacement` say.
class ReplacementPolicy : public Policy {
 public:
  static constexpr PolicyKind kKind = PolicyKind::Replacement;

  // The cache is empty, and has this shape. It is told so before any access, and after each flush.
  virtual void emptied(unsigned /*sets*/, unsigned /*ways*/) {}
  // The access has found its line, though perhaps not all its sectors.
  virtual void hit(CacheSet /*set*/, unsigned /*way*/, const MemoryAccess& /*access*/) {}
  // A load lacks its line. If this returns true, it gets its data and the cache
  // stays as it is.
  virtual bool bypasses(CacheSet /*set*/, const MemoryAccess& /*access*/) { return false; }
  // Chooses the way to evict from a full set.
  virtual unsigned victim(CacheSet set, const MemoryAccess& access) = 0;
  // The access's line has taken an empty way, or that of a victim.
  virtual void inserted(CacheSet /*set*/, unsigned /*way*/, const MemoryAccess& /*access*/) {}
};

}  // namespace heddle::sim
