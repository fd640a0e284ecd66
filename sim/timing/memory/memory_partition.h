#pragma once

#include <span>
#include <vector>

#include "sim/timing/host/pool.h"
#include "sim/timing/memory/dram_channel.h"
#include "sim/timing/memory/interconnect.h"
#include "sim/timing/memory/request_coalescer.h"

namespace heddle::sim {

// What a miss adds to the time of an L2 hit, on an idle GPU.
Cycle meanDramCycles(const GpuConfig& config);

// An access that only keeps the L2's tags up to date.
struct UntimedAccess {
  LineAccess access;
  unsigned sm = 0;
  // The rest is what became of it.
  Interconnect::Home home{};
  uint8_t dramReadSectors = 0;
  uint8_t dramWriteSectors = 0;
};

// L2 slices and the DRAM channels behind them. The L2 is write-back, and a store allocates its
// sectors without reading them. With two halves, each keeps copies of what its SMs read from or
// write to the other.
class MemoryPartition {
 public:
  // `logs` are the SMs'.
  MemoryPartition(const GpuConfig& config, unsigned index, unsigned thread,
                  Interconnect& interconnect, std::span<const WriteLog* const> logs, Arena& arena);

  bool hasWork(Tick horizon) const {
    return nextEvent_ < horizon || interconnect_.requests.hasMail(index_);
  }
  // Commits the writes of the window that has just ended, and simulates up to `horizon`.
  void advance(Tick horizon);

  // Puts a line in its slice, as a copy from the host does.
  void preload(unsigned slice, LineNumber line, unsigned sectors);
  // Changes the tags as an SM's access would, in no time.
  void warm(UntimedAccess& untimed, UndoLog* undoLog);
  void flush();
  // Into the host's cache, those that an SM's access will look at.
  void prefetchTags(unsigned slice, LineNumber line, unsigned sm) {
    slices_[slice].tags.prefetch(line);
    slices_[slice ^ ((sm ^ slice) & (halves_ - 1))].tags.prefetch(line);
  }

  // How many lines it has brought into its L2 slices since the device was made.
  uint64_t linesAllocated() const { return linesAllocated_; }
  // When its slices will have served the requests that they have taken.
  Tick busyUntil() const;
  // What the L2 has evicted, and its DRAM channels have yet to write.
  uint64_t queuedWriteBytes() const;
  // Appends the time for which each slice has ever been reserved.
  void listWork(std::vector<Tick>& work) const;

 private:
  struct Waiter {
    Tick notBefore = 0;
    Tick delay = 0;
    uint32_t l1Mshr = 0;
    uint32_t next = 0;
    uint16_t sm = 0;
  };
  struct Mshr {
    Tick doneAt = 0;  // kNeverTick until the channel has scheduled it
    WorkerStats* workerStats = nullptr;
    LineNumber line = 0;
    uint32_t firstWaiter = 0;
  };
  struct Slice {
    CacheTags tags;
    std::vector<Mshr> mshrs;  // the miss queue, used in turn
    RequestCoalescer coalescer;
    uint32_t nextMshr = 0;
    Server port;
    Tick work = 0;  // of the port, without its stalls
    Server link;    // to its twin
  };

  void serve(const L2Request& request);
  CacheLine& lineIn(unsigned slice, LineNumber number, CacheLine& evicted);
  // The same, writing back what it evicts.
  CacheLine& lineIn(unsigned slice, LineNumber number, Tick now, Counters& counters);
  void fetch(unsigned slice, CacheLine& line, unsigned sectors, Tick now, const L2Request& request);
  // Replies once the line's sectors are there.
  void reply(const L2Request& request, Slice& home, const CacheLine& line, Tick notBefore,
             Tick delay);
  void dropCopy(unsigned slice, CacheLine& line);
  DramChannel& channelOf(unsigned slice, LineNumber line);
  void stepChannel(DramChannel& channel);
  unsigned roundToBursts(unsigned sectors) const;

  Interconnect& interconnect_;
  std::span<const WriteLog* const> logs_;
  unsigned index_;
  unsigned thread_;
  unsigned halves_;
  unsigned sectorsPerBurst_;
  Bytes sliceBytes_;
  unsigned interleaveShift_;
  IndexHash channelInHalf_;
  Tick cycleTime_;
  Tick sectorTime_;
  Tick linkSectorTime_;
  Tick atomicTime_;
  Tick farLatency_;
  Tick replyLatency_;
  Tick nextEvent_ = kNeverTick;
  uint64_t linesAllocated_ = 0;
  std::vector<Slice> slices_;
  std::vector<DramChannel> channels_;
  std::vector<L2Request> queue_;
  std::vector<L2Request> merged_;
  Pool<Waiter> waiters_;
};

}  // namespace heddle::sim
