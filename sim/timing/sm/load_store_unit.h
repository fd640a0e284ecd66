#pragma once

#include <memory>
#include <vector>

#include "sim/execute/warps/access.h"
#include "sim/execute/warps/processor.h"
#include "sim/timing/host/pool.h"
#include "sim/timing/memory/interconnect.h"
#include "sim/timing/sm/constant_cache.h"
#include "sim/timing/sm/l1_policies.h"
#include "sim/timing/sm/sub_core.h"

namespace heddle::sim {

// Says where an SM is on the GPU, and which host thread simulates it.
struct SmPlace {
  unsigned index = 0;
  unsigned gpc = 0;
  unsigned thread = 0;
};

// What an SM's reply port did in one window.
struct ReplyPortUse {
  double fraction = 0;   // It was busy for this fraction of the window.
  Tick endsAt = 0;       // The last sector in its queue is through by then.
  unsigned sectors = 0;  // So many joined the queue.
};

// An SM's way to memory: the pipeline through shared memory and the L1, the constant cache, the TMA
// (the engine for bulk copies), the L1's MSHRs, and the ports to the crossbar. The L1 is
// write-through. A store to global memory allocates nothing, unlike one to local
// memory. A warp's access arrives already coalesced into lines, and goes through like this:
//
//   1. `access` gives it its passes through the pipeline, one in each cycle. Conflicts between the
//      banks of shared memory, or between those of the tags, cost further passes.
//   2. `loadLine` looks up each line of a load. Sectors that are already on their way wait in the
//      MSHR that fetches them.
//   3. `send` takes an MSHR for the missing sectors, or for a store or an atomic, and queues a
//      request at the port, from where the Interconnect takes it.
//   4. In a later window, `receive` passes the reply through the reply port, and tells the
//      scoreboard of each warp that waits for it.
//
// While the pipeline's queue or the MSHRs are full, `admitsAt` keeps the sub-cores from issuing.
class LoadStoreUnit {
 public:
  LoadStoreUnit(const GpuConfig& config, const SmPlace& place, Interconnect& interconnect,
                Arena& arena);

  // Empties the caches, and gives the L1 what shared memory leaves of it.
  void reset(Bytes carveout, Cycle coldMissLatency);

  // Takes in the replies that arrive in a new window. `unblocked` gets the warps that now know when
  // their waits end.
  void receive(Cycle start, Cycle end, std::vector<TimedWarp*>& unblocked);
  bool isBusy() const { return inFlight_ != 0; }
  // Returns whether `receive` has something to do in the next window even if no reply comes.
  bool needsNextWindow() const {
    return (mshrsInUse() >= mshrLimit_ && !isFullUntilReply()) ||
           replyPort_.freeAt > ticksOf(windowEnd_);
  }
  // Returns whether it admits no instruction until a further reply comes.
  bool isFullUntilReply() const { return inFlight_ >= mshrLimit_ + tmaMshrs_; }

  const ReplyPortUse& replyPortUse() const { return replyPortUse_; }
  // From now on, a sector takes at least this long, since its GPC's link is shared.
  void slowReplies(Tick sectorTime) { replySectorTime_ = std::max(ownSectorTime_, sectorTime); }

  // Starts a micro-op's accesses, and puts their ends in the warp's scoreboard.
  // Returns the cycle before which the warp cannot go on, even if it needs no result.
  Cycle access(const TimingRequest& request, TimedWarp& warp, unsigned slot, Cycle now,
               Counters& counters);
  ConstantCache& constants() { return constants_; }
  void takePolicyCounts(std::vector<PolicyCount>& counts);

  // Reserves passes in which a tensor core reads shared memory, and returns when they end.
  Cycle reservePipeline(uint32_t passes, Cycle now) {
    return pipelineFreeAt_ = std::max(now, pipelineFreeAt_) + passes;
  }

  // Returns when it has room for another instruction.
  Cycle admitsAt() const {
    const Cycle queued =
        std::max(pipelineFreeAt_ - std::min(pipelineFreeAt_, queueCycles_), sleptFullUntil_);
    return mshrsInUse() < mshrLimit_ ? queued : std::max(queued, mshrFreeAt());
  }

  // These only tune the host. They bring into its cache the MSHRs that this window's replies name,
  // and then the warps that wait in those.
  void prefetchMshrs() const;
  void prefetchWaiters() const;
  // This does the same for the tags and the data of a load that is being executed.
  void prefetchForLoad(const Spread& spread, std::span<const LineAccess> lines);
  // This does it for the L1's headers, if it has had many look-ups since the last call.
  void prefetchL1(PacedPrefetcher& prefetcher) {
    if (std::exchange(lookUps_, 0) >= kManyLookUps) l1_.prefetchHeaders(prefetcher);
  }

 private:
  static constexpr size_t kManyLookUps = 6;

  // A warp that waits in an MSHR, or none for a request that no warp awaits. Its slot is ready
  // `latency` after the reply. `next` links the MSHR's list in `waiters_`.
  struct Waiter {
    TimedWarp* warp = nullptr;
    uint32_t next = 0;
    uint32_t latency : 24 = 0;
    uint8_t slot : 7 = 0;
    bool usesTma : 1 = false;
  };
  // A miss status holding register, which tracks one request to the L2.
  struct Mshr {
    Cycle doneAt = kNever;  // This is kNever until the reply has been scheduled.
    WorkerStats* stats = nullptr;
    Waiter waiter;  // This is the first of a list.
    uint32_t lastWaiter = 0;
    LineNumber line = 0;
    uint8_t replySectors = 0;
    bool fillsL1 = false;
  };

  // An MSHR that knows its reply, and awaits it.
  struct Finishing {
    Cycle doneAt;
    uint32_t mshr;
    bool usesTma;
  };
  // What all the requests of one micro-op have in common.
  struct Origin {
    Waiter waiter;
    WorkerStats* workerStats;  // These are its launch's, indexed by host thread.
    Eviction l1Eviction;
    Eviction l2Eviction;
  };

  // These count only what `l1.miss_queue` limits.
  size_t mshrsInUse() const { return inFlight_ + finishing_.size() - tmaMshrs_; }
  Cycle mshrFreeAt() const;
  void freeFinishedMshrs(Cycle now);
  // Returns when the lines that need no reply are in the L1, which is `filled` at the earliest.
  Cycle accessLines(const TimingRequest& request, const Origin& origin, Cycle now, Cycle filled,
                    Counters& counters);
  Cycle loadLine(const LineAccess& access, const Origin& origin, Cycle now, Counters& counters);
  // Fetches what the prefetcher has asked for during a micro-op of this launch.
  void sendPrefetches(WorkerStats* workerStats, Cycle now);
  CacheLine& lineFor(LineNumber number);
  uint32_t send(const LineAccess& access, const Origin& origin, Cycle now);
  uint32_t tagPasses(const TimingRequest& request) const;
  Cycle retryAtomics(const TimingRequest& request, Cycle start);

  const GpuConfig& config_;
  Interconnect& interconnect_;
  uint16_t sm_;
  uint16_t gpc_;
  unsigned thread_;
  std::unique_ptr<L1Policies> policies_;  // The shipped configs have none.
  Tick requestSectorTime_;
  Tick shortestWrite_;
  Tick ownSectorTime_;
  Tick replySectorTime_ = ownSectorTime_;
  Cycle queueCycles_;
  size_t mshrLimit_;
  ReplyPortUse replyPortUse_;
  Cycle windowEnd_ = 0;
  Cycle sleptFullUntil_ = 0;  // Its SM skipped the windows up to then, with the MSHRs full.
  Cycle pipelineFreeAt_ = 0;
  Cycle tmaFreeAt_ = 0;
  Server requestPort_;
  Server replyPort_;
  size_t inFlight_ = 0;  // So many MSHRs do not yet know their replies.
  size_t tmaMshrs_ = 0;  // So many are the TMA's, which `l1.miss_queue` does not limit.
  std::vector<Finishing> finishing_;           // The earliest comes first.
  std::array<LineNumber, 16> recentGroups_{};  // The host has prefetched the tags of these lines.
  size_t lookUps_ = 0;
  IndexHash tagBankOf_;
  CacheTags l1_;
  ConstantCache constants_;
  // The compare-and-swap loops on a word succeed one at a time. This is a hash table of recent
  // ones.
  struct RetriedWord {
    uint32_t word = 0;
    Server updates;
  };
  std::vector<RetriedWord> retriedWords_;
  Pool<Mshr> mshrs_;
  Pool<Waiter> waiters_;
};

}  // namespace heddle::sim
