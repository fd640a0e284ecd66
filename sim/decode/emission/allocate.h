#pragma once

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// Counts of the rows and predicates that the simulator keeps for a warp.
struct Storage {
  uint32_t rows = 0;
  uint32_t predicates = 1;
};

// Maps a routine's virtual registers to the simulator's rows and predicates, from `first` on, and
// returns where they end. The fixed rows become the lowest rows. This models nothing of ptxas: it
// keeps a warp's state small on the host.
Storage allocateStorage(Routine& routine, Storage first);

}  // namespace heddle::sim::decode
