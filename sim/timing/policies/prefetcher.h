#pragma once

#include "sim/model/memory_access.h"
#include "sim/timing/policies/policy.h"

namespace heddle::sim {

// The cache that a prefetcher serves.
class Cache {
 public:
  // One access may set off at most so many prefetches.
  static constexpr unsigned kMostPrefetches = 1024;

  // Asks for sectors of a line. The cache ignores those that it has, or has on order, and drops the
  // request if it has no MSHR free.
  virtual void prefetch(uint64_t line, uint8_t sectors = 0b1111) = 0;

 protected:
  ~Cache() = default;
};

// Each L1 has one, as `l1.prefetcher` says, and the whole L2 has one, as `l2.prefetcher` says. It
// is told of each load that looks in its cache.
class Prefetcher : public Policy {
 public:
  static constexpr PolicyKind kKind = PolicyKind::Prefetcher;

  // The cache had all the sectors, or had them on order.
  virtual void hit(const MemoryAccess& /*access*/, Cache& /*cache*/) {}
  // This hit was the first on a line that a prefetch brought, so it would have been a miss.
  virtual void hitPrefetched(const MemoryAccess& access, Cache& cache) { hit(access, cache); }
  virtual void missed(const MemoryAccess& access, Cache& cache) = 0;
};

}  // namespace heddle::sim
