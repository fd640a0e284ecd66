#pragma once

#include <set>

#include "sim/execute/warps/processor.h"
#include "sim/timing/memory/interconnect.h"
#include "sim/timing/policies/address_translation.h"
#include "sim/timing/prefetch_unit.h"

namespace heddle::sim {

struct TimedWarp;

// An SM's prefetcher and TLB. It also describes each access for the policies and observers that
// see it in the L1 and the L2. A LoadStoreUnit has this only if there are any such.
class L1Policies {
 public:
  static bool areNeeded(const GpuConfig& config, const Interconnect& interconnect);
  L1Policies(const GpuConfig& config, unsigned sm, Interconnect& interconnect);

  // Call this before the L1 looks up the `index`th line of a micro-op. A prefetch has no warp.
  void arrives(const LineAccess& access, size_t index, const TimedWarp* warp, Cycle now,
               CacheTags& l1);
  // Call this if that line's request leaves the port. Returns when it has also been translated.
  Tick departs(const LineAccess& access, uint32_t mshr, Tick leaves);

  void takeCounts(std::vector<PolicyCount>& counts);

  PrefetchUnit prefetcher;

 private:
  Tick translate(bool isOrdered, Tick leaves);

  Interconnect& interconnect_;
  HostedPolicy<AddressTranslation> translation_;
  MemoryAccess current_;
  Tick lastWrite_ = 0;
  std::set<Tick> translatedAt_;  // The requests that are still held up go on at these times.
};

}  // namespace heddle::sim
