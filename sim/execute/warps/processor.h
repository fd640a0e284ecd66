#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/execute/memory/write_log.h"
#include "sim/execute/warps/grid.h"
#include "sim/execute/warps/warp.h"

namespace heddle::sim {

class UndoLog;

// Sectors of one line of global or local memory that an instruction touches.
struct LineAccess {
  using Kind = AccessKind;
  uint64_t line = 0;  // the physical address over kLineBytes
  WriteLog::Entry write = WriteLog::kNone;
  uint8_t sectors = 0;
  Kind kind = Kind::Load;
  bool isLocal = false;
  uint8_t atomicPasses = 0;  // lanes that meet at one word take turns
};

// An mbarrier operation that happens when an asynchronous copy completes.
struct Signal {
  Block* block = nullptr;
  uint32_t address = 0;
  uint32_t arrivals = 0;
  uint32_t bytes = 0;
};

// Asynchronous instructions complete in groups, which each kind counts by itself.
enum class AsyncKind : uint8_t { Copy, Bulk, Matrix, Signalled, None };

// What the micro-op that was just executed asks of the timing model.
struct TimingRequest {
  enum class Wait : uint8_t {
    None,
    Fence,     // until the warp's earlier writes are visible to the whole GPU
    Result,    // until this access is back
    Group,     // until at most `amount` groups of kind `group` are pending
    Sources,   // likewise for bulk stores, but only until their data has left the SM
    Sleep,     // for `amount` nanoseconds
    Mbarrier,  // until Processor::wakeFromMbarrier, or for at most `amount` nanoseconds
  };
  std::vector<LineAccess> lines;
  std::vector<Signal> signals;
  std::vector<uint32_t> constantAddresses;  // distinct ones
  uint32_t sharedPasses = 0;
  uint32_t idealSharedPasses = 0;
  uint32_t sharedBytes = 0;  // moved in bulk, apart from those passes
  uint32_t l1Passes = 0;
  uint32_t amount = 0;
  bool remoteShared = false;
  bool commitsGroup = false;
  AsyncKind group = AsyncKind::None;
  Wait wait = Wait::None;

  void clear() {
    lines.clear();
    signals.clear();
    constantAddresses.clear();
    sharedPasses = idealSharedPasses = sharedBytes = l1Passes = 0;
    remoteShared = commitsGroup = false;
    group = AsyncKind::None;
    wait = Wait::None;
  }
};

// What runs warps, as their instructions see it: an SM, or a ClusterRunner.
class Processor {
 public:
  // What it wants of an instruction: its results, also its lines and passes, or the whole
  // TimingRequest.
  enum class Mode : uint8_t { Results, Lines, Timing };

  Processor(const DeviceResources& device, Mode mode, std::string& output)
      : timed(mode == Mode::Timing),
        listsLines(mode != Mode::Results),
        checks(device.findings != nullptr),
        recordsLanes(timed && std::ranges::any_of(device.observers, &Observer::wantsInstructions)),
        watchesAccesses(checks || recordsLanes || mode == Mode::Lines),
        banks(device.config.shared.banks),
        printed(output),
        memory_(device.memory) {}
  virtual ~Processor() = default;

  // A barrier with this many warps has let the warp go on.
  virtual void wake(Warp& warp, uint32_t participants, bool remote) = 0;
  // The mbarrier that the warp waits for has changed phase.
  virtual void wakeFromMbarrier(Warp& warp, bool remote) = 0;

  // The allocation that holds the address, or null.
  // `site` spreads a kernel's instructions, each of which tends to keep to one, over a small cache.
  const Allocation* allocationAt(Address address, uint32_t site) {
    Allocation& cached = recent_[site % kRecent];
    return cached.contains(address, 1) ? &cached : lookUp(address, cached);
  }
  // Call when the host may have released memory.
  void refreshAllocations() {
    if (std::exchange(generation_, memory_.generation()) != memory_.generation()) recent_ = {};
  }

  const bool timed;
  const bool listsLines;
  const bool checks;
  const bool recordsLanes;
  const bool watchesAccesses;  // to check them, record their lanes, or list lines without timing
  const uint32_t banks;
  bool wantsTurn = false;  // the running warp polls, so another should run
  uint64_t now = 0;        // in SM cycles
  TimingRequest request;
  WriteLog log;                // only when timed
  UndoLog* undoLog = nullptr;  // only with Mode::Lines
  std::string& printed;
  std::vector<std::byte> scratch;
  std::vector<LaneAccess> laneAccesses;  // for observers

 private:
  static constexpr unsigned kRecent = 32;
  const Allocation* lookUp(Address address, Allocation& cached) const {
    const Allocation* found = memory_.find(address);
    if (found != nullptr) cached = *found;
    return found;
  }

  const DeviceMemory& memory_;
  uint64_t generation_ = 0;
  std::array<Allocation, kRecent> recent_{};
};

}  // namespace heddle::sim
