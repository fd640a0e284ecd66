#include "sim/execute/functional_runner.h"

#include <algorithm>

#include "sim/execute/batch_runner.h"

namespace heddle::sim {
namespace {

// Micro-ops in a call of `advance`.
constexpr uint64_t kUopsPerAdvance = 1 << 20;

}  // namespace

FunctionalRunner::FunctionalRunner(Grid& grid, Options options, std::string& printed)
    : grid_(grid),
      mode_(options.mode),
      runner_(grid.device, options.uopLimit, std::move(options.listener), printed),
      parking_(grid.program()),
      nextCluster_(options.firstCluster),
      endCluster_(options.endCluster),
      isUnhindered_(mode_ != nullptr) {
  runner_.now = options.firstCycle;
  runner_.undoLog = options.undoLog;
  if (mode_ != nullptr && mode_->batches != nullptr) {
    pacer_.emplace(mode_->histories[&grid.program()], mode_->batches->threads(),
                   BatchPacer::Position{nextCluster_, runner_.now});
  }
  admit();
}

void FunctionalRunner::admit() {
  if (residents_.size() == grid_.clustersPerWave() || nextCluster_ == endCluster_) return;
  const bool hasSpare = mode_ != nullptr && mode_->spare;
  residents_.push_back(hasSpare ? std::move(mode_->spare) : std::make_unique<ResidentCluster>());
  startNext(*residents_.back());
}

void FunctionalRunner::startNext(ResidentCluster& resident) {
  resident.start(grid_, nextCluster_++, runner_, grid_.result.ptxBlocks.data());
  lastStart_ = runner_.now;
}

void FunctionalRunner::listResidents(Residents& residents) const {
  for (const std::unique_ptr<ResidentCluster>& resident : residents_)
    residents.clusters.push_back(&resident->cluster);
  residents.waitingBlocks += (endCluster_ - nextCluster_) * grid_.blocksPerCluster;
}

void FunctionalRunner::runBatches(uint64_t shareEnd, bool isAlone) {
  // A launch that is alone may overstep its share, but must still return now and then.
  const uint64_t end = isAlone ? shareEnd + 8 * kUopsPerAdvance : shareEnd;
  while (runner_.now < end && pacer_->mayWantBatch(runner_.now)) {
    const std::optional<BatchPlan> plan = pacer_->plan({nextCluster_, runner_.now}, endCluster_,
                                                       isAlone ? UINT64_MAX : end - runner_.now);
    if (!plan) return;
    const BatchRunner::Done done = mode_->batches->run(grid_, *plan, runner_.printed);
    nextCluster_ += done.clusters;
    clustersDone_ += done.clusters;
    runner_.now += done.uops;
    pacer_->noteEnd({nextCluster_, runner_.now}, done.busyTime);
  }
}

void FunctionalRunner::replaceFinished(uint64_t shareEnd, bool isAlone) {
  ++clustersDone_;
  if (pacer_ && isUnhindered_) runBatches(shareEnd, isAlone);
  if (nextCluster_ < endCluster_) return startNext(*residents_[turn_++]);
  if (mode_ != nullptr) mode_->spare = std::move(residents_[turn_]);
  residents_.erase(residents_.begin() + static_cast<ptrdiff_t>(turn_));
}

FunctionalRunner::Outcome FunctionalRunner::advance(bool isAlone) {
  runner_.refreshAllocations();
  for (const uint64_t end = runner_.now + kUopsPerAdvance;
       runner_.now < end && !residents_.empty();) {
    Cluster& cluster = residents_[turn_]->cluster;
    const Outcome outcome =
        mode_ != nullptr ? parking_.runTurn(runner_, cluster) : runner_.run(cluster, {});
    if (isUnhindered_ && outcome != Outcome::Finished) {
      isUnhindered_ = parking_.goesOnAlone(outcome, runner_.now - lastStart_);
      if (isUnhindered_) continue;
    }
    best_ = std::min(best_, outcome);
    if (outcome == Outcome::Finished) {
      replaceFinished(end, isAlone);
    } else {
      ++turn_;
    }
    if (turn_ < residents_.size()) continue;
    turn_ = 0;
    const Outcome best = std::exchange(best_, Outcome::Waiting);
    if (best == Outcome::Finished) continue;
    // Those that run may be waiting for blocks that have not started.
    for (size_t more = residents_.size(); more > 0; --more) admit();
    if (best == Outcome::Waiting || mode_ != nullptr) return best;
  }
  return residents_.empty() ? Outcome::Finished : Outcome::Unfinished;
}

}  // namespace heddle::sim
