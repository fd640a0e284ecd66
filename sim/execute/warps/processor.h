#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/execute/memory/write_log.h"
#include "sim/execute/warps/access_tracker.h"
#include "sim/execute/warps/grid.h"
#include "sim/execute/warps/warp.h"

namespace heddle::sim {

class UndoLog;

// The sectors that one instruction touches in one line of global or local memory. The coalescer
// makes these from the lanes' addresses, and each becomes at most one request to the L2.
struct LineAccess {
  using Kind = AccessKind;
  uint64_t line = 0;  // This is the physical address divided by kLineBytes.
  WriteLog::Entry write = WriteLog::kNone;
  uint8_t sectors = 0;
  Kind kind = Kind::Load;
  bool isLocal = false;
  uint8_t atomicPasses = 0;               // Lanes that update the same word need a pass each.
  uint8_t bytesPerSector = kSectorBytes;  // A store writes so much of its sectors, on average.
  uint8_t floatBytes = 0;  // This is the size of the numbers of a floating-point atomic.
};

// An mbarrier operation that happens when an asynchronous copy completes.
struct Signal {
  Block* block = nullptr;
  uint32_t address = 0;
  uint32_t arrivals = 0;
  uint32_t bytes = 0;
};

// Asynchronous instructions complete in groups, and each kind has its own sequence of them.
enum class AsyncKind : uint8_t {
  Copy,       // This is cp.async.
  Bulk,       // These are the TMA's copies that complete in a bulk group.
  Matrix,     // This is wgmma.
  Signalled,  // These are the copies and stores that complete at an mbarrier.
  None,
};

// What the micro-op that was just executed asks of the timing model. Its handler fills this in, and
// Sm::serveRequest turns it into time. A pass is one cycle of the L1's and shared memory's banks.
struct TimingRequest {
  // Says what the warp must wait for before it issues again.
  enum class Wait : uint8_t {
    None,
    Fence,     // Its earlier writes must be visible to the whole GPU.
    Result,    // This access must have come back.
    Group,     // At most `amount` groups of the kind `group` may be pending.
    Sources,   // The same holds for bulk stores, but their data need only have left the SM.
    Sleep,     // It sleeps for `amount` nanoseconds.
    Mbarrier,  // It waits for Processor::wakeFromMbarrier, but at most `amount` nanoseconds.
  };
  std::vector<LineAccess> lines;
  std::vector<Signal> signals;
  std::vector<uint32_t> constantAddresses;  // No address is listed twice.
  // A shared atomic that the machine does in a compare-and-swap loop lists each lane's word. Lanes
  // that meet at a bank fail and try again, which takes `retryTrips` trips by itself.
  std::vector<uint32_t> retriedWords;
  uint32_t retryTrips = 0;
  static constexpr uint32_t kPassesPerTrip = 3;  // One loads, and two compare and swap.
  uint32_t sharedPasses = 0;
  uint32_t idealSharedPasses = 0;  // It would take this many without bank conflicts.
  uint32_t sharedBytes = 0;        // A bulk copy moves these, on top of the passes.
  uint32_t l1Passes = 0;           // For a tensor copy, these are the rows of its box.
  uint32_t amount = 0;
  bool remoteShared = false;  // It reaches the shared memory of another block in its cluster.
  bool commitsGroup = false;
  AsyncKind group = AsyncKind::None;
  Wait wait = Wait::None;

  void clear() {
    lines.clear();
    signals.clear();
    constantAddresses.clear();
    retriedWords.clear();
    sharedPasses = idealSharedPasses = sharedBytes = l1Passes = 0;
    remoteShared = commitsGroup = false;
    group = AsyncKind::None;
    wait = Wait::None;
  }
};

// What runs warps, as their instructions see it: an SM, or a ClusterRunner.
class Processor {
 public:
  // Says how much the processor wants of each instruction: only its results, also its lines and
  // passes, or the whole TimingRequest.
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

  // This only tunes the host. A timed load from global memory is about to read its data, and has
  // added its lines to the request from this index on.
  virtual void expectLoad(const Spread& /*spread*/, size_t /*firstLine*/) {}
  // So does this. It lets the processor choose when to copy that data into the registers.
  using Transfer = void (*)(Warp& warp, const Uop& uop, const Spread& spread);
  virtual void loadLater(Warp& warp, const Uop& uop, const Spread& spread, Transfer transfer) {
    transfer(warp, uop, spread);
  }

  // Returns the allocation that holds the address, or null. An instruction tends to keep to one
  // allocation, so the host caches the last one by `site`, which stands for the instruction.
  const Allocation* allocationAt(Address address, uint32_t site) {
    Allocation& cached = recent_[site % kRecent];
    return cached.contains(address, 1) ? &cached : lookUp(address, cached);
  }
  // Code that finds global memory by `allocationAt` alone must call these before it touches it.
  // `requirePlace` and `forEachSpread` tell the tracker themselves.
  void noteRead(const std::byte* host, size_t bytes) const {
    if (tracker != nullptr) tracker->noteRead(host, bytes);
  }
  void noteWrite(std::byte* host, size_t bytes) const {
    if (tracker != nullptr) tracker->noteWrite(host, bytes);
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
  WriteLog log;                      // only when timed
  UndoLog* undoLog = nullptr;        // only with Mode::Lines
  AccessTracker* tracker = nullptr;  // only with Mode::Results
  std::string& printed;
  std::vector<std::byte> scratch;
  std::vector<LaneAccess> laneAccesses;  // for observers

 private:
  static constexpr unsigned kRecent = 32;
  const Allocation* lookUp(Address address, Allocation& cached) const {
    const std::optional<Allocation> found = memory_.findWithPadding(address);
    return found ? &(cached = *found) : nullptr;
  }

  const DeviceMemory& memory_;
  uint64_t generation_ = 0;
  std::array<Allocation, kRecent> recent_{};
};

}  // namespace heddle::sim
