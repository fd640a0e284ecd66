#pragma once

#include <chrono>
#include <cstdint>
#include <span>

#include "sim/execute/warps/block.h"

namespace heddle::sim {

// Finds that all the warps on a GPU poll memory which none of them will ever change.
//
// Each look is cheap while work gets done, because only one warp is watched. When that one spins,
// all are. They are stuck once each has gone round its loop unchanged in two looks running.
class DeadlockWatch {
 public:
  // `clusters` are all that are resident, and nothing may be on its way to them. Returns the
  // furthest memory that they poll in vain, or None while they may yet go on.
  SpinWatch::Reach look(std::span<Cluster* const> clusters);

  // Something else may have written memory, so what the warps have seen may be out of date.
  void noteOutsideWrite() { undisturbedRounds_ = 0; }
  // Whether all the trips that the last look rests on came after that.
  bool isUndisturbed() const { return undisturbedRounds_ >= 2; }
  // The wall time since a look first found them stuck.
  std::chrono::steady_clock::duration stuckFor() const {
    return std::chrono::steady_clock::now() - stuckSince_;
  }

  // Releases a barrier that lacks only exited warps, or else throws a KernelFault that says who
  // polls where.
  void resolve(const Residents& residents);

 private:
  void rest();
  void giveUp(std::span<Cluster* const> clusters);

  uint64_t watchedWarps_ = 0;  // 0 while only one is
  unsigned undisturbedRounds_ = 0;
  unsigned restLength_ = 0;  // in looks; it grows while warps are found at work
  unsigned restLeft_ = 0;
  std::chrono::steady_clock::time_point stuckSince_;
};

}  // namespace heddle::sim
