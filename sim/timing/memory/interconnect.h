#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "frontend/expression/expression.h"
#include "sim/model/config.h"
#include "sim/timing/host/arrival_sorter.h"
#include "sim/timing/host/calendar.h"
#include "sim/timing/host/mailboxes.h"
#include "sim/timing/memory/packets.h"

namespace heddle::sim {

// The crossbar between the SMs and the L2's slices.
//
// A request goes to the slice that `l2.slice_of` gives for its line, and takes
// `interconnect.latency` to get there. So does the reply on its way back. The crossbar itself never
// blocks. Bandwidth is limited at its ends, by each SM's ports (LoadStoreUnit), each GPC's link
// (GpcLinks) and each slice's port (MemoryPartition).
//
// Slices are grouped into partitions, which share nothing with each other. A partition has a slice,
// its twin in the L2's other half, their DRAM channels, and any other slices on those channels.
//
// It is also where packets pass from one host thread to another. Each SM and each partition belongs
// to a thread, and a call with a `thread` or an `sm` may be made only for that thread. Whatever the
// threads, packets come out in order of arrival.
class Interconnect {
 public:
  Interconnect(const GpuConfig& config, unsigned threads, bool isObserved = false);

  unsigned partitions() const { return partitions_; }
  unsigned threadOfSm(unsigned sm) const { return threadOfSm_[sm]; }
  // Returns how many adjacent threads have each GPC's SMs, unless the GPCs are spread over them
  // all.
  std::optional<unsigned> threadsPerGpc() const { return threadsPerGpc_; }
  // Returns the least time from a request's leaving an SM to its reply's arrival. An SM can run for
  // that long without hearing from anything else, so this bounds a window.
  Cycle roundTrip() const { return roundTrip_; }

  // The slice that a line belongs to.
  struct Home {
    uint16_t partition;
    uint16_t slice;
  };
  // Calls visit(i, the home of lineOf(i)) for each i below `count`. The host evaluates the hash far
  // faster for a batch of lines than for one at a time.
  template <class LineOf, class Visit>
  void forEachHome(size_t count, LineOf lineOf, Visit visit) const {
    std::array<int64_t, kBatchSize> batch;
    for (size_t first = 0; first < count; first += batch.size()) {
      const size_t size = std::min(batch.size(), count - first);
      for (size_t i = 0; i < size; ++i) batch[i] = int64_t{lineOf(first + i)} * kLineBytes;
      sliceOf_.evaluateEach(std::span(batch.data(), size));
      for (size_t i = 0; i < size; ++i) visit(first + i, homes_[batch[i]]);
    }
  }

  // From the SMs to the partitions.

  // Returns a request to fill in. It is routed with the next batch, or by `route`.
  L2Request& send(unsigned thread) {
    Port& port = ports_[thread];
    if (port.unroutedCount == kBatchSize) route(thread);
    return port.unrouted[port.unroutedCount++];
  }
  // This only tunes the host, and says that a load may soon send a request. Where a window has a
  // single one, the host would wait for the load's data and then again for the L2's tags. So it
  // asks for both at once, through `prefetchTags`.
  void expect(unsigned sm, LineNumber line) {
    if (ports_[threadOfSm_[sm]].expectsOne) prefetchHome(sm, line);
  }
  std::function<void(Home, LineNumber line, unsigned sm)> prefetchTags;
  // Call this for each thread once its SMs have run.
  void route(unsigned thread);
  // Adds the partitions that requests have been routed to since the last call.
  void listPartitionsWithRequests(IndexSet& partitions) { requests_.listReceivers(partitions); }
  // Returns those requests in order, however late they arrive. They last until the thread's next
  // call.
  std::span<const L2Request> takeRequests(unsigned thread, unsigned partition);
  // Calls visit(requests) with spans of them, and leaves them where they are.
  template <class Visit>
  void peekAtRequests(unsigned partition, Visit visit) const {
    requests_.forEachBatch(partition, visit);
  }

  // Only the L2's policies and observers want to know more of a request than its packet has. If
  // there are any, an SM describes each request that it sends, under the MSHR that tracks it.
  bool carriesDescriptions() const { return !descriptions_.empty(); }
  void describe(uint32_t l1Mshr, const MemoryAccess& access);
  const MemoryAccess& descriptionOf(const L2Request& request) const {
    return descriptions_[request.sm][request.l1Mshr];
  }

  // From the partitions to the SMs.

  void reply(unsigned thread, const L2Reply& reply) {
    replies_.post(thread, threadOfSm_[reply.sm], reply);
  }
  // Call this once the partitions have run, before any thread calls `deliverReplies`.
  void noteReplies() {
    threadsWithReplies_.clear();
    replies_.listReceivers(threadsWithReplies_);
  }
  // Brings the thread's SMs the replies that arrive before `end`.
  void deliverReplies(unsigned thread, Tick end);
  // Returns what has been brought to the SM, in no particular order.
  std::span<const L2Reply> peekAtReplies(unsigned sm) const { return inboxes_[sm].replies; }
  // Removes them and returns them in order. They last until the thread's next call.
  std::span<const L2Reply> takeReplies(unsigned sm);

  const Tick latency;

 private:
  static constexpr size_t kBatchSize = 128;

  // What one host thread keeps for itself.
  struct alignas(kHostLineBytes) Port {
    size_t unroutedCount = 0;
    bool expectsOne = false;
    std::optional<std::pair<LineNumber, Home>> expected;
    Calendar<L2Reply> laterReplies;
    ArrivalSorter<L2Request> requestSorter;
    ArrivalSorter<L2Reply> replySorter;
    std::array<L2Request, kBatchSize> unrouted;
  };
  struct alignas(kHostLineBytes) Inbox {
    std::vector<L2Reply> replies;
  };

  void prefetchHome(unsigned sm, LineNumber line);

  unsigned partitions_;
  Cycle roundTrip_;
  frontend::CompiledExpression sliceOf_;
  std::vector<Home> homes_;  // This is indexed by the slice's number in the GPU.
  std::vector<uint16_t> threadOfSm_;
  std::optional<unsigned> threadsPerGpc_;
  std::vector<Port> ports_;
  Mailboxes<L2Request> requests_;  // The receivers are partitions.
  Mailboxes<L2Reply> replies_;     // The receivers are threads.
  IndexSet threadsWithReplies_;
  std::vector<Inbox> inboxes_;  // There is one for each SM.
  std::vector<std::vector<MemoryAccess>> descriptions_;
};

}  // namespace heddle::sim
