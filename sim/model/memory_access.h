#pragma once

#include <cstdint>

#include "sim/model/access_kind.h"

namespace heddle::sim {

// A request for part of a 128-byte line, as policies and observers see it. Addresses are simulated
// virtual ones, which for device memory are the program's pointers. Each maps to itself.
struct MemoryAccess {
  static constexpr uint32_t kNone = ~uint32_t{0};

  uint64_t line = 0;  // This is the address divided by 128.
  uint64_t cycle = 0;
  uint8_t sectors = 0;  // It has a bit for each 32 bytes.
  AccessKind kind = AccessKind::Load;
  uint32_t sm = kNone;

  // The rest is known only if a warp made the request. A prefetcher's has no warp, and neither has
  // a copy, or an access of a launch that is not timed.
  uint32_t warp = kNone;         // This is its slot in the SM, which it keeps until it ends.
  uint32_t instruction = kNone;  // This is the index of the micro-op in its kernel.
  uint32_t lineIndex = 0;        // This counts the lines that the instruction touches, from 0.
  uint64_t block = 0;            // This is the linear index of the warp's block in its grid.
  uint64_t launch = 0;

  bool hasWarp() const { return warp != kNone; }
  uint64_t address() const { return line * 128; }
  uint64_t page(uint64_t pageBytes) const { return address() / pageBytes; }
};

}  // namespace heddle::sim
