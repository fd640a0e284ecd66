#pragma once

#include <vector>

#include "sim/model/config.h"

namespace heddle::sim {

// Says which SMs make up each GPC. A GPU has as few GPCs as `sm.per_gpc` allows, and its TPCs are
// dealt to them in turn. So the 132 SMs of an H100, in TPCs of two, make two GPCs of 18 and six of
// 16. If `sm.per_tpc` does not divide `sm.per_gpc`, single SMs are dealt instead.
class GpcLayout {
 public:
  explicit GpcLayout(const SmConfig& sm)
      : sms_(sm.count),
        count_((sm.count + sm.perGpc - 1) / sm.perGpc),
        smsPerTpc_(sm.perGpc % sm.perTpc == 0 ? sm.perTpc : 1) {}

  unsigned count() const { return count_; }

  unsigned sizeOf(unsigned gpc) const {
    const unsigned tpcs = (sms_ + smsPerTpc_ - 1) / smsPerTpc_;
    const unsigned whole = (tpcs - gpc + count_ - 1) / count_ * smsPerTpc_;
    // The TPC that was dealt last may be short of SMs.
    return gpc == (tpcs - 1) % count_ ? whole - (tpcs * smsPerTpc_ - sms_) : whole;
  }

  // Lists the GPC of each SM. SM numbers go to the GPCs in turn, so that a small grid spreads over
  // them all.
  std::vector<unsigned> gpcOfEachSm() const {
    std::vector<unsigned> gpcs;
    for (unsigned round = 0; gpcs.size() < sms_; ++round) {
      for (unsigned gpc = 0; gpc < count_; ++gpc) {
        if (round < sizeOf(gpc)) gpcs.push_back(gpc);
      }
    }
    return gpcs;
  }

 private:
  unsigned sms_;
  unsigned count_;
  unsigned smsPerTpc_;
};

}  // namespace heddle::sim
