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

// Says which lanes of a scattered access share each of its lines.
struct LineIndices {
  Row peers;  // Each lane shares its line with these.
  std::array<LaneMask, kWarpSize> lanesOfLine;
  std::array<uint8_t, kWarpSize> lineOfLeader;  // Only each line's lowest lane has an entry.
};

// Adds the lines of a range of physical addresses.
inline void chargeRange(TimingRequest& request, uint64_t address, uint64_t bytes,
                        LineAccess access) {
  const uint64_t last = address + bytes - 1;
  // The first line's mask starts at the first byte's sector, and the last line's ends at the last
  // byte's. So bytes 70 to 170 give 0b1100 and then 0b0011.
  unsigned sectors = 0xfU << (address / kSectorBytes % 4) & 0xf;
  for (access.line = address / kLineBytes; access.line < last / kLineBytes; ++access.line) {
    access.sectors = std::exchange(sectors, 0xf);
    request.lines.emplace_back() = access;
  }
  access.sectors = sectors & 0xfU >> (3 - last / kSectorBytes % 4);
  request.lines.emplace_back() = access;
}

// Adds the lines that any addresses touch, in the order of their lowest lanes.
void chargeScattered(TimingRequest& request, const Spread& spread, AccessKind kind, bool isLocal,
                     LineIndices& indices);

// Adds the passes of a global access through the L1. Unlike shared memory, that gives each lane its
// own copy of a wide value.
inline void chargeL1Passes(Processor& processor, const Spread& spread) {
  const uint32_t passes = bankPasses(spread, processor.banks);
  processor.request.l1Passes +=
      spread.bytes <= 4 ? passes : std::max(passes, idealBankPasses(spread, processor.banks));
}

// Adds a global access's lines, and its passes through the L1. Returns the index of its first line.
inline size_t chargeGlobal(Processor& processor, const Spread& spread, LineAccess::Kind kind,
                           LineIndices& indices) {
  TimingRequest& request = processor.request;
  const size_t first = request.lines.size();
  if (spread.pattern == Spread::Pattern::Scattered) {
    chargeScattered(request, spread, kind, false, indices);
  } else {
    chargeRange(request, spread.place.address, spread.highest + spread.bytes, {.kind = kind});
  }
  if (processor.timed && kind != LineAccess::Kind::Store) processor.expectLoad(spread, first);
  chargeL1Passes(processor, spread);
  return first;
}

// Returns the lanes of the access's line with this index, which counts from its first.
inline LaneMask lanesOfLine(const Spread& spread, const LineIndices& indices, unsigned index) {
  if (spread.pattern == Spread::Pattern::Scattered) return indices.lanesOfLine[index];
  if (spread.pattern == Spread::Pattern::Same) return spread.lanes;
  const auto lanesBefore = [&](uint64_t line) {
    const uint64_t bytes =
        line * kLineBytes - std::min(line * kLineBytes, spread.place.address % kLineBytes);
    return (uint64_t{1} << std::min<uint64_t>(bytes / spread.bytes, kWarpSize)) - 1;
  };
  return lanesBefore(index + 1) & ~lanesBefore(index);
}

// Returns the index of a lane's line in TimingRequest::lines.
inline size_t lineOfLane(const Spread& spread, size_t first, const LineIndices& indices,
                         unsigned lane) {
  if (spread.pattern == Spread::Pattern::Scattered)
    return first + indices.lineOfLeader[firstLane(indices.peers[lane])];
  return first + (spread.place.address % kLineBytes + spread.offsets[lane]) / kLineBytes;
}

// Gives each of an atomic's lines its passes at the L2. That takes one for each sector, and one
// more for each further lane at the same word. The `indices` must come from chargeScattered.
void countAtomicPasses(std::span<LineAccess> lines, const Spread& spread,
                       const LineIndices& indices);

// Gives each lane the offset of its address in its line.
inline void findOffsetsInLines(Row& offsets, const Spread& spread, uint32_t added = 0) {
  const uint32_t first = spread.place.address + added;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    offsets[lane] = (first + spread.offsets[lane]) % kLineBytes;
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
