#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/execute/warps/processor.h"

namespace heddle::sim {

// The data of an asynchronous copy that has issued. Its addresses have been checked, and its time
// has been charged. `warp` is the one that is running, which need not be the one that issued it.
class Transfer {
 public:
  virtual ~Transfer() = default;
  // Takes the data out of shared memory, so that the program may use that again.
  virtual void readSource(Warp& /*warp*/) {}
  // Writes the destination, for these lanes of the instruction.
  virtual void land(Warp& warp, LaneMask lanes) = 0;
};

// The asynchronous copies that a block has not waited for yet.
//
// A copy moves its data as late as the program allows: when a thread waits for its group, or sees
// its mbarrier's phase complete. So a program that omits the wait gets stale data, as it may on a
// GPU. Where copies pile up without a wait, the oldest land early, to bound the memory they take.
class PendingCopies {
 public:
  // Made on first need, since most blocks have none.
  static PendingCopies& of(Block& block);

  // Copies that complete in groups. Each thread has groups of its own, of kind Copy and Bulk.
  void add(Warp& warp, AsyncKind kind, LaneMask lanes, std::unique_ptr<Transfer> transfer);
  void commit(const Warp& warp, AsyncKind kind, LaneMask lanes);
  // Lands the lanes' committed groups, but for the `newest`.
  void wait(Warp& warp, AsyncKind kind, LaneMask lanes, unsigned newest);
  // Only reads the sources of those bulk copies.
  void waitForSources(Warp& warp, LaneMask lanes, unsigned newest);

  // Copies that complete at one of this block's mbarriers.
  void add(Warp& warp, uint32_t mbarrier, uint32_t bytes, std::unique_ptr<Transfer> transfer);
  // The lanes' earlier cp.async instructions now also complete there.
  void track(Warp& warp, LaneMask lanes, uint32_t mbarrier);
  // A copy counts for the phase that its bytes are signalled in. They go to the oldest first.
  void noteSignal(uint32_t mbarrier, uint32_t bytes);
  void completePhase(uint32_t mbarrier);
  // The warp has seen a phase complete.
  void observe(Warp& warp, uint32_t mbarrier);

  // Lands what goes to global memory, when the block ends.
  void landStores(Warp& warp);
  // False if there was nothing to land.
  bool landAll(Warp& warp);

 private:
  struct Grouped {
    std::unique_ptr<Transfer> transfer;
    uint64_t number = 0;
    LaneMask lanes = 0;  // that have yet to land
    // Since it issued, those lanes have made so many commits together, and each so many more.
    uint8_t commonCommits = 0;
    bool hasOwnCommits = false;
    std::array<uint8_t, kWarpSize> ownCommits{};
    // Those of `among` that have made more than so many commits.
    LaneMask olderThan(unsigned newest, LaneMask among) const;
  };
  using Queue = std::vector<Grouped>;
  struct Signalled {
    std::unique_ptr<Transfer> transfer;
    uint32_t mbarrier = 0;
    uint32_t unsignalledBytes = 0;
    bool isComplete = false;
  };
  class EarlierCopies;

  Queue& queueOf(const Warp& warp, AsyncKind kind) {
    return queues_[warp.index][kind == AsyncKind::Bulk ? 1 : 0];
  }
  // Lands the lanes that due(copy) returns for each copy, oldest first.
  template <class Due>
  static void land(Warp& warp, Queue& queue, Due due);

  std::vector<std::array<Queue, 2>> queues_;  // by warp
  std::vector<Signalled> signalled_;
  uint64_t issued_ = 0;
};

}  // namespace heddle::sim
