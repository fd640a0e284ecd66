#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <vector>

#include "sim/execute/warps/grid.h"
#include "sim/execute/warps/warp.h"

namespace heddle::sim {

class Checker;
class PendingCopies;
struct Cluster;

// Each warpgroup has a barrier of its own, after the kBarriersPerBlock that PTX names.
inline constexpr unsigned kWarpsPerGroup = 4;
inline constexpr unsigned kWarpgroupsPerBlock = 8;

// A running block. Its storage is kept for the next one.
struct Block {
  struct Barrier {
    // Lets the waiting warps go on. The instruction that arrives sets it.
    void (*release)(Block& block, Barrier& barrier) = nullptr;
    uint32_t arrivedWarps = 0;  // one bit each
    uint32_t waitingWarps = 0;
    uint16_t arrivals = 0;
    uint16_t expectedWarps = 0;  // 0 for all that have not exited
    uint16_t threads = 0;        // that took part in a reduction
    uint16_t votes = 0;
  };

  explicit Block(std::pmr::memory_resource* storage = std::pmr::get_default_resource());
  Block(Block&&) noexcept;
  ~Block();

  // `counts` has an entry for each of the program's PTX blocks.
  void start(Cluster& owner, unsigned rankInCluster, Processor& processor, ExecutionCount* counts);

  // One of its warps has stopped to wait, or ended. Throws if none in the cluster can go on.
  void noteBlocked();
  // Lets a blocked warp go on. `remote` says that another block's warp caused it.
  void wake(Warp& warp, uint32_t participants, bool remote = false);

  // Whether enough warps have exited to make up the barrier's count.
  bool mayLackOnlyExited(const Barrier& barrier) const;
  // For when no warp can come any more. Releases a barrier whose count lacks only warps that have
  // exited, or returns false if there is none.
  bool excuseExitedWarps();

  std::byte* sharedMemory() { return reinterpret_cast<std::byte*>(shared.data()); }

  Grid* grid = nullptr;
  Cluster* cluster = nullptr;
  uint32_t sharedBytes = 0;
  uint32_t rank = 0;
  uint32_t smIndex = 0;
  uint32_t liveWarps = 0;
  // These masks have a bit for each warp. The first has the warps that are suspended until an
  // mbarrier's phase ends. The second has those that arrived or polled, but have not seen it end.
  uint32_t mbarrierWaiters = 0;
  uint32_t warpsBeforeWait = 0;
  Dim3 index;
  std::pmr::vector<Row> shared;
  std::pmr::vector<Warp> warps;
  std::unique_ptr<PendingCopies> copies;  // null until it has one
  std::array<Barrier, kBarriersPerBlock + kWarpgroupsPerBlock> barriers;

 private:
  std::pmr::vector<Row> rows_;  // Each warp has its predicates here, and then its registers.
};

// Blocks that run at the same time and can reach each other's shared memory.
struct Cluster {
  // The blocks must be in place, and are started afterwards.
  void start(Grid& owner, uint64_t linearIndex);

  // Says who waits for what.
  [[noreturn]] void reportDeadlock() const;
  // A line for each group of warps, saying where it is.
  std::string describeWarps() const;

  Grid* grid = nullptr;
  Dim3 index;
  std::vector<Block*> blocks;
  std::shared_ptr<Checker> checker;  // with DeviceOptions::check
  uint32_t liveWarps = 0;
  uint32_t runningWarps = 0;
  uint32_t barrierArrivals = 0;
  uint32_t barrierPhase = 1;
  uint64_t clock = 0;  // of the SM that last acted in it, for timing what that does to the others
};

// The clusters that are running on a GPU.
struct Residents {
  std::vector<Cluster*> clusters;
  uint64_t waitingBlocks = 0;  // that have not started, for lack of room
};

}  // namespace heddle::sim
