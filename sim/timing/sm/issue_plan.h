#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/model/config.h"
#include "sim/model/program.h"
#include "sim/timing/sm/scoreboard.h"

namespace heddle::sim {

// Beside the config's units, a sub-core has these.
inline constexpr uint8_t kLoadStoreQueue = kMaxUnits;
inline constexpr uint8_t kNoUnit = kMaxUnits + 1;

// All that a scheduler needs to issue a micro-op. As in NVIDIA's machine code, dependences are
// worked out beforehand: a stall count covers the short, fixed latencies, and scoreboard slots the
// rest.
struct alignas(32) IssueInfo {
  uint32_t first = 0;     // the first micro-op at or after this one that is issued
  uint32_t next = 0;      // the distance to the first after it
  uint16_t waitsFor = 0;  // slots
  uint16_t stall = 1;     // cycles before the next can issue
  uint16_t latency = 0;
  uint16_t wgmmaCycles = 0;  // of a wgmma, which waits for the tensor core in a queue
  uint16_t unitBits = 0;     // the same as `units`
  std::array<uint16_t, 2> busy{};
  std::array<uint8_t, 2> units{kNoUnit, kNoUnit};
  // The slots of `waitsFor`, unless it has more.
  std::array<uint8_t, 2> waits{Scoreboard::kEmptySlot, Scoreboard::kEmptySlot};
  bool waitsForMore = false;
  uint8_t slot = Scoreboard::kIgnoredSlot;  // of its result
  uint8_t targetLatency = 0;                // of a branch, for results that its target needs
  Effect effect = Effect::Compute;
  uint8_t codeLine = 0;      // of the code
  uint8_t lastCodeLine = 0;  // that of the next micro-op that does more than compute

  bool hasSlot() const { return slot != Scoreboard::kIgnoredSlot; }
};

struct IssuePlan {
  static constexpr unsigned kMaxCodeLines = 32;

  std::vector<IssueInfo> uops;  // and one past the end
  // The instruction cache follows the code in equal pieces.
  unsigned codeLines = 1;
  Bytes codeLineBytes = 0;
  bool usesHeap = false;  // through malloc or free

  Bytes codeBytes() const { return codeLines * codeLineBytes; }
};

IssuePlan planIssue(const Program& program, const GpuConfig& config);

}  // namespace heddle::sim
