#pragma once

#include "sim/model/memory_access.h"

// What an Observer is told of the L2 and DRAM. Times are the device's SM cycles.
namespace heddle::sim {

// A request that reaches the L2, from an SM or from the L2's prefetcher.
struct L2Use {
  MemoryAccess access;
  unsigned slice = 0;      // This is the line's home.
  uint8_t hitSectors = 0;  // The L2 has these of the access's sectors, or has them on order.
};

// A read or a write that a DRAM channel serves.
struct DramUse {
  uint64_t line = 0;
  unsigned channel = 0;
  unsigned bank = 0;
  uint32_t row = 0;
  unsigned bytes = 0;
  bool isWrite = false;
  bool hitRow = false;
  uint64_t queuedAt = 0;
  uint64_t start = 0;  // Its data is on the bus from then until `end`.
  uint64_t end = 0;
};

}  // namespace heddle::sim
