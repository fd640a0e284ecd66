#pragma once

#include "tools/report/saved_run.h"

namespace heddle::sim::report {

// The sectors that the instruction's loads and stores would take if its threads' data were
// adjacent. Never more than it took, which is also the answer where the PTX gives no size.
double neededSectors(const Instruction& instruction);

}  // namespace heddle::sim::report
