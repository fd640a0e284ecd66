#pragma once

#include <span>
#include <utility>
#include <vector>

#include "sim/timing/memory/dram_banks.h"

namespace heddle::sim {

// A DRAM controller's queue of reads or of writes, oldest first. The controller sees only the
// oldest requests that have arrived, and may take any of those.
//
// The layout is tuned for the host. A request that is taken leaves a hole, so that the others keep
// their places and need not be moved.
class DramQueue {
 public:
  using Place = uint32_t;

  void push(const DramRequest& request) {
    prefetchOnHost(&(requests_.emplace_back() = request) + 8);
    prefetchOnHost(&(rows_.emplace_back() = static_cast<wchar_t>(request.row)) + 16);
    ++size_;
  }
  size_t size() const { return size_; }
  const DramRequest& oldest() const { return requests_[first_]; }
  const DramRequest& at(Place place) const { return requests_[place]; }

  // Lets the controller see up to `limit` requests that have arrived by `now`, which must never go
  // back.
  void admit(Tick now, size_t limit, const DramBanks& banks) {
    for (; admitted_ < std::min<size_t>(limit, size_) && requests_[end_].arrival <= now; ++end_) {
      if (end_ == open_.places.size()) [[unlikely]]
        makeRoom();
      ++admitted_;
      ++rowCounts_[requests_[end_].row % kRowCounts];
      classify(end_, banks);
    }
  }
  // Lists those that it sees.
  std::vector<Place> admitted() const;
  // Chooses among them by the built-in policy, which is first ready, first come, first served
  // (FR-FCFS). That first serves any request for the row that was used last. Otherwise it takes the
  // oldest whose bank is ready now, or else the one that will be ready soonest.
  Place rowHitsFirst(const DramBanks& banks, Tick now);
  DramRequest take(Place place) {
    DramRequest& hole = requests_[place];
    --size_;
    --admitted_;
    --rowCounts_[hole.row % kRowCounts];
    rows_[place] = kHole;
    // A hole is never ready, so a search needs no branch to pass over it.
    const DramRequest taken{std::exchange(hole.arrival, kNeverTick), hole.row, hole.tag, hole.bank,
                            hole.sectors};
    while (first_ < end_ && rows_[first_] == kHole) ++first_;
    return taken;
  }

  // Closes the holes. Call it too when the other queue has used the banks.
  void tidy(const DramBanks& banks);
  bool needsTidying() const { return end_ - admitted_ > size_ + kLeastHoles; }

  // This only tunes the host.
  void prefetch(PacedPrefetcher& prefetcher) const {
    prefetcher.add(std::span(requests_).subspan(first_));
    prefetcher.add(std::span(rows_).subspan(first_));
    prefetcher.add(std::span(rowCounts_));
    prefetcher.add(closed_.all());
    prefetcher.add(open_.all());
  }

 private:
  static constexpr size_t kLeastHoles = 32;
  static constexpr size_t kRowCounts = 512;
  static constexpr auto kHole = static_cast<wchar_t>(kNoDramRow);
  static_assert(sizeof(wchar_t) == sizeof(uint32_t));

  // Some of the admitted requests, oldest first. It has room for all that there are.
  struct Shortlist {
    std::span<const Place> all() const { return {places.data() + first, end - first}; }
    void addIf(bool belongs, Place place) {
      places[end] = place;
      end += belongs ? 1 : 0;
    }

    std::vector<Place> places;
    uint32_t first = 0;
    uint32_t end = 0;
  };

  void makeRoom();
  void classify(Place place, const DramBanks& banks) {
    open_.addIf(banks.isOpen(requests_[place]), place);
    closed_.addIf(banks.hasClosed(requests_[place]), place);
  }

  std::vector<DramRequest> requests_;
  // This has each request's row again, in the type that the C library searches with vectors.
  std::vector<wchar_t> rows_;
  // These list the admitted requests whose rows were open, and those whose banks were closed, when
  // they were admitted. Either kind may have turned into a conflict since, or into a hole.
  Shortlist open_;
  Shortlist closed_;
  // This counts the admitted requests by their rows' low bits, which spares most searches for a
  // row.
  std::vector<uint16_t> rowCounts_;
  Place first_ = 0;
  Place end_ = 0;  // The admitted requests lie before this.
  uint32_t size_ = 0;
  uint32_t admitted_ = 0;
};

}  // namespace heddle::sim
