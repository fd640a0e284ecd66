#pragma once

// The simulator as a library, for programs that link with -lheddle. See docs/extending.md.
#include "frontend/parse.h"
#include "sim/config/load.h"
#include "sim/decode/loaded_module.h"
#include "sim/device/device.h"
#include "sim/model/memory_events.h"
#include "sim/model/observer.h"
#include "sim/results/run_record.h"
#include "sim/timing/policies.h"
#include "sim/timing/policies/registry.h"
#include "sim/workload/workload.h"

namespace heddle::sim {

// This shows the library the policies that the program registers.
[[gnu::visibility("hidden")]] inline const bool kPoliciesAdded = addPolicies(lastRegisteredPolicy);

}  // namespace heddle::sim
