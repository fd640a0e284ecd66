#pragma once

#include <vector>

#include "sim/model/config.h"

namespace heddle::sim {

// Which SMs make up each GPC. A GPU has as few GPCs as `sm.per_gpc` allows. They are built of TPCs,
// which are pairs of SMs, so the 132 SMs of an H100 make two GPCs of 18 and six of 16. With an odd
// `sm.per_gpc`, a TPC is one SM.
class GpcLayout {
 public:
  explicit GpcLayout(const SmConfig& sm)
      : sms_(sm.count),
        count_((sm.count + sm.perGpc - 1) / sm.perGpc),
        smsPerTpc_(sm.perGpc % 2 == 0 ? 2 : 1) {}

  unsigned count() const { return count_; }

  unsigned sizeOf(unsigned gpc) const {
    const unsigned tpcs = (sms_ + smsPerTpc_ - 1) / smsPerTpc_;
    const unsigned whole = (tpcs - gpc + count_ - 1) / count_ * smsPerTpc_;
    // With an odd number of SMs, the TPC that was dealt last has only one.
    return gpc == (tpcs - 1) % count_ ? whole - sms_ % smsPerTpc_ : whole;
  }

  // The GPC of each SM. Numbers go to the GPCs in turn, so that a small grid spreads over them all.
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
