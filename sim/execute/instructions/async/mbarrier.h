#pragma once

#include "sim/execute/warps/processor.h"

namespace heddle::sim {

// Tells the signal's mbarrier that a copy has completed. `remote` says that another block made it.
void deliver(const Signal& signal, bool remote);

}  // namespace heddle::sim
