#pragma once

#include "sim/model/memory_access.h"
#include "sim/timing/policies/policy.h"

namespace heddle::sim {

// Each SM has one, as `sm.translation` says. The L1 is virtually addressed, so only the requests
// that leave for the L2 are translated.
class AddressTranslation : public Policy {
 public:
  static constexpr PolicyKind kKind = PolicyKind::Translation;
  static constexpr uint64_t kLongestDelay = 1'000'000;

  // Returns the cycles for which the request is held up. Other requests may pass it meanwhile, but
  // an SM's stores and atomics keep their order.
  virtual uint64_t translate(const MemoryAccess& access) = 0;
};

}  // namespace heddle::sim
