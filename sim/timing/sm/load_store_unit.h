#pragma once

#include <vector>

#include "sim/timing/host/pool.h"
#include "sim/timing/memory/interconnect.h"
#include "sim/timing/sm/constant_cache.h"
#include "sim/timing/sm/sub_core.h"

namespace heddle::sim {

// Where an SM is on the GPU, and which host thread simulates it.
struct SmPlace {
  unsigned index = 0;
  unsigned gpc = 0;
  unsigned thread = 0;
};

// An SM's way to memory: the pipeline through shared memory and the L1, the constant cache, the
// bulk copy engine, the miss queue, and the ports to the interconnect.
//
// The L1 is write-through for global memory, where a store allocates nothing, and write-back for
// local memory.
class LoadStoreUnit {
 public:
  LoadStoreUnit(const GpuConfig& config, const SmPlace& place, Interconnect& interconnect,
                Arena& arena);

  // Empties the caches, and gives the L1 what shared memory leaves of it.
  void reset(Bytes carveout, Cycle coldMissLatency);

  // Takes in the replies that arrive in a new window. `unblocked` gets the warps that now know when
  // their waits end.
  void receive(Cycle start, Cycle end, std::vector<TimedWarp*>& unblocked);
  // At the end of the window.
  void postRequests();
  bool isBusy() const { return inFlight_ != 0; }

  // The share of this window for which its reply port is at work.
  double replyPortUse() const { return replyPortUse_; }
  // The sectors that have joined the port's queue in this window, and when the last is through.
  unsigned repliedSectors() const { return repliedSectors_; }
  Tick repliesEndAt() const { return replyPort_.freeAt; }
  // From the next window, a sector takes at least this long, since its GPC's link is shared.
  void slowReplies(Tick sectorTime) { replySectorTime_ = std::max(ownSectorTime_, sectorTime); }

  // Starts a micro-op's accesses, and puts their ends in the warp's scoreboard.
  void access(const TimingRequest& request, TimedWarp& warp, unsigned slot, Cycle now,
              Cycle extraLatency, Counters& counters);

  // Takes passes over the banks for a tensor core, and returns when they end.
  Cycle reservePipeline(uint32_t passes, Cycle now) {
    return pipelineFreeAt_ = std::max(now, pipelineFreeAt_) + passes;
  }

  // When it has room for another instruction.
  Cycle admitsAt() const;

 private:
  struct Waiter {
    TimedWarp* warp = nullptr;
    uint32_t next = 0;
    uint32_t latency : 24 = 0;
    uint8_t slot : 7 = 0;
    bool usesTma : 1 = false;
  };
  struct Mshr {
    Cycle doneAt = kNever;  // until its reply is known
    WorkerStats* stats = nullptr;
    Waiter waiter;  // the first of a list
    LineNumber line = 0;
    uint8_t replySectors = 0;
    bool fillsL1 = false;
  };

  Cycle loadLine(const LineAccess& access, const Waiter& waiter, Cycle now, Counters& counters);
  CacheLine& lineFor(LineNumber number, TimedWarp& warp, Cycle now);
  uint32_t send(const LineAccess& access, const Waiter& waiter, Cycle now);
  uint32_t tagPasses(const TimingRequest& request) const;

  const GpuConfig& config_;
  Interconnect& interconnect_;
  uint16_t sm_;
  uint16_t gpc_;
  unsigned thread_;
  Tick requestSectorTime_;
  Tick ownSectorTime_;
  Tick replySectorTime_ = ownSectorTime_;
  double replyPortUse_ = 0;
  unsigned repliedSectors_ = 0;
  Cycle windowEnd_ = 0;
  Cycle pipelineFreeAt_ = 0;
  Cycle tmaFreeAt_ = 0;
  Server requestPort_;
  Server replyPort_;
  size_t lookUps_ = 0;               // in the L1, in this window
  size_t inFlight_ = 0;              // misses whose replies are not yet known
  size_t tmaMshrs_ = 0;              // of either kind: the copy engine has its own queue
  std::vector<uint32_t> finishing_;  // those whose replies are known, until they have come
  std::vector<L2Reply> replies_;     // for later windows
  std::vector<L2Request> outgoing_;
  IndexHash tagBankOf_;
  CacheTags l1_;
  ConstantCache constants_;
  Pool<Mshr> mshrs_;
  Pool<Waiter> waiters_;
};

}  // namespace heddle::sim
