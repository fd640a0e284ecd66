#include <fmt/core.h>

#include <cstring>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/async/mbarrier.h"
#include "sim/execute/instructions/async/signalled_copies.h"
#include "sim/execute/instructions/memory/ranges.h"
#include "sim/execute/warps/mbarrier_word.h"
#include "sim/execute/warps/pending_copies.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

constexpr uint32_t kMaxCount = (1U << 20) - 1;

struct MbarrierDetail {
  Opcode opcode = Opcode::MbarrierInit;
  StateSpace space = StateSpace::Generic;
  bool expectsBytes : 1 = false;
  bool byParity : 1 = false;
  bool releases : 1 = false;
  bool increments : 1 = false;
  bool mustNotComplete : 1 = false;
  uint16_t unused : 11 = 0;
};

// Stores it, first moving to the next phase if nothing is pending.
void settle(Block& block, uint32_t address, Mbarrier barrier, bool remote) {
  const bool completes = barrier.pending == 0 && barrier.bytes == 0;
  if (completes) {
    barrier.parity ^= 1;
    barrier.pending = barrier.expected;
  }
  std::memcpy(block.sharedMemory() + address, &barrier, sizeof barrier);
  if (!completes) return;
  if (block.copies) block.copies->completePhase(address);
  if (block.cluster->checker) block.cluster->checker->completePhase(block, address);
  forEachLane(block.mbarrierWaiters, [&](unsigned index) {
    Warp& warp = block.warps[index];
    if (warp.awaitedBarrier != address) return;
    block.mbarrierWaiters &= ~(1U << index);
    warp.processor->wakeFromMbarrier(warp, remote);
  });
}

Place locate(Warp& warp, const Uop& uop, unsigned lane) {
  const auto detail = detailOf<MbarrierDetail>(uop);
  const StateSpace space = detail.space;
  const Place place =
      requireShared(warp, uop, lane, space, addressOf(warp, uop, lane, space, 0, uop.offsets[0]), 8,
                    8, Verb::Updates);
  const bool mayBeRemote =
      detail.opcode == Opcode::MbarrierArrive || detail.opcode == Opcode::MbarrierArriveDrop ||
      detail.opcode == Opcode::MbarrierExpectTx || detail.opcode == Opcode::MbarrierCompleteTx;
  if (place.owner != warp.block && !mayBeRemote) {
    warp.fault(uop, lane, FaultKind::IllegalAddress,
               "its mbarrier is in another block, where a thread can only arrive or count bytes");
  }
  TimingRequest& request = warp.processor->request;
  request.sharedPasses = request.idealSharedPasses = 1;
  request.remoteShared |= place.owner != warp.block;
  return place;
}

unsigned firstValue(const Uop& uop) {
  return ThreadAccess::addressWidth(detailOf<MbarrierDetail>(uop).space);
}

void arrive(Warp& warp, const Uop& uop, unsigned lane, Mbarrier& barrier, uint32_t value) {
  const auto detail = detailOf<MbarrierDetail>(uop);
  const uint32_t count = detail.expectsBytes ? 1 : value;
  if (count > barrier.pending) {
    warp.fault(uop, lane, FaultKind::IllegalInstruction,
               fmt::format("makes {} arrivals at an mbarrier that expects {} more", count,
                           uint64_t{barrier.pending}));
  }
  writeResult(warp, uop, lane, std::bit_cast<uint64_t>(barrier));
  if (detail.expectsBytes) barrier.bytes += value;
  if (detail.opcode == Opcode::MbarrierArriveDrop) barrier.expected -= count;
  barrier.pending -= count;
  if (detail.mustNotComplete && barrier.pending == 0 && barrier.bytes == 0) {
    warp.fault(uop, lane, FaultKind::IllegalInstruction,
               "its arrival is .noComplete, but completes the mbarrier's phase");
  }
}

// Without timing, the runner gives the warp a turn as soon as the mbarrier's phase ends.
void expectPhase(Warp& warp, uint32_t address) {
  if (warp.processor->timed) return;
  warp.awaitedBarrier = address;
  warp.block->mbarrierWaiters |= 1U << warp.index;
  warp.block->warpsBeforeWait |= 1U << warp.index;
}

void checkUpdate(const Site& site, const Place& place) {
  Checker& checker = Checker::of(site.warp);
  switch (detailOf<MbarrierDetail>(site.uop).opcode) {
    case Opcode::MbarrierInit:
      return checker.initialise(site, place);
    case Opcode::MbarrierInval:
      return checker.invalidate(site, place);
    case Opcode::CpAsyncMbarrierArrive:
      return checker.trackCopies(site, place);
    default:
      return checker.update(site, place);
  }
}

// Those of `lanes` that name the same mbarrier as `lane`.
LaneMask lanesAt(const Warp& warp, const Uop& uop, LaneMask lanes, unsigned lane) {
  const Row& addresses = warp.row(uop.source(0));
  LaneMask same = 0;
  forEachLane(lanes, [&](unsigned other) {
    same |= LaneMask{addresses[other] == addresses[lane]} << other;
  });
  return same;
}

void update(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<MbarrierDetail>(uop);
  if (detail.releases && waitsFirst(warp, TimingRequest::Wait::Fence)) return;
  uint64_t tracked = ~uint64_t{0};
  forEachLane(lanes, [&](unsigned lane) {
    const Place place = locate(warp, uop, lane);
    const uint32_t value =
        uop.sourceCount > firstValue(uop) ? sourceWord(warp, uop, firstValue(uop), lane) : 1;
    if (warp.processor->checks) checkUpdate({warp, uop, lane}, place);
    if (value > kMaxCount && detail.opcode != Opcode::MbarrierInit) {
      warp.fault(uop, lane, FaultKind::IllegalInstruction,
                 fmt::format("an mbarrier cannot count {} at once, but only {}", value, kMaxCount));
    }
    Mbarrier barrier = Mbarrier::at(place.host);
    switch (detail.opcode) {
      case Opcode::MbarrierInit:
        if (value == 0 || value > kMaxCount) {
          warp.fault(
              uop, lane, FaultKind::IllegalInstruction,
              fmt::format("an mbarrier's count must be from 1 to {}, not {}", kMaxCount, value));
        }
        barrier = {.expected = value, .pending = value, .bytes = 0, .parity = 0};
        break;
      case Opcode::MbarrierInval:
        return;
      case Opcode::MbarrierExpectTx:
        barrier.bytes += value;
        break;
      case Opcode::MbarrierCompleteTx:
        barrier.bytes -= value;
        break;
      case Opcode::CpAsyncMbarrierArrive:
        barrier.pending += detail.increments ? 1 : 0;
        std::memcpy(place.host, &barrier, sizeof barrier);
        if (std::exchange(tracked, place.address) != place.address)
          PendingCopies::of(*warp.block)
              .track(warp, lanesAt(warp, uop, lanes, lane), place.address);
        signalWhenDone(warp, {place.owner, static_cast<uint32_t>(place.address), 1, 0},
                       AsyncKind::Copy);
        return;
      default:
        arrive(warp, uop, lane, barrier, value);
        if (place.owner == warp.block) expectPhase(warp, place.address);
    }
    settle(*place.owner, place.address, barrier, place.owner != warp.block);
  });
}

// The lanes whose phase is complete.
LaneMask completeLanes(Warp& warp, const Uop& uop, LaneMask lanes) {
  const bool byParity = detailOf<MbarrierDetail>(uop).byParity;
  const unsigned stateSource = firstValue(uop) + (byParity ? 0 : 1);
  LaneMask complete = 0;
  Place place;
  uint64_t placed = ~uint64_t{0};
  bool wasComplete = false;
  forEachLane(lanes, [&](unsigned lane) {
    const uint64_t address = addressOf(warp, uop, lane, detailOf<MbarrierDetail>(uop).space, 0, 0);
    const bool isAnother = std::exchange(placed, address) != address;
    if (isAnother) place = locate(warp, uop, lane);
    const uint32_t state = sourceWord(warp, uop, stateSource, lane);
    const bool isComplete = Mbarrier::at(place.host).parity != (byParity ? state & 1 : state >> 31);
    complete |= LaneMask{isComplete} << lane;
    if (!isComplete) warp.awaitedBarrier = place.address;
    if (std::exchange(wasComplete, isComplete) == isComplete && !isAnother) return;
    if (warp.processor->checks) Checker::of(warp).test({warp, uop, lane}, place, isComplete);
    if (isComplete && warp.block->copies) warp.block->copies->observe(warp, place.address);
  });
  return complete;
}

void wait(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<MbarrierDetail>(uop);
  // As a rule all lanes wait for the same thing, and then the first can stand for them.
  uint32_t differences = 0;
  for (unsigned source = 0; source < uop.sourceCount; ++source) {
    const Row& row = warp.row(uop.source(source));
    for (const uint32_t word : row.lane) differences |= word ^ row[0];
  }
  const LaneMask complete = differences != 0 ? completeLanes(warp, uop, lanes)
                            : completeLanes(warp, uop, 1U << firstLane(lanes)) != 0 ? lanes
                                                                                    : 0;
  const uint32_t self = 1U << warp.index;
  if (complete == 0 && detail.opcode == Opcode::MbarrierTryWait && !warp.othersCanRun() &&
      waitsFirst(warp, TimingRequest::Wait::Mbarrier)) {
    const unsigned hint = firstValue(uop) + (detail.byParity ? 1 : 2);
    const uint32_t longestNs = warp.block->grid->config().sm.mbarrierWaitLimit / 1000;
    const uint32_t wantedNs =
        uop.sourceCount > hint ? sourceWord(warp, uop, hint, firstLane(lanes)) : longestNs;
    warp.processor->request.amount = std::min(wantedNs, longestNs);
    warp.block->mbarrierWaiters |= self;
    return;
  }
  warp.waitedOnce = false;
  warp.block->mbarrierWaiters &= ~self;
  warp.block->warpsBeforeWait &= ~self;
  warp.setPredicate(uop.destination(0), complete, lanes);
  warp.pollsMbarrier = complete == 0 && !warp.othersCanRun();
  if (!warp.pollsMbarrier) return;
  warp.processor->wantsTurn = true;
  expectPhase(warp, warp.awaitedBarrier);
}

void pendingCount(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  forEachLane(lanes, [&](unsigned lane) {
    writeResult(warp, uop, lane, std::bit_cast<Mbarrier>(sourcePair(warp, uop, 0, lane)).pending);
  });
}

}  // namespace

void deliver(const Signal& signal, bool remote) {
  Block& block = *signal.block;
  if (block.copies) block.copies->noteSignal(signal.address, signal.bytes);
  Mbarrier barrier = Mbarrier::at(block.sharedMemory() + signal.address);
  barrier.pending -= signal.arrivals;
  barrier.bytes -= signal.bytes;
  settle(block, signal.address, barrier, remote);
}

MaybeBinding bindMbarrier(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  if (operation.opcode == Opcode::MbarrierPendingCount)
    return Binding{pendingCount, Effect::Compute};
  MbarrierDetail detail{.opcode = operation.opcode, .space = operation.space()};
  detail.expectsBytes = operation.has(Modifier::ExpectTx);
  detail.byParity = operation.has(Modifier::Parity);
  detail.releases = releasesBeyondBlock(operation);
  detail.mustNotComplete = operation.has(Modifier::NoComplete);
  detail.increments = !operation.has(Modifier::Noinc);
  const bool waits =
      operation.opcode == Opcode::MbarrierTestWait || operation.opcode == Opcode::MbarrierTryWait;
  return Binding{waits ? wait : update, Effect::Memory, packDetail(detail)};
}

}  // namespace heddle::sim
