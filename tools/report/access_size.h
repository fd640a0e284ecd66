#pragma once

#include "tools/report/saved_run.h"

namespace heddle::sim::report {

// The sectors that the instruction's loads and stores would take if its threads' data were
// adjacent. That is never more than it did take, which is also the answer if the PTX gives no size.
double neededSectors(const ProfiledInstruction& instruction);

}  // namespace heddle::sim::report
