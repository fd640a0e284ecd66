#include "sim/execute/host/footprint.h"

#include <algorithm>
#include <utility>

#include "sim/execute/warps/access.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/out_of_turn.h"

namespace heddle::sim {
namespace {

// After so many reads of an allocation that nobody has written, a thread is taken to read it all.
// A write that comes after all then costs one batch.
constexpr uint32_t kReadsBeforeWhole = 256;

uintptr_t addressOf(const std::byte* host) { return reinterpret_cast<uintptr_t>(host); }

// Calls visit(host, bytes) for each group of lanes whose bytes follow one another.
template <class Visit>
void forEachRun(const Spread& spread, Visit visit) {
  std::byte* const host = spread.place.host;
  if (spread.pattern != Spread::Pattern::Scattered)
    return visit(host, size_t{spread.highest} + spread.bytes);
  size_t begin = spread.offsets[firstLane(spread.lanes)];
  size_t end = begin;
  forEachLane(spread.lanes, [&](unsigned lane) {
    const size_t offset = spread.offsets[lane];
    if (offset - begin > end - begin) {
      visit(host + begin, end - begin);
      begin = end = offset;
    }
    end = std::max(end, offset + spread.bytes);
  });
  visit(host + begin, end - begin);
}

// Sorts the runs, and joins those that touch.
template <class Run>
void merge(std::vector<Run>& runs) {
  std::ranges::sort(runs, {}, &Run::begin);
  size_t kept = 0;
  for (const Run& run : runs) {
    if (kept != 0 && run.begin <= runs[kept - 1].end) {
      runs[kept - 1].end = std::max(runs[kept - 1].end, run.end);
    } else {
      runs[kept++] = run;
    }
  }
  runs.resize(kept);
}

}  // namespace

Footprint::Runs::Open& Footprint::Runs::open(const Run& run) {
  Open joined{run};
  // A stream of accesses takes its run along from one page to the next.
  for (Open* other : {&at(run.begin - Checkpoint::kPageBytes), &at(run.begin)}) {
    if (other->isListed || other->end < run.begin || other->begin > run.end) continue;
    joined.begin = std::min(joined.begin, other->begin);
    joined.end = std::max(joined.end, other->end);
    *other = {};
  }
  return replace(run.begin, joined);
}

Footprint::Runs::Open& Footprint::Runs::replace(uintptr_t address, const Open& run) {
  Open& old = at(address);
  if (old.limit != 0 && !old.isListed) listed.push_back(old);
  return old = run;
}

void Footprint::Runs::closeAll() {
  for (const Open& run : open_) {
    if (run.limit != 0 && !run.isListed) listed.push_back(run);
  }
  merge(listed);
}

void Footprint::Runs::clear() {
  open_ = {};
  listed.clear();
}

Footprint::KnownRegion* Footprint::regionAt(const std::byte* host) {
  const uintptr_t address = addressOf(host);
  if (lastRegion_ != nullptr && address >= lastRegion_->bytes.begin &&
      address < lastRegion_->bytes.end) {
    return lastRegion_;
  }
  const auto known = regions_.upper_bound(address);
  if (known != regions_.end() && known->second.bytes.begin <= address)
    return lastRegion_ = &known->second;
  Checkpoint::Region* region = checkpoint_.regionAt(host);
  if (region == nullptr) return nullptr;
  const Run bytes{addressOf(region->begin), addressOf(region->end)};
  return lastRegion_ = &(regions_[bytes.end] = {bytes, region});
}

Footprint::KnownRegion& Footprint::regionToWrite(const std::byte* host) {
  KnownRegion* known = regionAt(host);
  if (known == nullptr || bytes() > mostBytes_) throw OutOfTurn();
  if (known->preparedIn != checkpoint_.batch()) {
    checkpoint_.prepareToWrite(*known->region);
    known->preparedIn = checkpoint_.batch();
  }
  return *known;
}

bool Footprint::readsWhole(KnownRegion& known) {
  if (known.readWholeIn == checkpoint_.batch()) return true;
  if (++known.reads < kReadsBeforeWhole ||
      known.region->isWritten.load(std::memory_order_relaxed)) {
    return false;
  }
  known.readWholeIn = checkpoint_.batch();
  reads_.listed.push_back(known.bytes);
  return true;
}

[[gnu::noinline]] void Footprint::openRead(const std::byte* host, size_t bytes) {
  KnownRegion* known = regionAt(host);
  // No batch writes to memory that has no region.
  if (known == nullptr || bytes == 0) return;
  const uintptr_t begin = addressOf(host);
  if (readsWhole(*known)) {
    reads_.replace(begin, {known->bytes, known->bytes.end, true});
    return;
  }
  if (this->bytes() > mostBytes_) throw OutOfTurn();
  reads_.open({begin, begin + bytes}).limit = known->bytes.end;
}

[[gnu::noinline]] void Footprint::openWrite(std::byte* host, size_t bytes) {
  if (bytes == 0) return;
  const KnownRegion& known = regionToWrite(host);
  const uintptr_t begin = addressOf(host);
  Runs::Open& run = writes_.open({begin, begin + bytes});
  const bool isStream = run.begin < begin;
  run.limit = addressOf(checkpoint_.save(*known.region, host, host + bytes, isStream, saved_));
}

void Footprint::noteRead(const std::byte* host, size_t bytes) {
  if (!reads_.extend(addressOf(host), bytes)) openRead(host, bytes);
}

bool Footprint::readsAllAround(const std::byte* host) {
  KnownRegion* known = regionAt(host);
  return known == nullptr || readsWhole(*known);
}

void Footprint::noteWrite(std::byte* host, size_t bytes) {
  if (!writes_.extend(addressOf(host), bytes)) openWrite(host, bytes);
}

void Footprint::noteReads(const Spread& spread) {
  if (spread.place.space != StateSpace::Global && spread.place.space != StateSpace::Const) return;
  if (spread.pattern == Spread::Pattern::Scattered && readsAllAround(spread.place.host)) return;
  forEachRun(spread, [this](const std::byte* host, size_t bytes) { noteRead(host, bytes); });
}

void Footprint::noteWrites(const Spread& spread) {
  if (spread.place.space != StateSpace::Global) return;
  forEachRun(spread, [this](std::byte* host, size_t bytes) { noteWrite(host, bytes); });
}

void Footprint::deferReduction(const Spread& spread, AtomicFunction function,
                               std::span<const Row> inputs) {
  std::byte* const host = spread.place.host;
  KnownRegion& known = regionToWrite(host);
  const Run run{addressOf(host), addressOf(host) + spread.highest + spread.bytes};
  if (known.reduced.end == 0) {
    reducedRegions_.push_back(&known);
    known.reduced = run;
  }
  known.reduced = {std::min(known.reduced.begin, run.begin), std::max(known.reduced.end, run.end)};
  reductions_.push_back(
      {host, function, spread.lanes, static_cast<uint32_t>(reductionInputs_.size())});
  reductionInputs_.insert(reductionInputs_.end(), inputs.begin(), inputs.end());
}

void Footprint::applyReductions(size_t first, size_t end) const {
  for (const auto& [host, function, lanes, firstInput] :
       std::span(reductions_).subspan(first, end - first))
    function.forLanes(host, lanes, &reductionInputs_[firstInput], {});
}

void Footprint::forgetRegions() {
  reducedRegions_.clear();
  regions_.clear();
  lastRegion_ = nullptr;
}

void Footprint::beginBatch() {
  reads_.clear();
  writes_.clear();
  saved_.clear();
  for (KnownRegion* known : reducedRegions_) known->reduced = {};
  reducedRegions_.clear();
  reductions_.clear();
  reductionInputs_.clear();
}

void Footprint::endBatch() {
  reads_.closeAll();
  writes_.closeAll();
}

size_t Footprint::bytes() const {
  return saved_.bytes() + (reads_.listed.size() + writes_.listed.size()) * sizeof(Run) +
         reductionInputs_.size() * sizeof(Row);
}

bool Footprint::overlap(std::span<const Footprint* const> footprints) {
  // A reduction has no writer, since even the thread that deferred it must not see those bytes.
  struct Write : Run {
    const Footprint* writer = nullptr;
  };
  std::vector<Write> writes;
  for (const Footprint* footprint : footprints) {
    for (const KnownRegion* known : footprint->reducedRegions_) writes.push_back({known->reduced});
  }
  merge(writes);
  for (const Footprint* footprint : footprints) {
    for (const Run& run : footprint->writes_.listed) writes.push_back({run, footprint});
    std::ranges::inplace_merge(writes, writes.end() - std::ssize(footprint->writes_.listed), {},
                               &Run::begin);
  }
  const auto meet = [](const Run& first, const Run& next) { return next.begin < first.end; };
  if (std::ranges::adjacent_find(writes, meet) != writes.end()) return true;

  for (const Footprint* footprint : footprints) {
    auto write = writes.begin();
    for (const Run& read : footprint->reads_.listed) {
      write = std::ranges::upper_bound(write, writes.end(), read.begin, {}, &Run::end);
      for (auto next = write; next != writes.end() && next->begin < read.end; ++next) {
        if (next->writer != footprint) return true;
      }
    }
  }
  return false;
}

}  // namespace heddle::sim
