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
  const auto lastRow = static_cast<wchar_t>(banks.lastRow());
  if (const wchar_t* hit = std::wmemchr(&rows_[first_], lastRow, end_ - first_))
    return hit - rows_.data();

  Place best = first_;
  Tick soonest = banks.readyAt(requests_[first_]);
  const auto consider = [&](Place place) {
    const Tick ready = rows_[place] == kHole ? kNeverTick : banks.readyAt(requests_[place]);
    best = ready < soonest ? place : best;
    soonest = std::min(soonest, ready);
  };
  const Tick unbeatenByConflicts = std::max(now, banks.soonestAfterConflict());
  for (Place place = first_ + 1; place < end_ && soonest > unbeatenByConflicts; ++place)
    consider(place);
  if (soonest <= now) return best;
  std::erase_if(favoured_, [&](Place place) {
    return rows_[place] == kHole || banks.conflicts(requests_[place]);
  });
  for (auto place = favoured_.begin(); place != favoured_.end() && soonest > now; ++place)
    consider(*place);
  return best;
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
  favoured_.clear();
  for (Place place = 0; place < end_; ++place) {
    if (!banks.conflicts(requests_[place])) favoured_.push_back(place);
  }
}

}  // namespace heddle::sim
