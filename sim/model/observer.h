#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "isa/type.h"
#include "sim/model/access_kind.h"
#include "sim/model/launch.h"

// Events of timed launches, for tools that study them. Times are the device's SM cycles. What an
// event refers to lasts only for the call.
namespace heddle::sim {

struct BlockId {
  uint64_t launch = 0;
  unsigned sm = 0;
  Dim3 index;
};

struct WarpId {
  BlockId block;
  unsigned index = 0;  // in its block
  unsigned slot = 0;   // in its SM; no other warp there has it until this one has ended
};

// A machine instruction that a warp issues.
struct Issue {
  WarpId warp;
  uint64_t cycle = 0;
  LaneMask lanes = 0;  // that are running, whether or not they pass its guard
  const Program& program;
  uint32_t uop = 0;  // index in Program::uops
  const Origin& origin;
  std::string_view machineOp;  // its name in the config
  // The cycles since the warp's last instruction, and this one's own.
  WarpStateCycles states;
};

// What one thread asks for. Global addresses are simulated ones, which for device memory are the
// program's pointers. Others count from the start of their space.
struct LaneAccess {
  uint64_t address = 0;
  uint8_t lane = 0;
  uint8_t bytes = 0;
  isa::StateSpace space = isa::StateSpace::Global;
};

// What is left of those after coalescing: part of a 128-byte line of global or local memory.
struct LineRequest {
  uint64_t address = 0;
  uint8_t sectors = 0;  // a bit for each 32 bytes
  AccessKind kind = AccessKind::Load;
};

struct MemoryUse {
  std::span<const LaneAccess> lanes;  // of ld, st, atom and red
  std::span<const LineRequest> lines;
  const Counters& counters;  // its requests, sectors, passes, bank conflicts and L1 hits
};

// sim/model/memory_events.h defines these.
struct L2Use;
struct DramUse;

// A device with observers simulates on one host thread, and they change no result. An SM's events
// come in order of time, but SMs take turns, each for a window of some hundred cycles.
class Observer {
 public:
  virtual ~Observer() = default;

  // False saves the cost of `issued` and `accessed`.
  virtual bool wantsInstructions() const { return true; }

  virtual void warpStarted(const WarpId& /*warp*/, uint64_t /*cycle*/) {}
  virtual void issued(const Issue& /*issue*/) {}
  // Follows `issued`, for an instruction that goes through the load-store unit.
  virtual void accessed(const Issue& /*issue*/, const MemoryUse& /*use*/) {}
  virtual void l2Accessed(const L2Use& /*use*/) {}
  virtual void dramAccessed(const DramUse& /*use*/) {}
  virtual void warpEnded(const WarpId& /*warp*/, uint64_t /*cycle*/) {}
  virtual void blockEnded(const BlockId& /*block*/, uint64_t /*start*/, uint64_t /*end*/) {}
};

}  // namespace heddle::sim
