#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/execute/check/grid_checker.h"
#include "sim/execute/check/undefined_values.h"
#include "sim/execute/warps/block.h"

namespace heddle::sim {

struct Place;
struct Spread;

// Carries out `--check` for one cluster. Handlers tell it of each access and each synchronisation.
//
// Two accesses by different warps race if neither happens before the other (see ordering.h), and
// their uses conflict. An asynchronous access is checked as it issues, but has happened only for
// those who follow a wait for it.
class Checker {
 public:
  Checker(const Cluster& cluster, uint32_t clusterNumber);

  static Checker& of(const Warp& warp) { return *warp.block->cluster->checker; }
  UndefinedValues& undefinedValuesOf(const Warp& warp) { return warps_[numberOf(warp)].undefined; }

  // Reports a finding, unless that line has had one of its kind.
  void report(const Site& site, FindingKind kind, const std::string& message);

  // In memory_checks.cc.
  void access(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
              const Touch& touch);
  void access(Warp& warp, const Uop& uop, const Spread& spread, Touch touch);
  // The bytes hold nothing that a program may use.
  void undefine(const Place& place, uint64_t offset, uint64_t bytes);

  // Barriers, fences and exits. `waiting` has a bit for each warp of the block.
  void arrive(const Warp& warp, unsigned barrier);
  void complete(const Block& block, unsigned barrier, uint32_t waiting, bool countsExited);
  void arriveAtCluster(const Warp& warp);
  void completeCluster();
  void passCluster(const Warp& warp);
  void fence(const Warp& warp) { ordering_.fence(catchUp(warp)); }
  void exit(const Warp& warp);

  // Groups of asynchronous operations.
  using Queue = ClusterOrdering::Queue;
  Stamp issue(const Warp& warp, Queue queue);
  void commit(const Warp& warp, Queue queue) { ordering_.commit(numberOf(warp), queue); }
  void wait(const Warp& warp, Queue queue, unsigned newest);

  // In mbarrier_checks.cc. Each place is that of an mbarrier.
  void initialise(const Site& site, const Place& place);
  void invalidate(const Site& site, const Place& place);
  void update(const Site& site, const Place& place);
  // The current phase now waits for the warp's earlier cp.async instructions.
  void trackCopies(const Site& site, const Place& place);
  // For a copy that will signal it.
  Stamp issue(const Site& site, const Place& place);
  void completePhase(const Block& block, uint32_t address);
  void test(const Site& site, const Place& place, bool isComplete);

 private:
  struct BlockState {
    std::vector<std::byte> written;  // nonzero for each byte of shared memory that is defined
    std::array<Clock, kBarriersPerBlock + kWarpgroupsPerBlock> barriers;
    Clock exited;
    std::map<uint16_t, Access> visits;  // the latest access by each agent of another block
  };
  struct MbarrierState {
    uint16_t agent = 0;
    uint32_t phases = 0;  // that have completed, through all its initialisations
    bool isValid = false;
    Clock current;
    Clock completed;
    std::map<unsigned, LaneMask> pollingLanes;  // by warp
  };

  struct LateRead {
    Access access;
    uint64_t address;
    uint64_t bytes;
    uint32_t window;
  };

  struct HeldRace {
    uint32_t uop;
    uint32_t earlierUop;
    std::string message;
  };
  struct WarpRecord {
    UndefinedValues undefined;
    std::vector<LateRead> lateReads;
    std::array<uint64_t, kWarpSize> lastRead{};  // of global memory, if nothing came since
    uint32_t lastEffect = 0;                     // the time of its last write
    std::vector<HeldRace> heldRaces;
  };

  void noteEffect(unsigned warp);
  // Brings the warp's clock up to date, and returns its number.
  unsigned catchUp(const Warp& warp);
  unsigned numberOf(const Warp& warp) const {
    return warp.block->rank * grid_.warpsPerBlock + warp.index;
  }
  // An address in the shared memory of the whole cluster.
  static uint64_t clusterAddress(const Block& block, uint64_t address) {
    return uint64_t{block.rank} << kClusterRankShift | address;
  }
  MbarrierState& mbarrierAt(const Block& block, uint32_t address);
  MbarrierState& useMbarrier(const Site& site, const Place& place, Use use);

  bool isMark(const Warp& warp, const Spread& spread, Use use);
  Access accessBy(const Site& site, const Touch& touch);
  void access(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
              const Touch& touch, const Access& made);
  void checkRange(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
                  const Access& access, const Touch& touch);
  void checkCell(const Site& site, const Place& place, uint64_t address, ShadowMemory::Cell& cell,
                 const Access& access);
  bool isOrdered(const Access& earlier, const Access& access) const;
  bool conflicts(const Access& earlier, const Access& access, isa::StateSpace space) const;
  void remember(ShadowMemory::Cell& cell, const Access& access, bool seesValue) const;
  void checkDefined(const Site& site, const Place& place, uint64_t offset, uint64_t bytes,
                    const Touch& touch);
  bool followsData(const Place& place, uint64_t offset);
  std::byte* writtenAt(const Place& place);
  void visit(const Block& owner, const Access& access);
  void reportRace(const Site& site, const Place& place, uint64_t address, const Access& access,
                  const Access& earlier);
  void reportLateVisit(const Block& owner, const Access& access);
  std::string describeThread(const Access& access, uint64_t address) const;

  const Cluster& cluster_;
  const Grid& grid_;
  GridChecker& launch_;
  const uint32_t clusterNumber_;
  ClusterOrdering ordering_;
  ShadowMemory sharedMemory_;
  std::vector<BlockState> blocks_;
  std::vector<WarpRecord> warps_;
  std::map<uint64_t, MbarrierState> mbarriers_;
  Clock clusterArrivals_;
  Clock clusterCompleted_;
};

}  // namespace heddle::sim
