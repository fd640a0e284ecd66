#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/execute/check/shadow_memory.h"
#include "sim/model/fibonacci_hash.h"

// Which accesses of a launch happen before which.
//
// Within a cluster this is exact, by vector clocks. A clock for a whole grid would grow with the
// square of its size, so between clusters each fence gets a number instead, and a warp that has
// synchronised with one fence counts as having done so with all earlier ones. That can hide a race
// between two parties that both use fences, but it never invents one.
//
// A write needs a fence before other clusters may count on it. A read does not, since it is over
// once its value is there: in-place algorithms rely on that. So for reads, each strong write counts
// as a fence, and the two kinds are numbered apart.
namespace heddle::sim {

// What has happened before some point of a warp's run.
struct Clock {
  uint32_t timeOf(uint16_t agent) const { return agent < times.size() ? times[agent] : 0; }
  void advance(uint16_t agent, uint32_t time);
  void merge(const Clock& other);

  std::vector<uint32_t> times;  // by agent of the cluster
  // For writes and for reads, the latest fence that it has learnt of through global memory,
  std::array<uint64_t, 2> acquiredFences{};
  // and the latest of its own cluster that it follows.
  std::array<uint64_t, 2> releasedFences{};
};

// The order between the clusters of a launch, for either writes or reads.
class FenceOrder {
 public:
  // What a cluster's fences have released so far, and the number of the last.
  struct Released {
    Clock clock;
    uint64_t fence = 0;
  };
  // Numbers a fence, which releases what a cluster's agents did up to these times.
  uint64_t fence(uint32_t cluster, const Clock& clock, Released& released);
  // Whether the fence with this number, or an earlier one, released the access.
  bool isReleased(const Access& access, uint64_t fence) const;

  // A strong write passes the writer's latest fence on to whoever reads the word strongly.
  void publish(uint64_t address, uint64_t fence);
  uint64_t publishedAt(uint64_t address) const;

 private:
  struct Release {
    uint32_t time;
    uint64_t fence;
  };
  static uint64_t keyOf(uint32_t cluster, uint16_t agent) {
    return uint64_t{cluster} << 16 | agent;
  }

  uint64_t fences_ = 0;
  std::unordered_map<uint64_t, std::vector<Release>> releases_;  // by agent, oldest first
  std::unordered_map<uint64_t, uint64_t> published_;             // by word
};

using GridOrdering = std::array<FenceOrder, 2>;

// The order within one cluster. Its warps are numbered through all its blocks.
class ClusterOrdering {
 public:
  // A bulk copy reads its source before it has written, and can be waited for either way.
  enum class Queue : uint8_t { Copies, BulkReads, BulkWrites, Matrices };

  ClusterOrdering(GridOrdering& grid, uint32_t cluster, unsigned warps);

  bool happensBefore(const Access& access, unsigned warp) const {
    const Clock& clock = clocks_[warp];
    if (access.cluster == cluster_) return access.time <= clock.timeOf(access.agent);
    const size_t kind = isRead(access.use) ? kReads : kWrites;
    return grid_[kind].isReleased(access, clock.acquiredFences[kind]);
  }

  // For an access that the warp makes now.
  Stamp now(unsigned warp);
  // Gives the warp's later accesses a later time.
  void tick(unsigned warp) { hasReleased_[warp] = true; }
  // Adds all that the warp has done or learnt to `clock`; and the reverse.
  void release(unsigned warp, Clock& clock);
  void acquire(unsigned warp, const Clock& clock) { clocks_[warp].merge(clock); }
  void fence(unsigned warp) { fence(warp, kWrites); }
  // The same through a word of memory. Within a cluster, that needs no fence.
  void releaseAt(unsigned warp, uint64_t address, bool isGlobal);
  void acquireAt(unsigned warp, uint64_t address, bool isGlobal);

  uint16_t addAgent();
  // For an asynchronous access. Warps with the same `owner` issue the same operations together.
  Stamp issue(unsigned warp, Queue queue, unsigned owner);
  void commit(unsigned warp, Queue queue);
  // Orders the warp after all its committed groups but the `newest`.
  void wait(unsigned warp, Queue queue, unsigned newest);
  // Adds all that the warp has issued to the queue to `clock`.
  void releaseIssued(unsigned warp, Queue queue, Clock& clock);

 private:
  static constexpr size_t kWrites = 0;
  static constexpr size_t kReads = 1;

  void fence(unsigned warp, size_t kind);
  struct QueueState {
    std::optional<uint16_t> agent;
    uint32_t issued = 0;
    std::deque<uint32_t> commits;  // how many had been issued at each
  };
  QueueState& stateOf(unsigned warp, Queue queue) {
    return queues_[warp * 4 + static_cast<unsigned>(queue)];
  }
  // Words share these by a hash, so that a histogram's million bins do not take a clock each.
  Clock& clockAt(uint64_t address) { return words_[fibonacciHash<10>(address / 4)]; }

  GridOrdering& grid_;
  uint32_t cluster_;
  uint16_t agents_;
  std::vector<Clock> clocks_;
  std::vector<bool> hasReleased_;  // or ticked, since the warp's last access
  std::array<FenceOrder::Released, 2> released_;
  std::unordered_map<uint32_t, Clock> words_;
  std::unordered_map<uint32_t, QueueState> queues_;
};

}  // namespace heddle::sim
