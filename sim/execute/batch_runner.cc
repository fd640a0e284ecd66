#include "sim/execute/batch_runner.h"

#include <algorithm>
#include <utility>

#include "sim/execute/host/footprint.h"
#include "sim/execute/parking.h"
#include "sim/execute/resident_cluster.h"
#include "sim/execute/warps/out_of_turn.h"

namespace heddle::sim {
namespace {

// A batch ends once a thread holds this much to take it back, which keeps that in the host's cache.
constexpr size_t kUsualFootprintBytes = 2 << 20;
// A chunk cannot be cut short, so a thread may go on to this much. Beyond it, the batch fails.
constexpr size_t kMostFootprintBytes = 64 << 20;

}  // namespace

// Consecutive clusters that one thread has run, with what it held back for them.
struct BatchRunner::Chunk {
  uint64_t firstCluster = 0;
  uint64_t endCluster = 0;
  const Worker* worker = nullptr;
  size_t firstPrinted = 0;
  size_t endPrinted = 0;
  size_t firstReduction = 0;
  size_t endReduction = 0;
};

// What one host thread needs to run clusters.
class alignas(64) BatchRunner::Worker {
 public:
  explicit Worker(Checkpoint& checkpoint) : footprint(checkpoint, kMostFootprintBytes) {}

  void forgetLaunch() {
    footprint.forgetRegions();
    parking_.reset();
    runner_.reset();
  }

  void beginBatch(Grid& grid, std::optional<uint64_t> warpUopLimit) {
    footprint.beginBatch();
    chunks.clear();
    printed.clear();
    counts.assign(grid.result.ptxBlocks.size(), {});
    if (!parking_) parking_.emplace(grid.program());
    // An exception may have left the runner in the middle of a round.
    if (!runner_ || std::exchange(isRunning_, false))
      runner_.emplace(grid.device, warpUopLimit, nullptr, printed);
    runner_->tracker = &footprint;
    runner_->now = 0;
  }

  void run(Grid& grid, Chunk chunk, uint64_t uopLimit, const std::atomic<bool>& hasFailed) {
    chunk.firstPrinted = printed.size();
    chunk.firstReduction = footprint.reductionCount();
    isRunning_ = true;
    for (uint64_t index = chunk.firstCluster; index < chunk.endCluster; ++index) {
      resident_.start(grid, index, *runner_, counts.data());
      for (const uint64_t start = uops();;) {
        if (hasFailed.load(std::memory_order_relaxed) || uops() >= uopLimit) throw OutOfTurn();
        const Parking::Outcome outcome = parking_->runTurn(*runner_, resident_.cluster);
        if (outcome == Parking::Outcome::Finished) break;
        if (!parking_->goesOnAlone(outcome, uops() - start)) throw OutOfTurn();
      }
    }
    isRunning_ = false;
    chunk.endPrinted = printed.size();
    chunk.endReduction = footprint.reductionCount();
    chunks.push_back(chunk);
  }

  uint64_t uops() const { return runner_->now; }

  Footprint footprint;
  std::vector<Chunk> chunks;
  std::vector<ExecutionCount> counts;
  std::string printed;
  BatchPacer::Seconds busyTime{};

 private:
  std::optional<Parking> parking_;
  std::optional<ClusterRunner> runner_;
  bool isRunning_ = false;
  ResidentCluster resident_;
};

BatchRunner::BatchRunner(const DeviceMemory& memory, const DeviceOptions& options)
    : options_(options), checkpoint_(memory, options.hostMayWrite), team_(options.threads) {}

BatchRunner::~BatchRunner() = default;

// A thread takes its chunks in rising order, so its own clusters may depend on each other.
void BatchRunner::work(Worker& worker, Grid& grid, const BatchPlan& plan) try {
  worker.beginBatch(grid, options_.maxCycles);
  // Clusters may be far longer than those before them, and the host must not be kept waiting.
  const uint64_t uopLimit = std::min(plan.uopLimit, 2 * Parking::kMostUopsAlone);
  const auto start = BatchPacer::Clock::now();
  while (!isFull_.load(std::memory_order_relaxed)) {
    const uint64_t first = nextCluster_.fetch_add(plan.chunkClusters, std::memory_order_relaxed);
    if (first >= plan.endCluster) break;
    worker.run(grid, {first, std::min(first + plan.chunkClusters, plan.endCluster), &worker},
               uopLimit, hasFailed_);
    worker.busyTime = BatchPacer::Clock::now() - start;
    if (worker.footprint.bytes() > kUsualFootprintBytes || worker.busyTime > plan.duration)
      isFull_.store(true, std::memory_order_relaxed);
  }
  worker.footprint.endBatch();
} catch (...) {
  // A fault that is real comes again when the clusters run in order.
  hasFailed_ = true;
}

BatchRunner::Done BatchRunner::run(Grid& grid, const BatchPlan& plan, std::string& printed) {
  while (workers_.size() < threads()) workers_.push_back(std::make_unique<Worker>(checkpoint_));
  const uint64_t generation = grid.device.memory.generation();
  if (launch_ != grid.result.id || memoryGeneration_ != generation) {
    launch_ = grid.result.id;
    memoryGeneration_ = generation;
    for (const auto& worker : workers_) worker->forgetLaunch();
    checkpoint_.forgetRegions();
  }
  checkpoint_.beginBatch();
  nextCluster_ = plan.firstCluster;
  hasFailed_ = isFull_ = false;
  cores_.claim(checkpoint_.batch());
  team_.run([&](unsigned thread) {
    if (thread != 0) cores_.claim(checkpoint_.batch());
    work(*workers_[thread], grid, plan);
  });

  std::vector<const Footprint*> footprints;
  uint64_t uops = 0;
  for (const auto& worker : workers_) {
    footprints.push_back(&worker->footprint);
    uops += hasFailed_ ? 0 : worker->uops();
  }
  if (!hasFailed_ && uops < plan.uopLimit && !Footprint::overlap(footprints))
    return commit(grid, printed);
  for (const Footprint* footprint : footprints) footprint->undoWrites();
  return {};
}

BatchRunner::Done BatchRunner::commit(Grid& grid, std::string& printed) const {
  Done done;
  std::vector<Chunk> chunks;
  for (const auto& worker : workers_) {
    if (worker->chunks.empty()) continue;
    done.uops += worker->uops();
    done.busyTime += worker->busyTime;
    chunks.insert(chunks.end(), worker->chunks.begin(), worker->chunks.end());
    for (size_t i = 0; i < worker->counts.size(); ++i) {
      grid.result.ptxBlocks[i].warps += worker->counts[i].warps;
      grid.result.ptxBlocks[i].threads += worker->counts[i].threads;
    }
  }
  std::ranges::sort(chunks, {}, &Chunk::firstCluster);
  for (const Chunk& chunk : chunks) {
    done.clusters += chunk.endCluster - chunk.firstCluster;
    printed.append(chunk.worker->printed, chunk.firstPrinted,
                   chunk.endPrinted - chunk.firstPrinted);
    chunk.worker->footprint.applyReductions(chunk.firstReduction, chunk.endReduction);
  }
  return done;
}

}  // namespace heddle::sim
