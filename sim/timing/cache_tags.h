#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim/model/address_space.h"
#include "sim/model/config.h"
#include "sim/model/eviction.h"
#include "sim/model/prefetch.h"
#include "sim/model/sectors.h"
#include "sim/timing/host/arena.h"
#include "sim/timing/host/paced_prefetcher.h"
#include "sim/timing/host/way_bytes.h"
#include "sim/timing/index_hash.h"
#include "sim/timing/policies/hosted_policy.h"
#include "sim/timing/policies/replacement_policy.h"

namespace heddle::sim {

class UndoLog;

// A line's physical address divided by the line size. Two lines that are 512 GiB apart get the same
// number. Caches hold no data, so that can change a time but never a result.
using LineNumber = uint32_t;

// Returns the line with this number among the first 512 GiB of the device's addresses.
inline uint64_t lineOfNumber(LineNumber number) { return kDeviceBase / kLineBytes + number; }

// The tag and state of one line. Each mask has a bit for each of its sectors.
struct CacheLine {
  LineNumber number = 0;
  uint16_t mshr = 0;        // This MSHR was the last to fetch sectors of the line.
  uint8_t present : 4 = 0;  // These sectors are in the cache or on their way to it.
  // These may still be on their way. Nothing clears the bits when they arrive, so ask the MSHR.
  uint8_t pending : 4 = 0;
  uint8_t dirty : 4 = 0;
  Eviction eviction : 2 = Eviction::Normal;
  uint8_t isCopied : 1 = 0;      // This is 1 if the L2's other half may hold a copy of the line.
  uint8_t isPrefetched : 1 = 0;  // A prefetcher has brought it, and no load has hit it since.
};

// The tag array of a sectored, set-associative cache, for both the L1 and the L2. A hash of the
// line chooses the set, and a replacement policy chooses the way. It keeps no data and no time:
// the cache's owner decides what a hit or a miss costs.
//
// The layout is tuned for the host. Each set has a small header, with a partial tag for each way
// and then the policy's byte for each way. The CacheLines are in another array. A partial tag is
// one byte of a hash of the line, so a look-up can test sixteen ways at once and read only the line
// that is likely to match.
class CacheTags {
 public:
  // It never gets larger than `largest`.
  CacheTags(Bytes largest, unsigned ways, const std::string& setHash,
            HostedPolicy<ReplacementPolicy> policy, Arena& arena);

  // Empties the cache and gives it a size. It always has at least one set. Call this first.
  void reset(Bytes size);

  // Returns null on a miss. The replacement policy is told of a hit.
  CacheLine* find(LineNumber number) { return find(placeOf(number), number); }

  // Looks for the line without telling the policy.
  CacheLine* peek(LineNumber number);

  // Gives the policy the access that the next look-ups are for.
  void describe(const MemoryAccess& access) {
    if (policy_) [[unlikely]]
      access_ = access;
  }
  void takePolicyCounts(std::vector<PolicyCount>& counts) { policy_.takeCounts(counts); }

  // Finds the line as `find` does, or else allocates it with no sectors. Then it calls
  // onAllocate(the line that was replaced), which has no sectors either if the way was empty. A
  // load that bypasses the cache gets a line that lasts only until the next call.
  template <class OnAllocate>
  [[gnu::always_inline]] CacheLine& findOrAllocate(LineNumber number, OnAllocate onAllocate) {
    const Place place = placeOf(number);
    if (CacheLine* found = find(place, number)) return *found;
    unsigned way = 0;
    if (hasHints_ || policy_) [[unlikely]] {
      if (bypasses(place)) return bypassing_ = CacheLine{.number = number};
      way = chooseWay(place);
    } else {
      way = replaceOldest(place);
    }
    CacheLine& line = linesOf(place)[way];
    const CacheLine evicted = place.tags[way] != 0 ? line : CacheLine{};
    place.tags[way] = place.partialTag;
    line = CacheLine{.number = number};
    filledSets_[fills_++ % filledSets_.size()] = place.index;
    onAllocate(evicted);
    return line;
  }

  // Gives a line the eviction priority of the access that has just used it.
  void hint(CacheLine& line, Eviction eviction) {
    hasHints_ |= eviction != Eviction::Normal;
    if (hasHints_) line.eviction = eviction;
  }

  // If `line` being dirty would make more than `limit` in its set, returns one of the others.
  CacheLine* dirtyLineOver(unsigned limit, const CacheLine& line);

  // Saves the line's set in the log, so that sampling can undo a change to it.
  void saveSetOf(LineNumber number, UndoLog& log);

  // This only tunes the host, by bringing a line's set into its cache.
  void prefetch(LineNumber number) const { prefetchSet(setOf_(number)); }
  // This does so in a second cache of the same shape too.
  void prefetch(LineNumber number, const CacheTags& twin) const {
    const size_t set = setOf_(number);
    prefetchSet(set);
    twin.prefetchSet(set);
  }
  // This does so for the headers of all the sets.
  void prefetchHeaders(PacedPrefetcher& prefetcher) const {
    prefetcher.add(std::span(headers_, headerOf(setOf_.count())));
  }

 private:
  struct Place {
    uint8_t* tags;  // The set's header starts with these.
    uint32_t index;
    uint8_t partialTag;  // It is never 0, which marks an empty way.
  };
  Place placeOf(LineNumber number) const {
    const uint32_t set = setOf_(number);
    // The partial tag comes from the product's middle, since its top bits may have chosen the set.
    return {headerOf(set), set, std::max<uint8_t>(number * kGoldenRatio >> 24, 1)};
  }
  [[gnu::always_inline]] CacheLine* find(const Place& place, LineNumber number) {
    CacheLine* lines = linesOf(place);
    unsigned first = 0;
    do {
      for (unsigned same = waysWith(loadWays(place.tags + first, isNarrow()), place.partialTag);
           same != 0; same &= same - 1) {
        const unsigned way = first + std::countr_zero(same);
        if (lines[way].number != number) continue;
        if (policy_) [[unlikely]] {
          tellOfHit(place, way);
        } else {
          makeNewest(place.tags + paddedWays_, way);
        }
        return &lines[way];
      }
    } while ((first += 16) < ways_);
    return nullptr;
  }
  bool isNarrow() const { return paddedWays_ == kNarrowWays; }
  uint8_t* headerOf(size_t set) const { return headers_ + set * 2 * paddedWays_; }
  CacheLine* linesOf(const Place& place) const { return lines_ + size_t{place.index} * ways_; }
  void prefetchSet(size_t set) const {
    prefetchOnHost(headerOf(set));
    prefetchOnHost(lines_ + set * ways_);
    prefetchOnHost(lines_ + (set + 1) * ways_ - 1);
  }

  // Under the built-in LRU, a way's byte is its rank by age. The newest way has `ways - 1`, and the
  // oldest has 0, as do those that are still empty.
  //
  // Moves a way to the top rank, and each way that was above it down by one. Renewing the second of
  // the ranks 0 1 2 3 gives 0 3 1 2. Each chunk of 16 is one vector operation for the host.
  void makeNewest(uint8_t* ranks, unsigned way) const {
    const auto old = static_cast<int8_t>(ranks[way]);
    const auto top = static_cast<int8_t>(ways_ - 1);
    const bool narrow = isNarrow();
    const uint8_t* const end = ranks + paddedWays_;
    WayBytes ways{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    do {
      const WayBytes chunk = loadWays(ranks, narrow);
      // A comparison of vectors gives -1 where it holds.
      storeWays(ranks, ways == static_cast<int8_t>(way) ? top : chunk + (chunk > old), narrow);
      ways += 16;
    } while (!narrow && (ranks += 16) != end);
  }
  // Renews the first way of rank 0, and returns it.
  unsigned replaceOldest(const Place& place) const {
    uint8_t* ranks = place.tags + paddedWays_;
    const auto oldestFrom = [&](unsigned first) {
      return waysWith(loadWays(ranks + first, isNarrow()), 0);
    };
    unsigned way = 0;
    while (oldestFrom(way) == 0) way += 16;
    way += std::countr_zero(oldestFrom(way));
    makeNewest(ranks, way);
    return way;
  }

  // These serve eviction hints, and the policies that are not built in.
  CacheSet setForPolicy(const Place& place) const;
  void tellOfHit(const Place& place, unsigned way);
  bool bypasses(const Place& place);
  unsigned chooseWay(const Place& place);
  unsigned claim(const Place& place, unsigned way);
  unsigned claimVictim(const Place& place);

  uint8_t* headers_ = nullptr;
  CacheLine* lines_ = nullptr;
  IndexHash setOf_{HashKind::Modulo, 1};
  unsigned ways_;
  unsigned paddedWays_;  // This is kNarrowWays, or a multiple of 16.
  bool hasHints_ = false;
  HashKind hashKind_;
  HostedPolicy<ReplacementPolicy> policy_;  // This is empty for `lru`.
  // It has allocated so many lines since `reset`, the latest of them in these sets. After a small
  // kernel, only those need clearing.
  uint64_t fills_ = 0;
  std::array<uint32_t, 16> filledSets_{};
  Bytes size_ = 0;
  Bytes largest_;
  Arena* arena_;
  std::vector<uint32_t> savedIn_;  // Each set was last saved in this generation of the undo log.
  MemoryAccess access_;
  CacheLine bypassing_;
};

}  // namespace heddle::sim
