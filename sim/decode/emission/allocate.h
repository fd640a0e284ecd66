#pragma once

#include "sim/decode/ir/routine.h"

namespace heddle::sim::decode {

// Numbers of host rows and predicates.
struct Storage {
  uint32_t rows = 0;
  uint32_t predicates = 1;
};

// Renumbers a routine's registers to host rows and predicates from `first` on, sharing them where
// lifetimes allow. Returns where they end. Fixed rows become the first rows of all.
Storage allocateStorage(Routine& routine, Storage first);

}  // namespace heddle::sim::decode
