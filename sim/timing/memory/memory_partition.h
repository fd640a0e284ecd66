#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "sim/execute/warps/processor.h"
#include "sim/timing/host/pool.h"
#include "sim/timing/memory/dram_channel.h"
#include "sim/timing/memory/interconnect.h"
#include "sim/timing/memory/request_coalescer.h"
#include "sim/timing/prefetch_unit.h"
#include "sim/timing/worker_stats.h"

namespace heddle::sim {

// Returns the mean time that a miss adds to that of an L2 hit, on an idle GPU.
Cycle meanDramCycles(const GpuConfig& config);

// An access that is not timed, and only keeps the L2's tags warm for later ones that are.
struct UntimedAccess {
  LineAccess access;
  unsigned sm = 0;
  // L2Cache::warm fills in the rest.
  Interconnect::Home home{};
  uint8_t dramReadSectors = 0;
  uint8_t dramWriteSectors = 0;
};

// A few slices of the L2 cache, and the DRAM channels behind them. The L2 is sectored and
// write-back, and a store allocates its sectors without reading them. A request goes through like
// this:
//
//   1. A read may join an earlier one in the RequestCoalescer, and then takes no bandwidth.
//   2. If its home slice is in the far half of the L2, it first visits that slice's twin in the
//      SM's own half. A read that hits the copy there is answered. Others go on over the link.
//   3. It takes its turn at the home slice's port, and looks up the tags. Evicting a dirty line
//      queues a DRAM write, and so does a write to a set that has `l2.dirty_ways` dirty lines.
//   4. Missing sectors take an MSHR and queue a DRAM read. With no MSHR free, the slice stalls.
//   5. The reply is posted once the sectors' time of arrival is known. Until the DramChannel has
//      scheduled the read, the request waits in its MSHR.
class MemoryPartition {
 public:
  // The partitions of one host thread share this memory, which keeps it in the host's cache.
  struct alignas(kHostLineBytes) Scratch {
    struct Write {
      WriteLog::Entry entry = WriteLog::kNone;
      uint32_t sm = 0;
    };
    std::vector<Write> writes;
    std::vector<L2Request> merged;
    PacedPrefetcher prefetcher;  // This fetches the next partition's state.
  };

  struct LoggedLoad {
    Tick arrival;
    MemoryAccess access;
    PrefetchUnit::Outcome outcome;
  };
  // What it keeps only for policies and observers.
  struct Watch {
    std::span<Observer* const> observers;
    bool logsLoads = false;
    std::vector<LoggedLoad> loads{};  // The L2Prefetcher takes these after each window.
    uint64_t issuedPrefetches = 0;
    uint64_t droppedPrefetches = 0;
  };

  // `logs` has the write log of each SM. The host thread `thread` gets this partition's statistics.
  MemoryPartition(const GpuConfig& config, unsigned index, unsigned thread,
                  Interconnect& interconnect, std::span<const WriteLog* const> logs,
                  Scratch& scratch, Arena& arena);

  // Commits the writes of the window that has just ended, and simulates up to `horizon`. Returns
  // when it next has something to do without new requests, or kNeverTick.
  Tick advance(Tick horizon);

  // Puts a line in its slice, as a copy from the host does.
  void preload(unsigned slice, LineNumber line, unsigned sectors);
  // Changes the tags as an SM's access would, in no time.
  void warm(UntimedAccess& untimed, UndoLog* undoLog);
  void flush();

  // Call this first if the Interconnect carries descriptions. The partition must not move again.
  void watch(std::span<Observer* const> observers, bool logsLoads);
  Watch& watched() { return *watch_; }
  void takePolicyCounts(std::vector<PolicyCount>& counts);

  // These only tune the host. They bring into its cache the tags that an access will need, and what
  // `advance` reads, in two stages.
  void prefetchTags(unsigned slice, LineNumber line) const { slices_[slice].tags.prefetch(line); }
  void prefetchTags(unsigned slice, LineNumber line, unsigned sm) const {
    slices_[slice].tags.prefetch(line, slices_[slice ^ (isFar(sm, slice) ? 1 : 0)].tags);
  }
  void prefetchParts() const;
  void prefetchQueues() const;

  // Returns how many lines it has allocated in its slices since the device was made.
  uint64_t linesAllocated() const { return linesAllocated_; }
  // Returns when its slices will have served all the requests that they have taken.
  Tick busyUntil() const;
  // Returns how much the L2 has evicted that its DRAM channels have yet to write.
  uint64_t queuedWriteBytes() const;
  // Appends, for each slice, the total time that its port has spent on requests.
  void listWork(std::vector<Tick>& work) const;

 private:
  // A request that waits in an MSHR. Its reply leaves after the data or `notBefore`, whichever is
  // later. `next` links the MSHR's list in `waiters_`.
  struct Waiter {
    Tick notBefore = 0;
    Tick transfer = 0;
    uint32_t l1Mshr = 0;
    uint32_t next = 0;
    uint16_t sm = 0;
    bool crosses = false;
  };
  // A miss status holding register, which tracks one read from DRAM.
  struct alignas(kHostLineBytes) Mshr {
    Tick doneAt = 0;  // This is kNeverTick until the channel has scheduled the read.
    WorkerStats* workerStats = nullptr;
    Waiter waiter;  // This is the first of a list.
    uint32_t lastWaiter = 0;
    bool hasWaiters = false;
    bool hitRow = false;
    bool isUnsettled = false;  // The read has been scheduled, but `settle` has yet to see that.
    Server answers;

    // Returns when a request that waited gets the data. Such requests read it one after another.
    Tick answer(Tick notBefore, Tick transfer) {
      return std::max(notBefore, answers.reserve(doneAt, transfer));
    }
  };
  struct Slice {
    Server port;
    Server link;    // This carries data to its twin in the other half.
    Tick work = 0;  // This is the port's busy time, without its stalls.
    Tick summedAt = 0;
    LineNumber lastAtomic = 0;  // Its atomic unit holds this line.
    uint32_t nextMshr = 0;
    // The MSHRs are used in turn, as a ring, and are made at the first miss. The lines that they
    // fetch are listed apart, since hits ask for nothing else.
    std::vector<Mshr> mshrs;
    std::vector<LineNumber> mshrLines;
    RequestCoalescer coalescer;
    CacheTags tags;
  };

  // Serves the requests that arrive before `horizon`, and holds over the others.
  void serveUntil(Tick horizon, std::span<const L2Request> fresh);
  void serve(const L2Request& request);
  // The host has a copy of the code for each kind, in which Load stands for any read.
  template <AccessKind kKind>
  void serveAs(const L2Request& request);
  // Shows a request to the policies and observers. Returns false for one from the L2's prefetcher,
  // which it serves itself.
  bool screen(const L2Request& request);
  // Gives the access to the replacement policies of the slice and its twin.
  void describe(unsigned slice, const MemoryAccess& access);
  void servePrefetch(const L2Request& request, unsigned missing);
  // Returns the line of the DRAM read with this tag.
  LineNumber lineOfRead(uint32_t tag) const;
  void commitWrites(std::span<const L2Request> fresh);
  // Finds the line in the slice, or allocates it and calls onEvict(the line that it replaced).
  template <class OnEvict>
  [[gnu::always_inline]] CacheLine& lineIn(unsigned slice, LineNumber number, OnEvict onEvict) {
    return slices_[slice].tags.findOrAllocate(number, [&](const CacheLine& evicted) {
      ++linesAllocated_;
      onEvict(evicted);
    });
  }
  // With two halves, the even SMs and the even slices make up one, and the odd ones the other. So
  // an SM's lowest bit differs from that of a far slice, and the slice's twin is `slice ^ 1`.
  bool isFar(unsigned sm, unsigned slice) const { return ((sm ^ slice) & (halves_ - 1)) != 0; }
  // Finds or allocates the line likewise, and writes back what that evicts.
  CacheLine& lineIn(unsigned slice, LineNumber number, Tick now, Counters& counters);
  // Queues a DRAM write of the line's dirty sectors.
  void writeBack(unsigned slice, CacheLine line, Tick now, Counters& counters);
  // Returns the line that must be written back before `line` may become dirty, if any.
  CacheLine* lineToClean(unsigned slice, const CacheLine& line) {
    if (line.dirty != 0 || dirtyWays_ == 0) return nullptr;
    return slices_[slice].tags.dirtyLineOver(dirtyWays_, line);
  }
  // Returns when a floating-point atomic that starts at `now` has its result.
  Tick sum(const L2Request& request, Slice& home, Tick now) const;
  // Takes an MSHR, and asks DRAM for the sectors.
  void fetch(unsigned slice, CacheLine& line, unsigned sectors, Tick now, const L2Request& request);
  // Replies once the line's sectors are there, and not before `notBefore`. It `crosses` if it
  // comes from the far half.
  void reply(const L2Request& request, Slice& home, const CacheLine& line, Tick notBefore,
             Tick transfer, bool crosses);
  // Posts a reply whose data is ready at that time.
  void post(uint32_t sm, uint32_t l1Mshr, bool crosses, Tick ready);
  // Invalidates the other half's copy of a line that has been written.
  void dropCopy(unsigned slice, CacheLine& line);
  DramChannel& channelOf(unsigned slice, LineNumber line);
  // Lets the channel serve one request.
  void stepChannel(DramChannel& channel);
  // Counts a read that the channel has just scheduled, and answers the requests that waited for it.
  // That may be put off until the MSHR is next used, which lets the host fetch it meanwhile.
  void settle(Mshr& mshr);
  // Widens a mask of sectors to whole DRAM bursts of `dram.access_size`.
  unsigned roundToBursts(unsigned sectors) const;

  // This only tunes the host, by bringing into its cache what `serve` will read.
  void prefetchFor(const L2Request& request) const;

  Interconnect& interconnect_;
  std::unique_ptr<Watch> watch_;
  Scratch& scratch_;
  std::span<const WriteLog* const> logs_;
  unsigned index_;
  unsigned thread_;
  unsigned halves_;
  unsigned mshrsPerSlice_;
  unsigned dirtyWays_;
  unsigned sectorsPerBurst_;
  Bytes sliceBytes_;
  unsigned interleaveShift_;
  IndexHash channelInHalf_;
  // The port takes at least this long for a request.
  Tick shortestRead_;
  Tick shortestWrite_;
  // These are the times of one sector: as a fill, at the port, on the link and in the atomic unit.
  Tick fillSectorTime_;
  Tick sectorTime_;
  Tick linkSectorTime_;
  Tick atomicTime_;
  Tick floatAtomicTime_;
  Tick atomicLineTime_;
  Tick farLatency_;
  Tick replyLatency_;
  uint64_t linesAllocated_ = 0;
  std::vector<Slice> slices_;
  std::vector<DramChannel> channels_;
  std::vector<L2Request> heldOver_;  // These arrive in later windows, and are in order.
  Pool<Waiter> waiters_;
  std::array<Mshr*, 8> unsettled_{};  // This is a ring of the latest that DRAM has scheduled.
  size_t readsScheduled_ = 0;
};

}  // namespace heddle::sim
