#pragma once

#include <array>

#include "sim/execute/instructions/memory/addressing.h"

// The coalescer, which turns the addresses of a warp's lanes into what they cost: passes over the
// banks of shared memory and the L1, and sectors of cache lines. Each `charge` function adds its
// cost to the processor's TimingRequest.
namespace heddle::sim {

// Returns the passes that any addresses need over `banks` banks of four bytes. A bank serves one
// word in a pass, to all the lanes that want it. A further word in that bank is a bank conflict.
uint32_t scatteredBankPasses(const Spread& spread, unsigned banks);

// Returns the passes that the lanes would need if they used different words without a conflict.
inline uint32_t idealBankPasses(const Spread& spread, unsigned banks) {
  const unsigned words = std::popcount(spread.lanes) * std::max(spread.bytes / 4, 1U);
  return (words + banks - 1) >> std::countr_zero(banks);
}

inline uint32_t bankPasses(const Spread& spread, unsigned banks) {
  const unsigned bankBytes = 4 * banks;
  if (spread.bytes <= 4 && spread.place.address % 4 + spread.highest < bankBytes) return 1;
  if (spread.pattern == Spread::Pattern::Consecutive && spread.bytes >= 4)
    return idealBankPasses(spread, banks);
  // Even one value takes time to reach 32 lanes: eight bytes each in a pass.
  if (spread.pattern == Spread::Pattern::Same) return spread.bytes / 8;
  return scatteredBankPasses(spread, banks);
}

inline void chargeShared(Warp& warp, const Spread& spread, uint32_t passes) {
  TimingRequest& request = warp.processor->request;
  request.sharedPasses += passes;
  request.idealSharedPasses +=
      passes == 1 ? 1 : std::min(passes, idealBankPasses(spread, warp.processor->banks));
  request.remoteShared |= spread.place.owner != warp.block;
}

// Returns the most lanes that meet at one bank. Atomics on the same word cannot share a pass.
uint32_t atomicBankPasses(const Spread& spread, unsigned banks);

// For each lane of a scattered access, this holds the index of its line in TimingRequest::lines.
using LineIndices = std::array<uint32_t, kWarpSize>;

// Adds the lines of a range of physical addresses.
inline void chargeRange(TimingRequest& request, uint64_t address, uint64_t bytes,
                        LineAccess access) {
  const uint64_t last = address + bytes - 1;
  // The first line's mask starts at the first byte's sector, and the last line's ends at the last
  // byte's. So bytes 70 to 170 give 0b1100 and then 0b0011.
  unsigned sectors = 0xfU << (address / kSectorBytes % 4) & 0xf;
  for (access.line = address / kLineBytes; access.line < last / kLineBytes; ++access.line) {
    access.sectors = std::exchange(sectors, 0xf);
    request.lines.push_back(access);
  }
  access.sectors = sectors & 0xfU >> (3 - last / kSectorBytes % 4);
  request.lines.push_back(access);
}

void chargeScattered(TimingRequest& request, const Spread& spread, LineAccess access,
                     LineIndices& indices);

// Adds a global access's lines, and its passes through the L1. Returns the index of its first line.
inline size_t chargeGlobal(Processor& processor, const Spread& spread, LineAccess::Kind kind,
                           LineIndices& indices) {
  TimingRequest& request = processor.request;
  const size_t first = request.lines.size();
  // Unlike shared memory, the L1 gives each lane its own copy of a wide value.
  const uint32_t passes = bankPasses(spread, processor.banks);
  request.l1Passes +=
      spread.bytes <= 4 ? passes : std::max(passes, idealBankPasses(spread, processor.banks));
  if (spread.pattern == Spread::Pattern::Scattered) {
    chargeScattered(request, spread, {.kind = kind}, indices);
  } else {
    chargeRange(request, spread.place.address, spread.highest + spread.bytes, {.kind = kind});
  }
  return first;
}

// Returns the index of a lane's line in TimingRequest::lines.
inline size_t lineOfLane(const Spread& spread, size_t first, const LineIndices& indices,
                         unsigned lane) {
  if (spread.pattern == Spread::Pattern::Scattered) return indices[lane];
  return first + (spread.place.address % kLineBytes + spread.offsets[lane]) / kLineBytes;
}

// Starts the log's entry for a line of a place.
inline WriteLog::Entry openWrite(Processor& processor, const Place& place, LineAccess& access) {
  // The line may start before its allocation, so this is arithmetic on integers.
  const uintptr_t host =
      reinterpret_cast<uintptr_t>(place.host) + access.line * kLineBytes - place.address;
  return access.write = processor.log.open(access.line, reinterpret_cast<std::byte*>(host));
}

// Local memory is interleaved, so that a word of all 32 lanes is one line.
void chargeLocal(Warp& warp, const Spread& spread, LineAccess::Kind kind);
void chargeConstant(TimingRequest& request, const Spread& spread);

}  // namespace heddle::sim
