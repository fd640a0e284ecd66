#pragma once

#include <cstdint>

#include "sim/model/access_kind.h"

namespace heddle::sim {

// A request for part of a 128-byte line, as policies and observers see it.
struct MemoryAccess {
  uint64_t line = 0;  // This is the physical address divided by 128.
};

}  // namespace heddle::sim
