#include "sim/execute/host/batch_pacer.h"

#include <algorithm>
#include <utility>

namespace heddle::sim {
namespace {

using namespace std::chrono_literals;

// Clusters run in order for so many micro-ops, to learn how long one takes.
constexpr uint64_t kSampleUops = 1 << 13;
constexpr uint64_t kUopsBetweenLooks = 1 << 15;
constexpr unsigned kBatchesBetweenSamples = 32;
// Waking the threads would cost about as much as they save on less work than this.
constexpr auto kLeastWork = 250us;
// Batches start short, since the first is the likeliest to fail, and then double.
constexpr auto kFirstBatch = 125us;
constexpr unsigned kMostDoublings = 4;
// Threads end up to a chunk apart, so each should get many.
constexpr unsigned kChunksInBatch = 24;
constexpr unsigned kLeastChunksInBatch = 16;
constexpr auto kLongestBatch = 100ms;
// The first batches also pay for starting the threads and for the pages that they touch.
constexpr unsigned kBatchesOnTrust = 3;
// Each batch counts this much less towards the gain than the next.
constexpr double kFading = 0.875;
constexpr unsigned kMostSetbacks = 7;

}  // namespace

BatchPacer::BatchPacer(History& history, unsigned threads, Position start)
    : history_(history), threads_(threads), mark_(start), nextLook_(start.uops + kSampleUops) {}

std::optional<BatchPlan> BatchPacer::plan(Position now, uint64_t endCluster, uint64_t uopLimit) {
  const Clock::time_point time = Clock::now();
  if (now.cluster != mark_.cluster) {
    uopTimeInOrder_ = Seconds(time - markTime_) / (now.uops - mark_.uops);
    clusterTime_ = Seconds(time - markTime_) / (now.cluster - mark_.cluster);
    clusterUops_ = static_cast<double>(now.uops - mark_.uops) / (now.cluster - mark_.cluster);
  }
  const auto clusters = static_cast<uint64_t>(
      std::min<double>(endCluster - now.cluster, 0.875 * uopLimit / clusterUops_));
  if (time < history_.nextTry || clusters < 2 || clusters * clusterTime_ < kLeastWork) {
    nextLook_ = now.uops + kUopsBetweenLooks;
    return std::nullopt;
  }
  mark_ = now;
  markTime_ = time;
  const Seconds duration =
      std::max<Seconds>(kFirstBatch * (1 << std::min(batches_, kMostDoublings)),
                        std::min<Seconds>(kLeastChunksInBatch * clusterTime_, kLongestBatch));
  const double chunk = std::min(duration / kChunksInBatch / clusterTime_,
                                static_cast<double>(clusters) / threads_ / kLeastChunksInBatch);
  return BatchPlan{.firstCluster = now.cluster,
                   .endCluster = now.cluster + clusters,
                   .chunkClusters = std::max<uint64_t>(chunk, 1),
                   .duration = duration,
                   .uopLimit = uopLimit};
}

void BatchPacer::noteEnd(Position now, Seconds busyTime) {
  const Clock::time_point began = std::exchange(markTime_, Clock::now());
  const Seconds time = markTime_ - began;
  const Position from = std::exchange(mark_, now);
  if (now.cluster == from.cluster) return backOff(time);

  clusterTime_ = busyTime / (now.cluster - from.cluster);
  clusterUops_ = static_cast<double>(now.uops - from.uops) / (now.cluster - from.cluster);
  // Tracking can cost more than the threads gain, and so can a host whose cores are busy.
  if (++history_.batches > kBatchesOnTrust) {
    history_.gain = kFading * history_.gain + uopTimeInOrder_ * (now.uops - from.uops) - time;
    if (history_.gain < -time / 4) return backOff(std::max(time, -history_.gain));
    if (batches_ > kMostDoublings && history_.setbacks != 0) --history_.setbacks;
  }
  const bool isSampleDue = ++batches_ % kBatchesBetweenSamples == kMostDoublings;
  if (isSampleDue && clusterUops_ < kUopsBetweenLooks) nextLook_ = now.uops + kSampleUops;
}

// The wait doubles each time, so a kernel whose batches keep failing loses ever less to them.
void BatchPacer::backOff(Seconds lost) {
  history_.setbacks = std::min(history_.setbacks + 1, kMostSetbacks);
  history_.nextTry =
      markTime_ + std::chrono::duration_cast<Clock::duration>(lost * (1 << history_.setbacks));
  history_.batches = batches_ = 0;
  history_.gain = {};
  nextLook_ = mark_.uops + kSampleUops;
}

}  // namespace heddle::sim
