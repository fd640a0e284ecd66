#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/model/config.h"
#include "sim/model/eviction.h"
#include "sim/model/program.h"
#include "sim/timing/sm/code_layout.h"
#include "sim/timing/sm/scoreboard.h"

namespace heddle::sim {

// These two unit numbers follow those of the config's units.
inline constexpr uint8_t kLoadStoreQueue = kMaxUnits;
inline constexpr uint8_t kNoUnit = kMaxUnits + 1;
// This spares the host a branch. A micro-op that holds no unit holds this one, which none needs.
inline constexpr uint8_t kIgnoredUnit = kMaxUnits + 2;
// A micro-op that holds a unit for longer cannot be part of a sprint.
inline constexpr int16_t kLongestHold = 1 << 12;

// The micro-ops that a greedy scheduler is sure to issue straight after another of the same warp,
// since they wait for nothing and need no unit that can be busy. The host issues them in one step.
struct Streak {
  uint8_t issues = 0;
  uint8_t length = 0;  // The last of them is so many micro-ops ahead,
  uint8_t cycles = 0;  // and issues so much later.
  uint8_t stalledCycles = 0;
};

// All that a scheduler needs to issue a micro-op. Like the control bits of NVIDIA's machine code,
// it is worked out before the kernel runs: a stall count covers the short, fixed latencies, and
// scoreboard slots cover the rest. Micro-ops that ptxas would fuse away are not issued.
struct alignas(16) IssueInfo {
  uint32_t first = 0;        // This is the first issued micro-op at or after this one.
  uint32_t next = 0;         // The next issued one is this far ahead.
  uint16_t waitsFor = 0;     // It waits for these scoreboard slots.
  uint16_t stallCycles = 1;  // The warp's next micro-op issues at least so much later.
  uint16_t latency = 0;
  uint16_t wgmmaCycles = 0;        // A wgmma queues, and then takes the tensor core so long.
  uint16_t unitBits = 0;           // This has a bit for each of `units`.
  std::array<uint16_t, 2> busy{};  // It occupies each of `units` for so many cycles.
  std::array<uint8_t, 2> units{kNoUnit, kNoUnit};
  // These are the slots of `waitsFor`, unless it has more than two. They are faster on the host.
  std::array<uint8_t, 2> waits{Scoreboard::kEmptySlot, Scoreboard::kEmptySlot};
  bool waitsForMore : 1 = false;
  bool opensSlowPath : 1 = false;  // It is an Intrinsic::SlowPath.
  bool hasSystemScope : 1 = false;
  bool hasBankConflict : 1 = false;  // Reading its registers keeps the sub-core for another cycle.
  Eviction l1Eviction : 2 = Eviction::Normal;
  Eviction l2Eviction : 2 = Eviction::Normal;
  uint8_t slot = Scoreboard::kIgnoredSlot;  // Its result counts in this slot.
  uint8_t targetLatency = 0;  // A taken branch waits so long for results that its target needs.
  Effect effect = Effect::Compute;
  uint16_t run = 0;  // This indexes CodeLayout::runs.

  // The rest repeats or sums up the above, for the host's speed. A unit that is free again in the
  // next cycle holds nobody up, so these describe the first that it holds for longer, if any.
  uint16_t heldCycles = 0;
  int16_t heldBit = 0;
  uint8_t heldUnit = kIgnoredUnit;
  bool holdsBoth = false;
  // It only computes, and neither it nor the next one is of a rare kind. See Sm::sprint.
  bool maySprint = false;
  Streak streak;

  bool usesLoadStoreUnit() const { return units[1] == kLoadStoreQueue; }
  bool hasSlot() const { return slot != Scoreboard::kIgnoredSlot; }
};

struct IssuePlan {
  std::vector<IssueInfo> uops;  // It has one more entry than the program has micro-ops.
  CodeLayout code;
  bool usesHeap = false;  // The kernel calls malloc or free.
};

// Works out the units, stall counts and scoreboard slots of a kernel, as ptxas's last pass does.
IssuePlan planIssue(const Program& program, const GpuConfig& config);

}  // namespace heddle::sim
