#include "sim/execute/functional_runner.h"

#include <algorithm>

namespace heddle::sim {
namespace {

// Micro-ops in a call of `advance`.
constexpr uint64_t kUopsPerAdvance = 1 << 20;

}  // namespace

FunctionalRunner::FunctionalRunner(Grid& grid, Options options, std::string& printed)
    : grid_(grid),
      runner_(grid.device, options.uopLimit, std::move(options.listener), printed),
      nextCluster_(options.firstCluster),
      endCluster_(options.endCluster) {
  runner_.now = options.firstCycle;
  runner_.undoLog = options.undoLog;
  admit();
}

void FunctionalRunner::admit() {
  if (residents_.size() == grid_.clustersPerWave() || nextCluster_ == endCluster_) return;
  Resident& resident = *residents_.emplace_back(std::make_unique<Resident>());
  for (unsigned rank = 0; rank < grid_.blocksPerCluster; ++rank) {
    resident.cluster.blocks.push_back(
        resident.blocks.emplace_back(std::make_unique<Block>()).get());
  }
  startNext(resident);
}

void FunctionalRunner::startNext(Resident& resident) {
  resident.cluster.start(grid_, nextCluster_);
  for (unsigned rank = 0; rank < grid_.blocksPerCluster; ++rank) {
    Block& block = *resident.blocks[rank];
    block.start(resident.cluster, rank, runner_, grid_.result.ptxBlocks.data());
    block.smIndex = (nextCluster_ * grid_.blocksPerCluster + rank) % grid_.config().sm.count;
  }
  ++nextCluster_;
}

void FunctionalRunner::listResidents(Residents& residents) const {
  for (const std::unique_ptr<Resident>& resident : residents_)
    residents.clusters.push_back(&resident->cluster);
  residents.waitingBlocks += (endCluster_ - nextCluster_) * grid_.blocksPerCluster;
}

FunctionalRunner::Outcome FunctionalRunner::advance() {
  runner_.refreshAllocations();
  for (const uint64_t end = runner_.now + kUopsPerAdvance;
       runner_.now < end && !residents_.empty();) {
    const Outcome outcome = runner_.run(residents_[turn_]->cluster, {});
    best_ = std::min(best_, outcome);
    clustersDone_ += outcome == Outcome::Finished ? 1 : 0;
    if (outcome != Outcome::Finished) {
      ++turn_;
    } else if (nextCluster_ < endCluster_) {
      startNext(*residents_[turn_++]);
    } else {
      residents_.erase(residents_.begin() + static_cast<ptrdiff_t>(turn_));
    }
    if (turn_ < residents_.size()) continue;
    turn_ = 0;
    const Outcome best = std::exchange(best_, Outcome::Waiting);
    if (best == Outcome::Finished) continue;
    // Those that run may be waiting for blocks that have not started.
    for (size_t more = residents_.size(); more > 0; --more) admit();
    if (best == Outcome::Waiting) return best;
  }
  return residents_.empty() ? Outcome::Finished : Outcome::Unfinished;
}

}  // namespace heddle::sim
