#include "sim/execute/warps/warp.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "sim/execute/warps/block.h"

namespace heddle::sim {
namespace {

// Waiting lanes get a turn after four trips of a loop that polls, and after very many of any
// other, where it would only break up lanes that are about to merge.
constexpr uint32_t kPatience = 1 << 16;
constexpr uint32_t kPollingTripCost = kPatience / 4;
// In branches. A short turn lets lanes merge again after a lock, and it doubles while that changes
// nothing for the lanes that poll.
constexpr uint8_t kShortestTurn = 4;
constexpr uint8_t kLongestTurn = 128;

}  // namespace

void Warp::start(Block& owner, unsigned indexInBlock, LaneMask lanes) {
  const Program& program = owner.grid->program();
  block = &owner;
  index = static_cast<uint8_t>(indexInBlock);
  uops = owner.grid->uops;
  pc = program.entry;
  joinPc = kNoJoin;
  active = live = lanes;
  state = State::Running;
  waitedOnce = pollsMbarrier = false;
  spin.reset();
  loopEnd = 0;
  executed = 0;
  clusterPhase = 0;
  predicates[0] = kAllLanes;
  paths.clear();
  pathsAreStack_ = true;
  barrierArrivals.clear();
  local.clear();
  patience_ = kPatience;
  fewestLanes_ = kWarpSize;
  lastPollers_ = 0;
  turnBranches_ = nextTurn_ = 0;
}

bool Warp::othersCanRun() const { return waiting(Path::Wait::None) != 0; }

LaneMask Warp::waiting(Path::Wait wait) const {
  LaneMask lanes = 0;
  for (const Path& path : paths) lanes |= path.wait == wait ? path.lanes : 0;
  return lanes;
}

void Warp::park(const Path& path) {
  active &= ~path.lanes;
  pathsAreStack_ = false;
  for (Path& other : paths) {
    if (other.pc == path.pc && other.wait == path.wait) {
      other.lanes |= path.lanes;
      return;
    }
  }
  paths.push_back(path);
}

void Warp::resume(uint32_t from) {
  if (active != 0) paths.push_back({.pc = pc, .lanes = active});
  active = 0;
  pc = joinPc = kNoJoin;
  for (const Path& path : paths) {
    if (path.wait == Path::Wait::None && path.pc >= from) pc = std::min(pc, path.pc);
  }
  size_t kept = 0;
  for (const Path& path : paths) {
    if (path.wait == Path::Wait::None && path.pc == pc) {
      active |= path.lanes;
      continue;
    }
    if (path.wait == Path::Wait::None && path.pc > pc) joinPc = std::min(joinPc, path.pc);
    paths[kept++] = path;
  }
  paths.resize(kept);
  pathsAreStack_ = std::ranges::all_of(
      paths, [&](const Path& path) { return path.wait == Path::Wait::None && path.pc > pc; });
  if (!pathsAreStack_) return;
  std::ranges::sort(paths, std::greater(), &Path::pc);
  pathsAreStack_ = std::ranges::adjacent_find(paths, {}, &Path::pc) == paths.end();
}

inline void Warp::pushPath(uint32_t at, LaneMask lanes) {
  size_t above = paths.size();
  while (above > 0 && paths[above - 1].pc < at) --above;
  if (above > 0 && paths[above - 1].pc == at) {
    paths[above - 1].lanes |= lanes;
    return;
  }
  paths.emplace_back();
  for (size_t i = paths.size() - 1; i > above; --i) {
    paths[i].pc = paths[i - 1].pc;
    paths[i].lanes = paths[i - 1].lanes;
  }
  paths[above].pc = at;
  paths[above].lanes = lanes;
  joinPc = std::min(joinPc, at);
}

inline void Warp::popPath() {
  pc = paths.back().pc;
  active |= paths.back().lanes;
  paths.pop_back();
  joinPc = paths.empty() ? kNoJoin : paths.back().pc;
}

void Warp::reschedule() {
  turnBranches_ = 0;
  resume(0);
  if (active == 0 && live != 0) {
    state = State::Stuck;
    block->noteBlocked();
  }
}

void Warp::join() {
  if (pathsAreStack_) return popPath();
  pc = joinPc;
  resume(pc);
}

void Warp::awaitWholeWarp() {
  park({.pc = pc, .lanes = active, .wait = Path::Wait::WholeWarp});
  releaseIfWhole();
  reschedule();
}

void Warp::releaseIfWhole() {
  if (paths.size() == 1 && paths[0].wait == Path::Wait::WholeWarp && paths[0].lanes == live)
    paths[0].wait = Path::Wait::None;
}

void Warp::branchApart(LaneMask lanes, uint32_t target) {
  if (pathsAreStack_ && turnBranches_ == 0) [[likely]] {
    if (lanes == active) {
      pc = target;
      if (pc > joinPc) pushPath(pc, std::exchange(active, 0));
    } else if (pc != target) {
      const LaneMask behind = target < pc ? lanes : active & ~lanes;
      pushPath(std::max(pc, target), std::exchange(active, behind) & ~behind);
      pc = std::min(pc, target);
    }
    if (pc >= joinPc) popPath();
    return;
  }
  if (turnBranches_ != 0) --turnBranches_;
  const uint32_t lowest = lanes == active ? target : std::min(pc, target);
  if (lanes == active) {
    pc = target;
  } else {
    park({.pc = target, .lanes = lanes});
  }
  resume(turnBranches_ != 0 ? lowest : 0);
}

void Warp::chargeTrip(bool polls) {
  const LaneMask others = pathsAreStack_ ? live & ~active : waiting(Path::Wait::None);
  if (others == 0 || turnBranches_ != 0) return;
  // A loop that lanes keep leaving, such as a retried compare-and-swap, is making progress.
  if (const auto count = static_cast<uint8_t>(std::popcount(active)); count < fewestLanes_) {
    fewestLanes_ = count;
    patience_ = kPatience;
  }
  patience_ -= std::min(patience_, polls ? kPollingTripCost : 1);
  if (patience_ != 0 || !block->grid->config().sm.independentThreads) return;

  patience_ = kPatience;
  fewestLanes_ = kWarpSize;
  const unsigned lane = (nextTurn_ + std::countr_zero(std::rotr(others, nextTurn_))) % kWarpSize;
  nextTurn_ = static_cast<uint8_t>((lane + 1) % kWarpSize);
  const bool samePollers = std::exchange(lastPollers_, active) == active;
  turnLength_ = samePollers ? std::min<unsigned>(2 * turnLength_, kLongestTurn) : kShortestTurn;
  turnBranches_ = turnLength_;
  resume(std::ranges::find_if(paths, [&](const Path& path) { return path.lanes >> lane & 1; })->pc);
}

std::string Warp::placed(const Uop& uop, unsigned lane, const std::string& message) const {
  const Grid& grid = *block->grid;
  return fmt::format("{}: {}\n  in kernel {}, block {}, thread {}", grid.describeUop(indexOf(uop)),
                     message, grid.kernelName(), toString(block->index),
                     toString(grid.threadIndex(index, lane)));
}

void Warp::fault(const Uop& uop, unsigned lane, FaultKind kind, const std::string& message) const {
  throw KernelFault(kind, placed(uop, lane, message));
}

}  // namespace heddle::sim
