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

// A request becomes ready sooner than its kind allows only when its own row is opened. Then it is
// served at once as a row hit, unless the other queue takes over, after which `tidy` looks at it
// again.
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
  uint64_t best = keyAt(first_);
  if (best == first_) return first_;
  // The three kinds of request are searched in turn, the last two only while one could still win.
  const auto dropOldest = [&](Shortlist& list, auto belongs) {
    for (; list.first != list.end; ++list.first) {
      const Place place = list.places[list.first];
      if ((rows_[place] != kHole) & belongs(requests_[place])) break;
    }
  };
  dropOldest(open_, [&](const DramRequest& request) { return banks.isOpen(request); });
  for (const Place place : open_.all()) best = std::min(best, keyAt(place));
  dropOldest(closed_, [&](const DramRequest& request) { return banks.hasClosed(request); });
  const uint64_t leastIfClosed = keyOf(banks.soonestIfClosed(), 0);
  for (const Place place : closed_.all()) {
    if (leastIfClosed + place >= best) break;
    best = std::min(best, keyAt(place));
  }
  const uint64_t leastAfterConflict = keyOf(banks.soonestAfterConflict(), 0);
  for (Place place = first_ + 1; leastAfterConflict + place < best && place < end_; ++place)
    best = std::min(best, keyOf(banks.readyAfterConflict(requests_[place]), place));
  return best % (1U << kPlaceBits);
}

void DramQueue::makeRoom() {
  for (Shortlist* list : {&open_, &closed_}) list->places.resize(2 * end_ + kLeastHoles);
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
  for (Shortlist* list : {&open_, &closed_}) list->first = list->end = 0;
  for (Place place = 0; place < end_; ++place) classify(place, banks);
}

}  // namespace heddle::sim
