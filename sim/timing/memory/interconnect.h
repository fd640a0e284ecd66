#pragma once

#include <cstdint>
#include <vector>

#include "frontend/expression/expression.h"
#include "sim/execute/warps/processor.h"
#include "sim/model/config.h"
#include "sim/timing/cache_tags.h"
#include "sim/timing/clock.h"
#include "sim/timing/worker_stats.h"

namespace heddle::sim {

// A packet from an SM to the L2, for some sectors of one line.
struct L2Request {
  Tick arrival = 0;
  WorkerStats* workerStats = nullptr;  // These are its launch's, indexed by host thread.
  LineNumber line = 0;
  uint32_t l1Mshr = 0;                      // The reply names this MSHR of the SM.
  WriteLog::Entry write = WriteLog::kNone;  // A write's data is here, in the SM's log.
  uint16_t sm = 0;
  uint16_t slice = 0;  // This counts within its partition.
  uint16_t gpc = 0;
  uint8_t sectors = 0;
  LineAccess::Kind kind = LineAccess::Kind::Load;
  uint8_t atomicPasses = 0;
  uint8_t bytesPerSector = 0;
  uint8_t floatBytes = 0;
  Eviction eviction = Eviction::Normal;

  bool operator<(const L2Request& other) const {
    return arrival != other.arrival ? arrival < other.arrival : sm < other.sm;
  }
};

// A packet back to the SM, which has a load's data or acknowledges a store.
struct L2Reply {
  Tick arrival = 0;
  uint32_t l1Mshr = 0;

  bool operator<(const L2Reply& other) const {
    return arrival != other.arrival ? arrival < other.arrival : l1Mshr < other.l1Mshr;
  }
};

// Carries messages between host threads from one step of a window to the next. Each thread posts to
// boxes of its own, so none needs a lock. A receiver sorts what it collects, so the order does not
// depend on the threads.
template <class Message>
class Mailboxes {
 public:
  Mailboxes(size_t receivers, unsigned threads) : boxes_(threads, std::vector<Box>(receivers)) {}

  Message& post(unsigned thread, size_t receiver, const Message& message) {
    return boxes_[thread][receiver].messages.emplace_back(message);
  }
  bool hasMail(size_t receiver) const {
    return std::ranges::any_of(boxes_,
                               [&](auto& boxes) { return !boxes[receiver].messages.empty(); });
  }
  // Appends the receiver's messages, in no particular order.
  void collect(size_t receiver, std::vector<Message>& into) {
    for (std::vector<Box>& boxes : boxes_) {
      std::vector<Message>& messages = boxes[receiver].messages;
      into.insert(into.end(), messages.begin(), messages.end());
      messages.clear();
    }
  }

 private:
  struct alignas(64) Box {
    std::vector<Message> messages;
  };
  std::vector<std::vector<Box>> boxes_;
};

// The crossbar between the SMs and the L2's slices.
//
// A request goes to the slice that `l2.slice_of` gives for its line, and takes
// `interconnect.latency` to get there. So does the reply on its way back. The crossbar itself never
// blocks. Bandwidth is limited at its ends, by each SM's ports (LoadStoreUnit), each GPC's link
// (GpcLinks) and each slice's port (MemoryPartition).
//
// Slices are grouped into partitions, which share nothing with each other. A partition has a slice,
// its twin in the L2's other half, their DRAM channels, and any other slices on those channels.
class Interconnect {
 public:
  Interconnect(const GpuConfig& config, unsigned threads);

  // The slice that a line belongs to.
  struct Home {
    uint32_t partition;
    uint16_t slice;
  };
  // Calls visit(i, the home of lineOf(i)) for each i below `count`. The host evaluates the hash far
  // faster for a batch of lines than for one at a time.
  template <class LineOf, class Visit>
  void forEachHome(size_t count, LineOf lineOf, Visit visit) const {
    std::array<int64_t, 64> batch;
    for (size_t first = 0; first < count; first += batch.size()) {
      const size_t size = std::min(batch.size(), count - first);
      for (size_t i = 0; i < size; ++i) batch[i] = int64_t{lineOf(first + i)} * kLineBytes;
      sliceOf_.evaluateEach(std::span(batch.data(), size));
      for (size_t i = 0; i < size; ++i) visit(first + i, homes_[batch[i]]);
    }
  }
  unsigned partitions() const { return partitions_; }

  // Returns the least time from a request's leaving an SM to its reply's arrival. An SM can run for
  // that long without hearing from anything else, so this bounds a window.
  Cycle roundTrip() const { return roundTrip_; }

  const Tick latency;
  Mailboxes<L2Request> requests;  // The receivers are partitions.
  Mailboxes<L2Reply> replies;     // The receivers are SMs.

 private:
  unsigned partitions_;
  Cycle roundTrip_;
  frontend::CompiledExpression sliceOf_;
  std::vector<Home> homes_;  // This is indexed by the slice's number in the GPU.
};

}  // namespace heddle::sim
