#pragma once

#include <algorithm>

#include "sim/execute/instructions/handlers.h"
#include "sim/execute/instructions/memory/thread_access.h"
#include "sim/execute/warps/access.h"
#include "sim/execute/warps/lanes.h"

// From the addresses in a warp's registers to bytes on the host.
namespace heddle::sim {

// Turns a generic address into a space and an address in it.
inline void narrow(StateSpace& space, uint64_t& address) {
  if (space != StateSpace::Generic) return;
  space = StateSpace::Global;
  if (address - kSharedWindow >= kFirstAllocation - kSharedWindow) return;
  space = address < kLocalWindow       ? StateSpace::Shared
          : address < kParameterWindow ? StateSpace::Local
                                       : StateSpace::Param;
  address %= kWindowBytes;
}

bool findRarePlace(Warp& warp, StateSpace space, uint64_t address, uint64_t bytes, Place& place);

// False unless the whole range exists.
inline bool findPlace(Warp& warp, const Uop& uop, StateSpace space, uint64_t address,
                      uint64_t bytes, Place& place) {
  narrow(space, address);
  if (space == StateSpace::Global) {
    const Allocation* found = warp.processor->allocationAt(address, warp.indexOf(uop));
    if (found == nullptr || !found->contains(address, bytes)) return false;
    const uint64_t offset = address - found->address;
    place = {space,
             found->host + offset,
             found->physical + offset,
             nullptr,
             found->written == nullptr ? nullptr : found->written + offset,
             found->isWritable};
    return true;
  }
  if (space == StateSpace::Shared && address + bytes <= warp.block->sharedBytes) {
    place = {space, warp.block->sharedMemory() + address, address, warp.block};
    return true;
  }
  return findRarePlace(warp, space, address, bytes, place);
}

enum class Verb : uint8_t { Reads, Writes, Updates };

// Atomics on 8 and 16 bits work on the whole word around them, so a word that is read or updated
// need only start inside its allocation.
inline uint64_t bytesThatMustExist(uint64_t bytes, Verb verb) {
  return bytes == 4 && verb != Verb::Writes ? 1 : bytes;
}

// Faults unless the range exists, is aligned, and allows the access.
Place requirePlace(Warp& warp, const Uop& uop, unsigned lane, StateSpace space, uint64_t address,
                   uint64_t bytes, uint64_t alignment, Verb verb);
// Likewise, and it must be in the shared memory of a block of the cluster.
Place requireShared(Warp& warp, const Uop& uop, unsigned lane, StateSpace space, uint64_t address,
                    uint64_t bytes, uint64_t alignment, Verb verb);

// The address that starts at a source, within its space.
inline uint64_t addressOf(const Warp& warp, const Uop& uop, unsigned lane, StateSpace space,
                          unsigned source, int32_t offset) {
  if (ThreadAccess::addressWidth(space) == 2) return sourcePair(warp, uop, source, lane) + offset;
  return sourceWord(warp, uop, source, lane) + static_cast<uint32_t>(offset);
}

// Which of a micro-op's operands is the address, and what is done there.
struct AddressUse {
  StateSpace space;
  unsigned bytes;
  Verb verb;
  unsigned source = 0;
  int32_t offset = 0;
};

// Whether the word is zero in every lane.
template <class Lanes, class WordOf>
bool noLane(WordOf wordOf) {
  Row row;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) row[lane] = wordOf(lane);
  return Lanes::isZero(row);
}

// Fills in the offsets from the lowest address. False if one is not a multiple of the size.
template <class Lanes>
bool measure(const Row& addresses, uint32_t added, Spread& spread, uint32_t& lowest) {
  const uint32_t bytes = spread.bytes;
  Row chosen;
  Lanes::expand(chosen, spread.lanes);
  Row& offsets = spread.offsets;
  // Most often the first lane has the lowest address and the last the highest. Checking that is
  // much quicker than a search, since nothing has to wait for the answer.
  const uint32_t first = addresses[firstLane(spread.lanes) % kWarpSize];
  uint32_t highest = addresses[(std::bit_width(spread.lanes) - 1) % kWarpSize] - first;
  lowest = first + added;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    offsets[lane] = (addresses[lane] - first) & chosen[lane];
  const auto stray = [&](unsigned lane) {
    return (std::max(offsets[lane], highest) ^ highest) | (offsets[lane] & (bytes - 1));
  };
  if (lowest + highest < lowest || !noLane<Lanes>(stray)) {
    uint32_t least = lowest;
    uint32_t most = lowest;
    for (const uint32_t offset : offsets.lane) {
      least = std::min(least, lowest + offset);
      most = std::max(most, lowest + offset);
    }
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      offsets[lane] = (offsets[lane] + lowest - least) & chosen[lane];
    if (!noLane<Lanes>([&](unsigned lane) { return offsets[lane] & (bytes - 1); })) return false;
    lowest = least;
    highest = most - least;
  }
  spread.highest = highest;
  spread.pattern = highest == 0 ? Spread::Pattern::Same : Spread::Pattern::Scattered;
  if (highest == (kWarpSize - 1) * bytes && spread.lanes == kAllLanes &&
      noLane<Lanes>([&](unsigned lane) { return offsets[lane] ^ lane * bytes; })) {
    spread.pattern = Spread::Pattern::Consecutive;
  }
  return true;
}

// False if the lanes are not all in one place, or one would fault.
template <class Lanes>
bool locateAll(Warp& warp, const Uop& uop, const AddressUse& use, LaneMask lanes, Spread& spread) {
  spread.lanes = lanes;
  spread.bytes = use.bytes;
  const bool wide = ThreadAccess::addressWidth(use.space) == 2;
  uint32_t lowest = 0;
  if (!measure<Lanes>(warp.row(uop.source(use.source)), wide ? 0 : use.offset, spread, lowest))
    return false;
  uint64_t address = lowest;
  if (wide) {
    const Row& high = warp.row(uop.source(use.source + 1));
    const uint32_t first = high[firstLane(lanes)];
    Row differs;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      differs[lane] = high[lane] != first ? kAllLanes : 0;
    if ((Lanes::signs(differs) & lanes) != 0) return false;
    address += (uint64_t{first} << 32) + use.offset;
  }
  if ((address & (use.bytes - 1)) != 0) return false;
  if (!findPlace(warp, uop, use.space, address,
                 spread.highest + bytesThatMustExist(use.bytes, use.verb), spread.place))
    return false;
  return use.verb == Verb::Reads ||
         (spread.place.isWritable &&
          (use.verb == Verb::Writes || spread.place.space != StateSpace::Local));
}

// Finds the first lane, or faults, and as many others as are in the same place.
void locateSome(Warp& warp, const Uop& uop, const AddressUse& use, LaneMask lanes, Spread& spread);

// Calls visit(spread) until every lane has been in one.
template <class Lanes, class Visit>
void forEachSpread(Warp& warp, const Uop& uop, const AddressUse& use, LaneMask lanes, Visit visit) {
  do {
    Spread spread;
    if (!locateAll<Lanes>(warp, uop, use, lanes, spread)) [[unlikely]] {
      locateSome(warp, uop, use, lanes, spread);
    }
    // An atomic tells the tracker itself, since that may take it over.
    if (AccessTracker* tracker = warp.processor->tracker) {
      if (use.verb == Verb::Reads) tracker->noteReads(spread);
      if (use.verb == Verb::Writes) tracker->noteWrites(spread);
    }
    visit(spread);
    lanes &= ~spread.lanes;
  } while (lanes != 0);
}

// Whether the warp's loads, stores and atomics must call watchAccess.
inline bool isWatched(const Warp& warp) {
  return warp.processor->watchesAccesses || warp.spin.wantsAccesses();
}
// Shows an access to the checker, the observers, the sampler and the search for deadlocks.
void watchAccess(Warp& warp, const Uop& uop, const Spread& spread, const Touch& touch);

}  // namespace heddle::sim
