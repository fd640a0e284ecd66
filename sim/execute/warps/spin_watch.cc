#include "sim/execute/warps/spin_watch.h"

#include <string_view>

#include "sim/execute/warps/access.h"
#include "sim/execute/warps/block.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/pending_copies.h"
#include "sim/execute/warps/processor.h"
#include "sim/model/fibonacci_hash.h"

namespace heddle::sim {
namespace {

// After so many trips of other loops, the warp is taken to have left the one that was watched.
constexpr uint32_t kMostInnerTrips = 1 << 12;
// Each loop that is tried costs a pass over the program and the registers.
constexpr uint32_t kMostLoops = 4;

uint64_t mix(uint64_t hash, const void* first, size_t bytes) {
  return hash * kGoldenRatio +
         std::hash<std::string_view>()({static_cast<const char*>(first), bytes});
}

// A GPU finishes every copy in the end, though nobody waits for it. False if there is none.
bool landCopies(Warp& warp) { return warp.block->copies && warp.block->copies->landAll(warp); }

}  // namespace

void SpinWatch::start() {
  loopsTried_ = 0;
  forgetLoop();
}

void SpinWatch::forgetLoop() {
  stage_ = Stage::Started;
  head_ = kNoHead;
  callDepth_ = innerTrips_ = repeats = 0;
  isConfirming = false;
}

bool SpinWatch::isLost(const Warp& warp) const {
  const bool isInLoop = callDepth_ != 0 || (warp.pc >= head_ && warp.pc < loop_.end);
  return stage_ <= Stage::Searching || (stage_ != Stage::Started && !isInLoop);
}

void SpinWatch::noteReturn() {
  if (callDepth_ != 0) {
    --callDepth_;
  } else {
    forgetLoop();
  }
}

void SpinWatch::chooseLoop(const Warp& warp, uint32_t head) {
  if (loop_.head != head) loop_ = loopAt(warp.block->grid->program(), head);
  head_ = head;
  reach = Reach::None;
  repeats = 0;
  polls = isConfirming = false;
}

uint64_t SpinWatch::hashOfRegisters(const Warp& warp) const {
  uint64_t hash = mix(warp.active, warp.local.data(), warp.local.size() * sizeof(Row));
  if (loop_.inputs) {
    for (const Operand input : *loop_.inputs) {
      hash = input.isRow() ? mix(hash, &warp.row(input), sizeof(Row))
                           : mix(hash, &warp.predicates[input.index()], sizeof(LaneMask));
    }
    return hash;
  }
  const Program& program = warp.block->grid->program();
  return mix(mix(hash, warp.banks[0], program.rowCount * sizeof(Row)), warp.predicates,
             program.predicateCount * sizeof(LaneMask));
}

void SpinWatch::noteTrip(Warp& warp, uint32_t head) {
  // A loop that has been given up may lie inside one that repeats, whose head comes earlier.
  const bool isOuter = head < head_;
  if (callDepth_ != 0 || (!isOuter && (head != head_ || stage_ == Stage::Searching))) {
    if (++innerTrips_ > kMostInnerTrips) stop();
    return;
  }
  if (isOuter && ++loopsTried_ > kMostLoops) return stop();
  innerTrips_ = 0;
  if (isOuter) chooseLoop(warp, head);
  const uint64_t registers = hashOfRegisters(warp);
  const uint64_t seen = std::exchange(seen_, 0);
  const bool othersGetTurns =
      warp.othersCanRun() && warp.block->grid->config().sm.independentThreads;
  const bool isSame = std::exchange(registers_, registers) == registers && !othersGetTurns;
  const bool sawSame = std::exchange(lastSeen_, seen) == seen;
  if (isOuter) {
    stage_ = Stage::Sampled;
  } else if (isSame && stage_ < Stage::ReadsSampled) {
    stage_ = stage_ == Stage::Sampled ? Stage::RegistersRepeat : Stage::ReadsSampled;
  } else if (!isSame || !sawSame || (isConfirming && landCopies(warp))) {
    stage_ = Stage::Searching;
  } else {
    ++repeats;
    polls |= warp.pollsMbarrier;
    reach = std::max(reach, Reach::Shared);
  }
}

void SpinWatch::noteRead(const Warp& warp, const Spread& spread, bool isStrong) {
  const Place& place = spread.place;
  if (place.space != StateSpace::Global && place.space != StateSpace::Shared) return;
  forEachLane(spread.lanes, [&](unsigned lane) {
    seen_ = mix(seen_, place.host + spread.offsets[lane], spread.bytes);
  });
  polls |= isStrong;
  // Kernels reach the host's memory at the host's own addresses.
  const bool isHosts =
      warp.block->grid->device.memory.find(reinterpret_cast<Address>(place.host)) != nullptr;
  reach = std::max(reach, place.space == StateSpace::Shared ? Reach::Shared
                          : isHosts                         ? Reach::Host
                                                            : Reach::Device);
}

}  // namespace heddle::sim
