#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "sim/execute/warps/spin_watch.h"
#include "sim/model/fault.h"
#include "sim/model/launch.h"
#include "sim/model/uop.h"

namespace heddle::sim {

struct Block;
struct Exchange;
class Processor;
class Warp;

// Finishes a warp-level instruction for `lanes`, once all the lanes that it names have come.
using CollectiveStep = void (*)(Warp& warp, const Uop& uop, const Exchange& exchange,
                                LaneMask lanes);

// Lanes of a warp that are not running at present.
struct Path {
  enum class Wait : uint8_t {
    None,
    WholeWarp,   // for every other lane to reach the same micro-op
    Barrier,     // for every other lane to reach a barrier of the block or cluster
    Collective,  // for the lanes in their member masks
  };
  uint32_t pc = 0;  // the next micro-op, or the one that they wait in
  LaneMask lanes = 0;
  Wait wait = Wait::None;
  CollectiveStep finish = nullptr;
};

// A warp's architectural state, and its divergence. Of the paths that can run, the one at the
// lowest index does, until it reaches the next: so paths merge as early as they can.
class Warp : public WarpRegisters {
 public:
  enum class State : uint8_t {
    Running,
    AtBarrier,
    AtClusterBarrier,
    Stuck,  // all its lanes wait for each other
    Exited,
  };
  static constexpr uint32_t kNoJoin = std::numeric_limits<uint32_t>::max();

  static Warp& of(WarpRegisters& registers) { return static_cast<Warp&>(registers); }

  void start(Block& owner, unsigned indexInBlock, LaneMask lanes);

  uint32_t indexOf(const Uop& uop) const { return static_cast<uint32_t>(&uop - uops); }
  bool diverged() const { return active != live; }
  bool othersCanRun() const;

  // Sends `lanes` to `target`; the other active lanes go on at `pc`.
  void branch(LaneMask lanes, uint32_t target) {
    if (lanes == live) {
      pc = target;
    } else {
      branchApart(lanes, target);
    }
  }
  // Counts a trip round a loop against the lanes that are kept waiting, and gives them a turn when
  // they have waited long.
  void chargeTrip(bool polls);
  // Takes `lanes` out of the running path. Call `reschedule` afterwards.
  void park(const Path& path);
  // Chooses the path to run.
  void reschedule();
  // The running path has reached `joinPc`.
  void join();
  // Holds the running lanes at their pc until the whole warp is there.
  void awaitWholeWarp();
  // Lets those lanes go on, if no others are left to come.
  void releaseIfWhole();
  // Lanes that wait in this way, on any path.
  LaneMask waiting(Path::Wait wait) const;

  // The message, with the line and the thread that it is about.
  std::string placed(const Uop& uop, unsigned lane, const std::string& message) const;
  // Ends the launch with such a message.
  [[noreturn]] void fault(const Uop& uop, unsigned lane, FaultKind kind,
                          const std::string& message) const;

  const Uop* uops = nullptr;
  uint32_t pc = 0;
  uint32_t joinPc = kNoJoin;  // where the next path waits
  LaneMask live = 0;
  State state = State::Exited;
  bool waitedOnce = false;     // the micro-op at `pc` has had the wait that it asked for
  uint8_t index = 0;           // in its block
  uint8_t slot = 0;            // in its SM
  bool pollsMbarrier = false;  // its last wait for one failed
  uint32_t loopEnd = 0;        // the micro-op after the last loop that it has been round
  uint32_t clusterPhase = 0;   // that its last arrival belongs to
  uint64_t executed = 0;       // micro-ops, roughly, with those that only take time
  ExecutionCount* blockCounts = nullptr;
  Processor* processor = nullptr;
  Block* block = nullptr;
  SpinWatch spin;
  std::vector<Path> paths;
  std::vector<Path> barrierArrivals;  // the `bar.red` micro-ops that await their result
  std::vector<Row> local;             // word by word, as far as it has been used
  uint32_t awaitedBarrier = 0;        // its number, or an mbarrier's address

 private:
  void branchApart(LaneMask lanes, uint32_t target);
  // Runs the lowest path at or after `from`.
  void resume(uint32_t from);
  // These two need the paths to be a stack. The first adds one, and the second runs the top one.
  void pushPath(uint32_t at, LaneMask lanes);
  void popPath();

  // As a rule all the paths can run and lie ahead of the running one. They are then kept sorted,
  // with the lowest last, which spares the host a search at each branch.
  bool pathsAreStack_ = true;
  uint32_t patience_ = 0;
  LaneMask lastPollers_ = 0;
  uint8_t turnLength_ = 0;
  uint8_t fewestLanes_ = 0;
  uint8_t turnBranches_ = 0;  // left to a path that runs out of order
  uint8_t nextTurn_ = 0;
};

}  // namespace heddle::sim
