#pragma once

#include "sim/execute/instructions/memory/addressing.h"
#include "sim/model/prefetch.h"

// The short way from addresses to bytes, for loads and stores that nothing times or watches. It
// finds one lane's memory and then only checks that the others, and other warps, lie in it too.
namespace heddle::sim {

// A stretch of shared memory or of one allocation, as a micro-op's address registers see it.
struct Region {
  std::byte* host = nullptr;
  uint32_t low = 0;   // An address register with this low word leads to `host`,
  uint32_t high = 0;  // if it has this high word or none.
  uint32_t bytes = 0;
  bool isWide = false;
  bool isGlobal = false;
};

inline bool mayGoStraight(const Processor& processor, const AccessDetail& detail) {
  return !processor.timed && !processor.watchesAccesses && !detail.isStrong &&
         (detail.space == StateSpace::Shared || ThreadAccess::addressWidth(detail.space) == 2);
}

// Finds the region around the first lane's address. It has no bytes if the lane would fault, or if
// its memory is of another kind.
inline Region regionAround(Warp& warp, const Uop& uop, const AddressUse& use, LaneMask lanes) {
  const unsigned lane = firstLane(lanes);
  Region region{.isWide = ThreadAccess::addressWidth(use.space) == 2};
  const uint32_t low = sourceWord(warp, uop, use.source, lane);
  uint64_t address = addressOf(warp, uop, lane, use.space, use.source, use.offset);
  StateSpace space = use.space;
  narrow(space, address);
  if ((address & (use.bytes - 1)) != 0) return region;
  uint64_t before = address;
  uint64_t size = warp.block->sharedBytes;
  std::byte* start = warp.block->sharedMemory();
  if (space == StateSpace::Global) {
    const Allocation* allocation = warp.processor->allocationAt(address, warp.indexOf(uop));
    if (allocation == nullptr || (use.verb != Verb::Reads && !allocation->isWritable))
      return region;
    before = address - allocation->address;
    size = allocation->size;
    start = allocation->host;
    region.isGlobal = true;
  } else if (space != StateSpace::Shared || address >= size) {
    return region;
  }
  // Offsets must fit in 31 bits, and a wide address must keep its high word.
  constexpr uint64_t kReach = 1 << 30;
  uint64_t below = std::min(before, kReach);
  uint64_t above = std::min(size - before, kReach);
  if (region.isWide) {
    below = std::min<uint64_t>(below, low);
    above = std::min(above, (uint64_t{1} << 32) - low);
    region.high = sourceWord(warp, uop, use.source + 1, lane);
  }
  below -= below & (use.bytes - 1);
  region.host = start + (before - below);
  region.low = low - below;
  region.bytes = above < use.bytes ? 0 : below + above;
  return region;
}

// Whether the row is zero in all of `lanes`.
template <class Lanes>
bool isZeroIn(const Row& row, LaneMask lanes) {
  if (lanes == kAllLanes) return Lanes::isZero(row);
  Row chosen;
  Lanes::expand(chosen, lanes);
  return noLane<Lanes>([&](unsigned lane) { return row[lane] & chosen[lane]; });
}

template <class Lanes>
bool sharesHighWord(const Row& words, const Region& region, LaneMask lanes) {
  Row differences;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) differences[lane] = words[lane] ^ region.high;
  return isZeroIn<Lanes>(differences, lanes);
}

// Returns the bytes that a whole warp accesses, if its lanes follow each other inside the region.
template <class Lanes>
std::byte* findConsecutive(const Row& addresses, const Region& region, uint32_t bytes,
                           LaneMask lanes) {
  const uint32_t first = addresses[0];
  const uint32_t offset = first - region.low;
  const bool follow =
      lanes == kAllLanes && uint64_t{offset} + kWarpSize * bytes <= region.bytes &&
      offset % bytes == 0 &&
      noLane<Lanes>([&](unsigned lane) { return (addresses[lane] - lane * bytes) ^ first; });
  return follow ? region.host + offset : nullptr;
}

// Gives each of `lanes` its offset in the region, and the others 0. Returns false unless all are
// inside and aligned.
template <class Lanes>
bool findOffsets(Row& offsets, const Row& addresses, const Region& region, uint32_t bytes,
                 LaneMask lanes) {
  if (region.bytes == 0) return false;
  const uint32_t last = region.bytes - bytes;
  Row chosen;
  Lanes::expand(chosen, lanes);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    offsets[lane] = (addresses[lane] - region.low) & chosen[lane];
  return noLane<Lanes>([&](unsigned lane) {
    return (std::max(offsets[lane], last) ^ last) | (offsets[lane] & (bytes - 1));
  });
}

// Whether a tracker has yet to be told of accesses to the region.
inline bool needsTracking(const Processor& processor, const Region& region, Verb verb) {
  return processor.tracker != nullptr && region.isGlobal &&
         (verb != Verb::Reads || !processor.tracker->readsAllAround(region.host));
}

// Tells the tracker of a group's accesses. Warps that follow each other in memory make one range.
template <class Lanes>
void trackGroup(WarpGroup group, const Uop& uop, const AddressUse& use, const Region& region) {
  AccessTracker& tracker = *Warp::of(*group.front()).processor->tracker;
  std::byte* begin = nullptr;
  std::byte* end = nullptr;
  const auto noteRange = [&] {
    if (begin == end) return;
    use.verb == Verb::Reads ? tracker.noteRead(begin, end - begin)
                            : tracker.noteWrite(begin, end - begin);
  };
  forEachWarp(group, uop.guard, [&](WarpRegisters& warp, LaneMask lanes) {
    std::byte* const first =
        findConsecutive<Lanes>(warp.row(uop.source(0)), region, use.bytes, lanes);
    if (first == nullptr || !sharesHighWord<Lanes>(warp.row(uop.source(1)), region, lanes)) {
      forEachSpread<Lanes>(Warp::of(warp), uop, use, lanes, [](const Spread& /*spread*/) {});
      return;
    }
    if (first != end) {
      noteRange();
      begin = first;
    }
    end = first + kWarpSize * use.bytes;
  });
  noteRange();
}

// Prefetches for a group's scattered accesses to a large region, as far ahead as the host's
// processor can follow. This only tunes the host.
class LookAhead {
 public:
  LookAhead(WarpGroup group, const Uop& uop, const Region& region)
      : left_(region.bytes >= kLargeBytes ? group : WarpGroup()), uop_(uop), region_(region) {}

  // Call this before each warp's access.
  void pass(LaneMask lanes) {
    for (; !left_.empty() && ahead_ < kLanesAhead; left_ = left_.subspan(1)) {
      const WarpRegisters& warp = *left_.front();
      const LaneMask own = warp.active & warp.predicate(uop_.guard);
      const Row& addresses = warp.row(uop_.source(0));
      ahead_ += std::popcount(own);
      if (own == 0 ||
          addresses[std::bit_width(own) - 1] - addresses[firstLane(own)] - 1 < kDenseBytes)
        continue;
      const auto host = reinterpret_cast<uintptr_t>(region_.host);
      forEachLane(own, [&](unsigned lane) {
        prefetchOnHost(reinterpret_cast<const void*>(host + (addresses[lane] - region_.low)));
      });
    }
    ahead_ -= std::popcount(lanes);
  }

 private:
  static constexpr uint32_t kLargeBytes = 1 << 20;
  static constexpr uint32_t kDenseBytes = 1 << 10;
  static constexpr int kLanesAhead = 96;

  WarpGroup left_;
  const Uop& uop_;
  const Region& region_;
  int ahead_ = 0;
};

// Makes the two handlers of a load or store. `Access` is the general semantic. It also has `useOf`,
// and `goStraight` and `goQuickly`, which do a warp's access if it lies in the region.
template <class Access>
struct Straight {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    if (mayGoStraight(*warp.processor, detailOf<AccessDetail>(uop))) {
      Handlers<Alone>::at(Lanes{})(registers, uop, lanes);
    } else {
      Handlers<Access>::at(Lanes{})(registers, uop, lanes);
    }
  }

  template <class Lanes>
  static void runGroup(WarpGroup group, const Uop& uop) {
    const auto lanesOf = [&](const WarpRegisters* warp) {
      return warp->active & warp->predicate(uop.guard);
    };
    while (lanesOf(group.front()) == 0) {
      group = group.subspan(1);
      if (group.empty()) return;
    }
    Warp& first = Warp::of(*group.front());
    if (!mayGoStraight(*first.processor, detailOf<AccessDetail>(uop))) {
      return forEachWarp(group, uop.guard, [&](WarpRegisters& warp, LaneMask lanes) {
        Handlers<Access>::at(Lanes{})(warp, uop, lanes);
      });
    }
    const AddressUse use = Access::useOf(uop);
    const Region region = regionAround(first, uop, use, lanesOf(&first));
    if (needsTracking(*first.processor, region, use.verb))
      trackGroup<Lanes>(group, uop, use, region);
    const size_t done = region.isWide ? runQuickly<Lanes, true>(group, uop, region)
                                      : runQuickly<Lanes, false>(group, uop, region);
    LookAhead lookAhead(group.subspan(done), uop, region);
    forEachWarp(group.subspan(done), uop.guard, [&](WarpRegisters& warp, LaneMask lanes) {
      lookAhead.pass(lanes);
      if (!runWithin<Lanes>(Warp::of(warp), uop, region, lanes)) [[unlikely]]
        run<Lanes>(warp, uop, lanes);
    });
  }

 private:
  template <class Lanes>
  static bool runWithin(Warp& warp, const Uop& uop, const Region& region, LaneMask lanes) {
    return !warp.spin.wantsAccesses() &&
           (!region.isWide || sharesHighWord<Lanes>(warp.row(uop.source(1)), region, lanes)) &&
           Access::template goStraight<Lanes>(warp, uop, warp.row(uop.source(0)), region, lanes);
  }

  // Returns how many of the first warps it has served.
  template <class Lanes, bool kIsWide>
  static size_t runQuickly(WarpGroup group, const Uop& uop, const Region region) {
    const Operand guard = uop.guard;
    const Operand low = uop.source(0);
    const Operand high = uop.source(kIsWide ? 1 : 0);
    if (!low.isRow() || !high.isRow()) return 0;
    size_t done = 0;
    for (; done < group.size(); ++done) {
      Warp& warp = Warp::of(*group[done]);
      if ((warp.active & warp.predicate(guard)) != kAllLanes || warp.spin.wantsAccesses() ||
          (kIsWide && !sharesHighWord<Lanes>(warp.ownRow(high), region, kAllLanes)) ||
          !Access::template goQuickly<Lanes>(warp, uop, warp.ownRow(low), region)) {
        break;
      }
    }
    return done;
  }

  struct Alone {
    template <class Lanes>
    static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
      Warp& warp = Warp::of(registers);
      const AddressUse use = Access::useOf(uop);
      const Region region = regionAround(warp, uop, use, lanes);
      if (needsTracking(*warp.processor, region, use.verb) ||
          !runWithin<Lanes>(warp, uop, region, lanes))
        Handlers<Access>::at(Lanes{})(registers, uop, lanes);
    }
  };
};

}  // namespace heddle::sim
