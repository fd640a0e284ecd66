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

struct L2Request {
  Tick arrival = 0;
  WorkerStats* workerStats = nullptr;  // of its launch, by host thread
  LineNumber line = 0;
  uint32_t l1Mshr = 0;  // the SM's name for it
  WriteLog::Entry write = WriteLog::kNone;
  uint16_t sm = 0;
  uint16_t slice = 0;  // within its partition
  uint16_t gpc = 0;
  uint8_t sectors = 0;
  LineAccess::Kind kind = LineAccess::Kind::Load;
  uint8_t atomicPasses = 0;

  bool operator<(const L2Request& other) const {
    return arrival != other.arrival ? arrival < other.arrival : sm < other.sm;
  }
};

struct L2Reply {
  Tick arrival = 0;
  uint32_t l1Mshr = 0;

  bool operator<(const L2Reply& other) const {
    return arrival != other.arrival ? arrival < other.arrival : l1Mshr < other.l1Mshr;
  }
};

// Messages on their way to a number of receivers. Each host thread posts to boxes of its own, and
// a receiver sorts what it takes, so the order does not depend on the threads.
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

// Where each line lives, and the crossbar between the SMs and those places. Each SM's ports bound
// its bandwidth, and the crossbar adds a fixed latency.
//
// A partition is the slices and DRAM channels that must be simulated together: a slice, its twin in
// the L2's other half, their channels, and any other slices on those channels.
class Interconnect {
 public:
  Interconnect(const GpuConfig& config, unsigned threads);

  struct Home {
    uint32_t partition;
    uint16_t slice;
  };
  // Calls visit(i, home of lineOf(i)) for each i below `count`.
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

  // The least time from a request's leaving to its reply's coming. That is how long an SM can run
  // without hearing from anything else.
  Cycle roundTrip() const { return roundTrip_; }

  const Tick latency;
  Mailboxes<L2Request> requests;  // by partition
  Mailboxes<L2Reply> replies;     // by SM

 private:
  unsigned partitions_;
  Cycle roundTrip_;
  frontend::CompiledExpression sliceOf_;
  std::vector<Home> homes_;  // by slice
};

}  // namespace heddle::sim
