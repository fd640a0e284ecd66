#include "sim/execute/parking.h"

#include <algorithm>
#include <optional>
#include <span>

#include "sim/execute/warps/access.h"
#include "sim/execute/warps/loop_inputs.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

// These count rounds, in each of which a warp that polls makes at most one trip.
constexpr unsigned kMostRoundsInTurn = 1 << 12;
constexpr unsigned kRoundsInDoubt = 64;
// A warp's other lanes get their turn well within this many.
constexpr unsigned kRoundsForOtherLanes = 16;
// Warp::executed also counts the places at which paths may merge.
constexpr unsigned kJoinsInTrip = 2;

bool seesOtherThreads(const Uop& uop) {
  if (uop.is(Opcode::Ld)) return detailOf<AccessDetail>(uop).isStrong;
  return uop.is(Intrinsic::ReadClock) ||
         (uop.is(Intrinsic::None) && isa::traitsOf(uop.opcode).mayWait);
}

bool triesLock(const Program& program, uint32_t at) {
  return program.uops[at].is(Opcode::Atom) &&
         program.operationOf(at).modifiers.hasAny({Modifier::Cas, Modifier::Exch});
}

bool changesOnlyRegisters(const Uop& uop) {
  return uop.effect == Effect::Compute || uop.effect == Effect::Collective ||
         uop.is(Intrinsic::Branch) || uop.is(Opcode::Ld) ||
         (seesOtherThreads(uop) && !uop.is(Opcode::Atom));
}

bool writesAnyOf(const Uop& uop, const std::vector<Operand>& registers) {
  return std::ranges::find_first_of(std::span(uop.operands, uop.destinationCount), registers) !=
         std::span(uop.operands, uop.destinationCount).end();
}

}  // namespace

Parking::PollingLoop Parking::loopAround(uint32_t pc) const {
  using Kind = PollingLoop::Kind;
  const std::span<const Uop> uops = program_.uops;
  const auto backEdge = std::ranges::find_if(uops.subspan(pc), [&](const Uop& uop) {
    return uop.is(Intrinsic::Branch) && uop.offsets[1] != 0 &&
           static_cast<uint32_t>(uop.offsets[0]) <= pc;
  });
  if (backEdge == uops.end()) return {Kind::None};

  const Loop loop = loopAt(program_, backEdge->offsets[0]);
  Kind kind = loop.inputs ? Kind::Wait : Kind::Other;
  for (uint32_t at = loop.head; at < loop.end && kind != Kind::Other; ++at) {
    if (uops[at].handler == nullptr) continue;
    if (triesLock(program_, at)) {
      kind = Kind::Lock;
    } else if (!changesOnlyRegisters(uops[at])) {
      kind = Kind::Other;
    }
    if (writesAnyOf(uops[at], *loop.inputs)) kind = Kind::Other;
  }
  return {kind, pc == loop.head, static_cast<uint16_t>(loop.end - loop.head)};
}

Parking::Look Parking::lookAt(const Cluster& cluster) {
  using Kind = PollingLoop::Kind;
  if (loops_.empty()) {
    loops_.resize(program_.uops.size());
    seesOtherThreads_ = std::ranges::any_of(program_.uops, seesOtherThreads);
  }
  Look look;
  for (const Block* block : cluster.blocks) {
    for (const Warp& warp : block->warps) {
      look.executed += warp.executed;
      if (warp.state != Warp::State::Running) continue;
      PollingLoop& loop = loops_[warp.pc];
      if (loop.kind == Kind::Unknown) loop = loopAround(warp.pc);
      look.tripUops += loop.uops + kJoinsInTrip;
      look.allWait &= loop.kind == Kind::Wait || loop.kind == Kind::Lock;
      look.holdsLanes |= loop.kind == Kind::Lock && warp.othersCanRun();
      look.mayWait |= loop.kind == Kind::Other && loop.isAtHead && seesOtherThreads_;
    }
  }
  return look;
}

// A cluster is parked once all its warps have gone round their waiting loops without getting on. It
// gets more rounds if other lanes may yet release a lock, or if it is unclear whether a loop waits.
Parking::Outcome Parking::runTurn(ClusterRunner& runner, Cluster& cluster) {
  const uint64_t end = runner.now + ClusterRunner::Turn().uops;
  unsigned idleRounds = 0;
  unsigned roundsInDoubt = 0;
  std::optional<Look> last;
  for (unsigned round = 0; round < kMostRoundsInTurn; ++round) {
    const uint64_t before = runner.now;
    const uint64_t mbarrierWakes = runner.mbarrierWakes;
    // This returns Waiting after the first round in which some warp polled.
    const Outcome outcome = runner.run(cluster, {.uops = end - before, .pollingRounds = 1});
    if (outcome != Outcome::Waiting || runner.now == before) return outcome;
    if (runner.mbarrierWakes != mbarrierWakes) {
      idleRounds = roundsInDoubt = 0;
      last.reset();
      continue;
    }
    const Look look = lookAt(cluster);
    const bool wasIdle =
        last && last->allWait && look.allWait && look.executed - last->executed <= look.tripUops;
    idleRounds = wasIdle ? idleRounds + 1 : 0;
    roundsInDoubt += look.mayWait ? 1 : 0;
    if (idleRounds > (look.holdsLanes ? kRoundsForOtherLanes : 0) ||
        roundsInDoubt == kRoundsInDoubt) {
      return Outcome::Waiting;
    }
    last = look;
  }
  return Outcome::Unfinished;
}

}  // namespace heddle::sim
