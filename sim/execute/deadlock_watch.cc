#include "sim/execute/deadlock_watch.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/execute/warps/processor.h"

namespace heddle::sim {
namespace {

using Reach = SpinWatch::Reach;

constexpr uint32_t kRepeats = 2;
constexpr unsigned kLongestRest = 8;
constexpr size_t kDescribedClusters = 2;

template <class Visit>
void forEachLiveWarp(std::span<Cluster* const> clusters, Visit visit) {
  for (const Cluster* cluster : clusters) {
    for (Block* block : cluster->blocks) {
      for (Warp& warp : block->warps) {
        if (warp.state != Warp::State::Exited) visit(warp);
      }
    }
  }
}

}  // namespace

void DeadlockWatch::rest() { restLeft_ = restLength_ = std::min(restLength_ + 1, kLongestRest); }

void DeadlockWatch::giveUp(std::span<Cluster* const> clusters) {
  watchedWarps_ = undisturbedRounds_ = 0;
  rest();
  forEachLiveWarp(clusters, [](Warp& warp) { warp.spin.stop(); });
}

Reach DeadlockWatch::look(std::span<Cluster* const> clusters) {
  if (clusters.empty()) return Reach::None;
  if (restLeft_ != 0) {
    --restLeft_;
    return Reach::None;
  }
  uint64_t live = 0;
  for (const Cluster* cluster : clusters) live += cluster->liveWarps;

  if (watchedWarps_ == 0) {
    // A warp that was watched before may be at a barrier just now, but is part of the same loop.
    Warp* sentinel = nullptr;
    forEachLiveWarp(clusters.first(1), [&](Warp& warp) {
      const bool spins = !warp.spin.isLost(warp) && warp.spin.repeats >= kRepeats;
      if (spins || (sentinel == nullptr && warp.state == Warp::State::Running)) sentinel = &warp;
    });
    if (sentinel == nullptr) return Reach::None;
    if (sentinel->spin.isLost(*sentinel)) {
      sentinel->spin.start();
      rest();
    }
    if (sentinel->spin.repeats < kRepeats) return Reach::None;
    watchedWarps_ = live;
    forEachLiveWarp(clusters, [](Warp& warp) {
      warp.spin.start();
      warp.spin.executed = warp.executed;
    });
    return Reach::None;
  }

  bool hasChanged = live != watchedWarps_;
  bool allRepeat = true;
  bool isConfirmed = true;
  bool anyPolls = false;
  Reach reach = Reach::None;
  forEachLiveWarp(clusters, [&](const Warp& warp) {
    hasChanged |= warp.spin.isLost(warp);
    if (warp.state != Warp::State::Running && warp.executed == warp.spin.executed) return;
    // It has run, but ended up blocked without spinning.
    hasChanged |= warp.state != Warp::State::Running && warp.spin.repeats == 0;
    allRepeat &= warp.spin.repeats >= kRepeats;
    isConfirmed &= warp.spin.isConfirming;
    reach = std::max(reach, warp.spin.reach);
    anyPolls |= warp.spin.polls;
  });
  if (hasChanged) giveUp(clusters);
  if (hasChanged || !allRepeat) return Reach::None;
  forEachLiveWarp(clusters, [](Warp& warp) {
    warp.spin.repeats = 0;
    warp.spin.isConfirming = true;
    warp.spin.executed = warp.executed;
  });
  ++undisturbedRounds_;
  if (!isConfirmed) stuckSince_ = std::chrono::steady_clock::now();
  return isConfirmed && anyPolls ? reach : Reach::None;
}

void DeadlockWatch::resolve(const Residents& residents) {
  const auto& [clusters, waitingBlocks] = residents;
  bool anyReleased = false;
  for (const Cluster* cluster : clusters) {
    for (Block* block : cluster->blocks) anyReleased |= block->excuseExitedWarps();
  }
  if (anyReleased) return giveUp(clusters);

  uint64_t blocks = 0;
  std::string text;
  for (size_t i = 0; i < clusters.size(); ++i) {
    blocks += clusters[i]->blocks.size();
    if (i < kDescribedClusters) text += clusters[i]->describeWarps();
  }
  if (clusters.size() > kDescribedClusters) text += "\n  and so on for the other blocks";
  if (waitingBlocks != 0) {
    text += fmt::format(
        "\n  {} blocks fill the GPU and poll memory, so {} more can never start. Blocks that wait "
        "for each other must all fit at once, which a cooperative launch checks.",
        blocks, waitingBlocks);
  }
  throw KernelFault(FaultKind::Deadlock, fmt::format("deadlock in kernel {}:{}",
                                                     clusters.front()->grid->kernelName(), text));
}

}  // namespace heddle::sim
