#include <fmt/core.h>

#include <algorithm>

#include "sim/execute/instructions/handlers.h"
#include "sim/execute/instructions/sync/exits.h"
#include "sim/execute/warps/lanes.h"

namespace heddle::sim {
namespace {

struct CountBlock {
  static void add(WarpRegisters& registers, const Uop& uop, unsigned warps, unsigned threads) {
    ExecutionCount& count = Warp::of(registers).blockCounts[uop.offsets[0]];
    count.warps += warps;
    count.threads += threads;
  }

  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    add(registers, uop, 1, std::popcount(lanes));
  }
  template <class Lanes>
  static void runGroup(WarpGroup group, const Uop& uop) {
    unsigned warps = 0;
    unsigned threads = 0;
    forEachWarp(group, uop.guard, [&](WarpRegisters& /*registers*/, LaneMask lanes) {
      ++warps;
      threads += std::popcount(lanes);
    });
    add(*group.front(), uop, warps, threads);
  }
};

void branch(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto target = static_cast<uint32_t>(uop.offsets[0]);
  const bool loops = target < warp.pc;
  const bool polls = uop.offsets[1] != 0;
  if (loops) warp.loopEnd = std::max(warp.loopEnd, warp.pc);
  warp.branch(lanes, target);
  if (loops && warp.spin.isOn() && warp.pc == target) [[unlikely]]
    warp.spin.noteTrip(warp, target);
  if (polls) warp.processor->wantsTurn = true;
  if (warp.diverged() && loops) warp.chargeTrip(polls);
}

// Sends each lane to targetOf(lane).
template <class TargetOf>
void scatter(Warp& warp, LaneMask lanes, TargetOf targetOf) {
  Row targets;
  forEachLane(lanes, [&](unsigned lane) { targets[lane] = targetOf(lane); });
  const uint32_t from = warp.pc;
  bool loops = false;
  while (true) {
    const uint32_t target = targets[firstLane(lanes)];
    LaneMask same = 0;
    forEachLane(lanes, [&](unsigned lane) { same |= LaneMask{targets[lane] == target} << lane; });
    loops |= target < from;
    lanes &= ~same;
    if (lanes == 0) {
      warp.branch(same, target);
      break;
    }
    warp.park({.pc = target, .lanes = same});
  }
  if (warp.diverged() && loops) warp.chargeTrip(false);
}

void branchTable(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  scatter(warp, lanes, [&](unsigned lane) {
    const uint32_t choice = sourceWord(warp, uop, 0, lane);
    if (choice >= static_cast<uint32_t>(uop.offsets[1])) {
      warp.fault(uop, lane, FaultKind::IllegalInstruction,
                 fmt::format("branches to entry {} of a table of {}", choice, uop.offsets[1]));
    }
    return warp.block->grid->program().jumpTargets[uop.offsets[0] + choice];
  });
}

void call(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  if (warp.spin.isOn()) warp.spin.noteCall();
  Row& link = warp.row(uop.destination(0));
  forEachLane(lanes, [&](unsigned lane) { link[lane] = warp.pc; });
  warp.branch(lanes, uop.offsets[0]);
}

void callIndirect(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  if (warp.spin.isOn()) warp.spin.noteCall();
  const std::vector<CallTarget>& targets = warp.block->grid->program().callTargets;
  scatter(warp, lanes, [&](unsigned lane) {
    const uint64_t address = sourcePair(warp, uop, 0, lane);
    const auto target = std::ranges::lower_bound(targets, address, {}, &CallTarget::address);
    if (target == targets.end() || target->address != address) {
      warp.fault(uop, lane, FaultKind::IllegalInstruction,
                 fmt::format("calls {:#x}, which is not a function of this type", address));
    }
    warp.row(uop.destination(0))[lane] = warp.pc;
    return target->entry;
  });
}

void returnToCaller(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  if (warp.spin.isOn()) warp.spin.noteReturn();
  scatter(warp, lanes, [&](unsigned lane) {
    // A recursive function keeps its link on the stack, where the program can overwrite it.
    const uint32_t link = sourceWord(warp, uop, 0, lane);
    const std::vector<Uop>& uops = warp.block->grid->program().uops;
    const bool followsCall =
        link - 1 < uops.size() - 1 &&
        (uops[link - 1].is(Intrinsic::Call) || uops[link - 1].is(Intrinsic::CallIndirect));
    if (!followsCall) {
      warp.fault(uop, lane, FaultKind::IllegalInstruction, "its return address was overwritten");
    }
    return link;
  });
}

void exitLanes(WarpRegisters& registers, const Uop& /*uop*/, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  warp.live &= ~lanes;
  warp.active &= ~lanes;
  if (warp.live == 0) {
    warp.state = Warp::State::Exited;
    leaveBarriers(warp);
  } else if (warp.diverged()) {
    finishCollectives(warp);
    warp.releaseIfWhole();
    arriveIfGathered(warp);
  }
}

void trap(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp::of(registers).fault(uop, firstLane(lanes), FaultKind::Trap, "executed a trap");
}

}  // namespace

Binding bindTrap() { return {trap, Effect::Control}; }

Binding bindControlFlow(Intrinsic intrinsic, VectorLevel level) {
  switch (intrinsic) {
    case Intrinsic::CountBlock:
      return bindPair(handlersFor<CountBlock>(level), Effect::Compute);
    case Intrinsic::Branch:
      return {branch, Effect::Control};
    case Intrinsic::BranchTable:
      return {branchTable, Effect::Control};
    case Intrinsic::Call:
      return {call, Effect::Control};
    case Intrinsic::CallIndirect:
      return {callIndirect, Effect::Control};
    case Intrinsic::Return:
      return {returnToCaller, Effect::Control};
    default:
      return {exitLanes, Effect::Control};
  }
}

}  // namespace heddle::sim
