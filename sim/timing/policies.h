#pragma once

// All that a policy needs, whether it is in sim/policies or in a plugin. See docs/extending.md.
#include "sim/timing/policies/address_translation.h"
#include "sim/timing/policies/block_scheduler.h"
#include "sim/timing/policies/dram_policy.h"
#include "sim/timing/policies/prefetcher.h"
#include "sim/timing/policies/replacement_policy.h"
#include "sim/timing/policies/warp_scheduler.h"

// Heddle looks this up in a plugin. It keeps its name and type in every version.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::used, gnu::visibility("default")]] inline const heddle::sim::PolicyType* const*
heddle_plugin_policies(unsigned* version) {
  *version = heddle::sim::kPolicyInterfaceVersion;
  return &heddle::sim::lastRegisteredPolicy;
}
