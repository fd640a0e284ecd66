#include "sim/timing/sampling/cache_warmer.h"

#include <algorithm>
#include <utility>

#include "sim/model/sectors.h"

namespace heddle::sim {
namespace {

constexpr size_t kBatchLines = 64;

}  // namespace

CacheWarmer::CacheWarmer(TimedGpu& gpu, const GpuConfig& config, UndoLog* undoLog)
    : gpu_(gpu),
      undoLog_(undoLog),
      linesPerRow_(linesPerDramRow(config.dram)),
      recent_(config.l1.size / kLineBytes),
      recentIndexOf_(HashKind::Multiplicative, recent_.size(), kGoldenRatio32),
      sectorsByPartition_(config.l2.slices) {}

LineListener CacheWarmer::listener() {
  return [this](const TimingRequest& request, unsigned sm) { note(request, sm); };
}

void CacheWarmer::note(const TimingRequest& request, unsigned sm) {
  traffic_[Traffic::Lines] += request.lines.size();
  traffic_[Traffic::L1Passes] += request.l1Passes;
  traffic_[Traffic::SharedPasses] += request.sharedPasses;
  traffic_[Traffic::ConstantReads] += request.constantAddresses.size();
  for (const LineAccess& access : request.lines) {
    traffic_[Traffic::Sectors] += sectorCount(access.sectors);
    traffic_[Traffic::AtomicPasses] += access.atomicPasses;
    if (access.isLocal || !isNew(access, sm)) continue;
    batch_.push_back({access, sm});
    if (batch_.size() == kBatchLines) warmBatch();
  }
}

bool CacheWarmer::isNew(const LineAccess& access, unsigned sm) {
  const auto number = static_cast<LineNumber>(access.line);
  RecentLine& line = recent_[recentIndexOf_(number)];
  if (line.number != number || line.sm != sm) line = {number, static_cast<uint16_t>(sm)};
  const bool writes = access.kind == AccessKind::Store || access.kind == AccessKind::Atomic;
  uint8_t& known = writes ? line.written : line.loaded;
  return (access.sectors & ~std::exchange(known, known | access.sectors)) != 0;
}

void CacheWarmer::warmBatch() {
  gpu_.warm(batch_, undoLog_);
  for (const UntimedAccess& untimed : batch_) {
    const unsigned sectors = sectorCount(untimed.access.sectors);
    traffic_[Traffic::L2Sectors] += sectors;
    sectorsByPartition_[untimed.home.partition] += sectors;
    traffic_[Traffic::DramWriteSectors] += untimed.dramWriteSectors;
    if (untimed.dramReadSectors == 0) continue;
    traffic_[Traffic::DramReadSectors] += untimed.dramReadSectors;
    const uint32_t row = static_cast<LineNumber>(untimed.access.line) / linesPerRow_;
    traffic_[Traffic::DramRows] += std::exchange(openRows_[row % openRows_.size()], row) != row;
  }
  batch_.clear();
}

TrafficCounts CacheWarmer::finish() {
  warmBatch();
  traffic_[Traffic::BusiestPartition] = std::ranges::max(sectorsByPartition_);
  std::ranges::fill(sectorsByPartition_, 0);
  return std::exchange(traffic_, {});
}

}  // namespace heddle::sim
