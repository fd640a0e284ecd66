#include <fmt/core.h>

#include <cstring>

#include "sim/execute/check/checker.h"
#include "sim/execute/warps/access.h"
#include "sim/execute/warps/block.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/processor.h"

namespace heddle::sim {
namespace {

struct Verbs {
  const char* present;
  const char* past;
};

Verbs verbsOf(Use use) {
  switch (use) {
    case Use::MbarrierWait:
      return {"waits for the mbarrier at", "waited for"};
    case Use::MbarrierInit:
      return {"initialises an mbarrier at", "initialised as an mbarrier"};
    case Use::MbarrierUpdate:
      return {"signals the mbarrier at", "signalled as an mbarrier"};
    case Use::Update:
    case Use::Accumulation:
      return {"atomically updates", "atomically updated"};
    default:
      return isRead(use) ? Verbs{"reads", "read"} : Verbs{"writes", "wrote"};
  }
}

bool isSharedOrGlobal(const Place& place) {
  return place.space == StateSpace::Shared || place.space == StateSpace::Global;
}

// Whether the warp learns what the location holds, and so follows whoever wrote that.
bool observes(const Site& site, const Access& access) {
  return access.use == Use::StrongRead ||
         (isAtomic(access.use) && access.by == Stamp::By::Thread && site.uop.destinationCount != 0);
}

// Messages give the address that the program used, which for the host's memory is not the physical.
uint64_t programAddress(const Grid& grid, const Place& place, uint64_t address) {
  const auto host = reinterpret_cast<uintptr_t>(place.host) + (address - place.address);
  return place.space == StateSpace::Global && grid.device.memory.find(host) != nullptr ? host
                                                                                       : address;
}

}  // namespace

// With timing, an atomic gets its value at the end of the window, when SMs that are simulated later
// may have written too. So such reads synchronise again once their window is over.
unsigned Checker::catchUp(const Warp& warp) {
  const unsigned number = numberOf(warp);
  std::vector<LateRead>& reads = warps_[number].lateReads;
  if (reads.empty() ||
      (warp.processor->timed && reads.back().window == warp.processor->log.window()))
    return number;
  for (const LateRead& read : reads) {
    for (uint64_t at = 0; at < read.bytes; at += 4)
      ordering_.acquireAt(number, read.address + at, true);
    launch_.globalMemory.forEachCell(read.address, read.bytes,
                                     [&](ShadowMemory::Cell& cell, auto...) {
                                       if (isOrdered(cell.exclusive, read.access))
                                         remember(cell, read.access, true);
                                     });
  }
  reads.clear();
  return number;
}

// The warp writes, so what it has read before may matter after all.
void Checker::noteEffect(unsigned warp) {
  WarpRecord& state = warps_[warp];
  state.lastEffect = ordering_.now(warp).time;
  ordering_.tick(warp);
  for (const HeldRace& race : std::exchange(state.heldRaces, {})) {
    if (launch_.isNew(FindingKind::Race, race.uop, race.earlierUop)) launch_.report(race.message);
  }
}

Access Checker::accessBy(const Site& site, const Touch& touch) {
  const unsigned warp = catchUp(site.warp);
  const Stamp stamp = touch.stamp.time != 0 ? touch.stamp : ordering_.now(warp);
  if (!isRead(touch.use) || touch.stamp.time != 0) noteEffect(warp);
  Access access{};
  access.cluster = clusterNumber_;
  access.time = stamp.time;
  access.uop = site.warp.indexOf(site.uop);
  access.use = touch.use;
  access.by = stamp.by;
  access.isBlockScoped = touch.isBlockScoped;
  access.agent = stamp.agent;
  access.warp = warp;
  access.lane = site.lane;
  return access;
}

void Checker::access(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
                     const Touch& touch) {
  if (isSharedOrGlobal(place)) access(site, place, offset, bytes, touch, accessBy(site, touch));
}

void Checker::access(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
                     const Touch& touch, const Access& made) {
  const bool isGlobal = place.space == StateSpace::Global;
  const uint64_t start =
      offset + (isGlobal ? place.address : clusterAddress(*place.owner, place.address));
  if (observes(site, made)) {
    for (uint64_t at = 0; at < bytes; at += 4) ordering_.acquireAt(made.warp, start + at, isGlobal);
    const Processor& processor = *site.warp.processor;
    if (isGlobal && processor.timed)
      warps_[made.warp].lateReads.push_back({made, start, bytes, processor.log.window()});
  }
  checkRange(site, place, offset, bytes, made, touch);
  checkDefined(site, place, offset, bytes, touch);
  if (!isStrongWrite(touch.use) || touch.use == Use::MbarrierUpdate || touch.stamp.time != 0)
    return;
  for (uint64_t at = 0; at < bytes; at += 4) ordering_.releaseAt(made.warp, start + at, isGlobal);
}

// A search marks a vertex by storing a constant where it has just read, as in `if (depth[v] ==
// kNone) depth[v] = level`. Other threads read either value, and may store the same. That is
// harmless only if it does no more than store constants, and so does not matter how many threads do
// it.
bool Checker::isMark(const Warp& warp, const Spread& spread, Use use) {
  if (spread.place.space != StateSpace::Global || !launch_.storesOnlyConstants) return false;
  std::array<uint64_t, kWarpSize>& lastRead = warps_[numberOf(warp)].lastRead;
  bool followsRead = true;
  forEachLane(spread.lanes, [&](unsigned lane) {
    const uint64_t address = spread.place.address + spread.offsets[lane];
    followsRead &= std::exchange(lastRead[lane], use == Use::Read ? address : 0) == address;
  });
  return use == Use::Write && followsRead;
}

void Checker::access(Warp& warp, const Uop& uop, const Spread& spread, Touch touch) {
  const Place& place = spread.place;
  touch.isMark = touch.stamp.time == 0 && isMark(warp, spread, touch.use);
  const bool isPlain = touch.use == Use::Read || touch.use == Use::Write;
  Access made = accessBy({warp, uop, 0}, touch);
  if (isSharedOrGlobal(place) && isPlain && spread.pattern == Spread::Pattern::Consecutive) {
    touch.isConsecutive = true;
    made.laneShift = std::countr_zero(spread.bytes);
    made.lane = 0 - (place.address >> made.laneShift);
    checkRange({warp, uop, 0}, place, 0, kWarpSize * spread.bytes, made, touch);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      checkDefined({warp, uop, lane}, place, spread.offsets[lane], spread.bytes, touch);
  } else if (isSharedOrGlobal(place)) {
    // Lanes that read one address add nothing to the first, unless its bytes are undefined.
    const bool isBroadcast = isRead(touch.use) && spread.pattern == Spread::Pattern::Same;
    forEachLane(spread.lanes, [&](unsigned lane) {
      const Site site{warp, uop, lane};
      Touch own = touch;
      if (touch.values != nullptr) own.values += lane * spread.bytes;
      made.lane = lane;
      if (isBroadcast && lane != firstLane(spread.lanes)) {
        checkDefined(site, place, 0, spread.bytes, touch);
      } else {
        access(site, place, spread.offsets[lane], spread.bytes, own, made);
      }
    });
  }
  if (touch.stamp.time == 0) undefinedValuesOf(warp).transfer(warp, uop, spread, touch.use);
}

void Checker::checkRange(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
                         const Access& access, const Touch& touch) {
  const std::byte* values = touch.values;
  const bool isGlobal = place.space == StateSpace::Global;
  if (!isGlobal && place.owner != site.warp.block) visit(*place.owner, access);
  const uint64_t base = isGlobal ? 0 : clusterAddress(*place.owner, 0);
  const uint64_t start = base + place.address + offset;
  const auto check = [&](ShadowMemory::Cell& cell, uint64_t at, uint64_t size, std::byte* kept) {
    Access made = access;
    if (values != nullptr && access.use == Use::Write) {
      const std::byte* value = values + (at - start);
      const uint64_t inPlace = offset + (at - start);
      const bool isUntouched = isGlobal && cell.exclusive.time == 0 &&
                               (place.written == nullptr || place.written[inPlace] != std::byte{0});
      const bool hasRival =
          cell.exclusive.use == Use::RepeatedWrite ||
          (cell.exclusive.use == Use::Write && !isOrdered(cell.exclusive, access));
      if ((isUntouched || hasRival) &&
          std::memcmp(isUntouched ? place.host + inPlace : kept, value, size) == 0) {
        made.use = Use::RepeatedWrite;
      }
      if (touch.isMark && isOrdered(cell.exclusive, access)) made.use = Use::RepeatedWrite;
      std::memcpy(kept, value, size);
    }
    checkCell(site, place, at - base, cell, made);
  };
  (isGlobal ? launch_.globalMemory : sharedMemory_).forEachCell(start, bytes, check);
}

// An agent's own accesses keep their order, even asynchronous ones.
bool Checker::isOrdered(const Access& earlier, const Access& access) const {
  return earlier.time == 0 ||
         (earlier.agent == access.agent && earlier.cluster == access.cluster) ||
         ordering_.happensBefore(earlier, access.warp);
}

bool Checker::conflicts(const Access& earlier, const Access& access, StateSpace space) const {
  const auto clash = [&](const Access& one, const Access& other) {
    if (one.use == Use::RepeatedWrite) return !isRead(other.use);
    if (one.use == Use::Read)
      return isStrongWrite(other.use) &&
             (other.use != Use::Update || !launch_.leadsToAtomic(one.uop, space));
    const bool isSameBlock = one.cluster == other.cluster &&
                             one.warp / grid_.warpsPerBlock == other.warp / grid_.warpsPerBlock;
    return isExclusive(one.use) || (one.isBlockScoped && !isSameBlock);
  };
  return clash(earlier, access) || clash(access, earlier);
}

void Checker::checkCell(const Site& site, const Place& place, uint64_t address,
                        ShadowMemory::Cell& cell, const Access& access) {
  for (const Access* earlier : {&cell.exclusive, cell.shared.data(), &cell.shared[1]}) {
    if (access.use == Use::RepeatedWrite && earlier == &cell.exclusive) continue;
    if (!isOrdered(*earlier, access) && conflicts(*earlier, access, place.space))
      reportRace(site, place, address, access, *earlier);
  }
  if (isExclusive(access.use)) {
    // Reads that a repeated write has not been checked against must wait for the next.
    if (access.use != Use::RepeatedWrite) cell.shared = {};
    cell.exclusive = access;
    return;
  }
  remember(cell, access, observes(site, access));
}

// Takes the place of an access that it follows, or else of the one that is most like it.
void Checker::remember(ShadowMemory::Cell& cell, const Access& access, bool seesValue) const {
  // Whoever follows this access also follows the writes whose result it saw, even without a fence.
  for (Access& earlier : cell.shared) {
    if (seesValue && isStrongWrite(earlier.use)) earlier = {};
  }
  const auto worth = [&](const Access& earlier) {
    if (earlier.time == 0) return 1;
    const bool isSameUse = earlier.use == access.use;
    if (isOrdered(earlier, access)) return isSameUse ? 0 : 2;
    return !isSameUse ? 5 : earlier.cluster != access.cluster ? 4 : 3;
  };
  cell.shared[worth(cell.shared[0]) < worth(cell.shared[1]) ? 0 : 1] = access;
}

std::byte* Checker::writtenAt(const Place& place) {
  return place.space == StateSpace::Shared ? &blocks_[place.owner->rank].written[place.address]
                                           : place.written;
}

void Checker::undefine(const Place& place, uint64_t offset, uint64_t bytes) {
  if (std::byte* written = writtenAt(place)) std::memset(written + offset, 0, bytes);
}

bool Checker::followsData(const Place& place, uint64_t offset) {
  constexpr uint64_t kNearBytes = 128;
  const uint64_t address = place.address + offset;
  const uint64_t before = std::min(kNearBytes, address - grid_.config().shared.reservedPerBlock);
  return std::memchr(writtenAt(place) + offset - before, 1, before) != nullptr;
}

void Checker::checkDefined(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
                           const Touch& touch) {
  std::byte* written = writtenAt(place);
  if (written == nullptr) return;
  const bool reads = touch.use == Use::Read || touch.use == Use::StrongRead || isAtomic(touch.use);
  // A wide load may take in a struct's padding, so one written byte is enough.
  // A copy byte by byte reads it too, so there a written byte just before counts.
  const uint64_t before = bytes == 1 ? (place.address + offset) % 8 : 0;
  if (reads && touch.needsDefined && touch.stamp.time == 0 &&
      std::memchr(written + offset - before, 1, before + bytes) == nullptr) {
    const UndefinedValues::Read read{
        .address = programAddress(grid_, place, place.address + offset),
        .uop = site.warp.indexOf(site.uop),
        .bytes = static_cast<uint16_t>(bytes),
        .lane = static_cast<uint8_t>(site.lane),
        .isShared = place.space == StateSpace::Shared,
        .followsData = place.space == StateSpace::Shared && !touch.isConsecutive &&
                       followsData(place, offset)};
    if (isAtomic(touch.use)) {
      UndefinedValues::report(site.warp, read, nullptr);
    } else {
      undefinedValuesOf(site.warp).noteRead(site.lane, read);
    }
  }
  if (!isRead(touch.use)) std::memset(written + offset, 1, bytes);
}

void Checker::visit(const Block& owner, const Access& access) {
  if (owner.liveWarps == 0) {
    reportLateVisit(owner, access);
  } else {
    blocks_[owner.rank].visits[access.agent] = access;
  }
}

void Checker::reportLateVisit(const Block& owner, const Access& access) {
  if (!launch_.isNew(FindingKind::ExitedBlock, access.uop)) return;
  const Warp& warp =
      cluster_.blocks[access.warp / grid_.warpsPerBlock]->warps[access.warp % grid_.warpsPerBlock];
  launch_.report(warp.placed(
      warp.uops[access.uop], access.laneShift == Access::kOneLane ? access.lane : 0,
      fmt::format("{} the shared memory of block {}, which has exited, or does not wait for this "
                  "before it exits",
                  isRead(access.use) ? "reads" : "writes", toString(owner.index))));
}

std::string Checker::describeThread(const Access& access, uint64_t address) const {
  const Dim3 thread = grid_.threadIndex(access.warp % grid_.warpsPerBlock, access.laneAt(address));
  const Dim3 block = grid_.blockIndex(positionIn(grid_.clusters, access.cluster),
                                      access.warp / grid_.warpsPerBlock);
  return fmt::format("thread {} of block {}", toString(thread), toString(block));
}

void Checker::reportRace(const Site& site, const Place& place, uint64_t address,
                         const Access& access, const Access& earlier) {
  const bool isUnwaited = earlier.by != Stamp::By::Thread;
  // Where a tile is narrower than its block, compilers let the spare warps load it too, and store
  // nothing. So a race with a read in the same block is held back until the reader writes.
  const Access& read = access.use == Use::Read ? access : earlier;
  std::vector<HeldRace>* held = nullptr;
  if (!isUnwaited && place.space == StateSpace::Global && earlier.cluster == access.cluster &&
      read.use == Use::Read && read.by == Stamp::By::Thread &&
      read.time > warps_[read.warp].lastEffect) {
    held = &warps_[read.warp].heldRaces;
    if (std::ranges::count(*held, static_cast<uint32_t>(access.uop), &HeldRace::uop) != 0) return;
  } else if (!launch_.isNew(isUnwaited ? FindingKind::Unwaited : FindingKind::Race, access.uop,
                            static_cast<uint32_t>(earlier.uop))) {
    return;
  }
  const std::string what =
      fmt::format("{} {} address {:#x}", verbsOf(access.use).present, isa::name(place.space),
                  programAddress(grid_, place, address));
  const std::string who = describeThread(earlier, address);
  const std::string where = grid_.describeUop(earlier.uop);
  const char* lacking = earlier.isBlockScoped || access.isBlockScoped
                            ? "but an atomic whose scope is a block is not atomic for other blocks"
                        : earlier.cluster == access.cluster
                            ? "with no barrier in between"
                            : "with no fence and atomic, or grid barrier, in between";
  const std::string message = site.warp.placed(
      site.uop, access.laneAt(address),
      isUnwaited ? fmt::format("race: {}, but has not waited for the {} that {} it, which {} "
                               "started at {}",
                               what, earlier.by == Stamp::By::Copy ? "asynchronous copy" : "wgmma",
                               verbsOf(earlier.use).present, who, where)
                 : fmt::format("race: {}, which {} {} at {}, {}", what, who,
                               verbsOf(earlier.use).past, where, lacking));
  if (held != nullptr) {
    held->push_back({access.uop, earlier.uop, message});
  } else {
    launch_.report(message);
  }
}

}  // namespace heddle::sim
