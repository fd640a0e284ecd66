#include "sim/timing/memory/dram_queue.h"

#include <cwchar>

namespace heddle::sim {

std::vector<DramQueue::Place> DramQueue::admitted() const {
  std::vector<Place> places;
  for (Place place = first_; place < end_; ++place) {
    if (rows_[place] != kHole) places.push_back(place);
  }
  return places;
}

// A request that conflicts stops doing so only when its own row is opened. Then it is served at
// once as a row hit, unless the other queue takes over, after which `tidy` looks at it again.
DramQueue::Place DramQueue::rowHitsFirst(const DramBanks& banks, Tick now) {
  if (admitted_ == 1) return first_;
  if (rowCounts_[banks.lastRow() % kRowCounts] != 0) {
    const auto lastRow = static_cast<wchar_t>(banks.lastRow());
    if (rows_[first_] == lastRow) return first_;
    if (const wchar_t* hit = std::wmemchr(&rows_[first_], lastRow, end_ - first_))
      return hit - rows_.data();
  }

  // A key has a request's wait above its place. So the least key is the choice, and the host finds
  // it without a branch.
  constexpr unsigned kPlaceBits = 26;
  const auto keyOf = [&](Tick ready, Place place) {
    return std::min(std::max(ready, now) - now, ~Tick{0} >> kPlaceBits) << kPlaceBits | place;
  };
  const auto keyAt = [&](Place place) { return keyOf(banks.readyAt(requests_[place]), place); };
  const uint64_t unbeatenByConflicts = keyOf(banks.soonestAfterConflict(), end_);
  uint64_t best = std::min(keyAt(first_), keyAt(first_ + 1));
  for (Place place = first_ + 2; best > unbeatenByConflicts && place < end_; ++place)
    best = std::min(best, keyAt(place));
  if (best >> kPlaceBits != 0) {
    uint32_t kept = 0;
    for (const Place place : std::span(favoured_.data(), favouredCount_)) {
      best = std::min(best, keyAt(place));
      favoured_[kept] = place;
      kept += (rows_[place] != kHole) & !banks.conflicts(requests_[place]);
    }
    favouredCount_ = kept;
  }
  return best % (1U << kPlaceBits);
}

void DramQueue::makeRoom() {
  favoured_.resize(2 * favoured_.size() + kLeastHoles);
  rowCounts_.resize(kRowCounts);
}

void DramQueue::tidy(const DramBanks& banks) {
  Place kept = 0;
  for (Place place = first_; place < requests_.size(); ++place) {
    const wchar_t row = rows_[place];
    requests_[kept] = requests_[place];
    rows_[kept] = row;
    kept += row != kHole ? 1 : 0;
  }
  requests_.resize(kept);
  rows_.resize(kept);
  first_ = 0;
  end_ = admitted_;
  while (favoured_.size() < end_) makeRoom();
  favouredCount_ = 0;
  for (Place place = 0; place < end_; ++place) {
    favoured_[favouredCount_] = place;
    favouredCount_ += banks.conflicts(requests_[place]) ? 0 : 1;
  }
}

}  // namespace heddle::sim
