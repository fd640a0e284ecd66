#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "sim/model/config.h"
#include "sim/model/eviction.h"
#include "sim/timing/host/arena.h"
#include "sim/timing/host/prefetch.h"
#include "sim/timing/host/zero_bytes.h"
#include "sim/timing/index_hash.h"
#include "sim/timing/policies/hosted_policy.h"
#include "sim/timing/policies/replacement_policy.h"

namespace heddle::sim {

class UndoLog;

// A line's physical address divided by the line size. Two lines that are 512 GiB apart get the same
// number. Caches hold no data, so that can change a time but never a result.
using LineNumber = uint32_t;

// The tag and state of one line. Each mask has a bit for each of its sectors.
struct CacheLine {
  LineNumber number = 0;
  uint16_t mshr = 0;        // This MSHR was the last to fetch sectors of the line.
  uint8_t present : 4 = 0;  // These sectors are in the cache or on their way to it.
  // These may still be on their way. Nothing clears the bits when they arrive, so ask the MSHR.
  uint8_t pending : 4 = 0;
  uint8_t dirty : 4 = 0;
  Eviction eviction : 2 = Eviction::Normal;
  uint8_t isCopied : 2 = 0;  // This is 1 if the L2's other half may hold a copy of the line.
};

// The tag array of a sectored, set-associative cache, for both the L1 and the L2. A hash of the
// line chooses the set, and a replacement policy chooses the way. It keeps no data and no time:
// the cache's owner decides what a hit or a miss costs.
//
// The layout is tuned for the host. A set's memory holds a partial tag for each way, then the
// policy's byte for each way, and then the CacheLines. A partial tag is one byte of a hash of the
// line, so a look-up can test eight ways at once and read only the line that is likely to match.
class CacheTags {
 public:
  CacheTags(unsigned ways, const std::string& setHash, HostedPolicy<ReplacementPolicy> policy,
            Arena& arena);

  // Empties the cache and gives it a size. It always has at least one set.
  void reset(Bytes size);

  // Returns null on a miss. The replacement policy is told of a hit.
  CacheLine* find(LineNumber number) {
    const Place place = placeOf(number);
    const uint64_t wanted = place.partialTag * kOneInEachByte;
    for (unsigned first = 0; first < ways_; first += 8) {
      uint64_t partialTags = 0;
      std::memcpy(&partialTags, place.set + first, 8);
      // The exclusive or leaves a zero byte for each way whose partial tag matches.
      for (uint64_t same = markZeroBytes(partialTags ^ wanted); same != 0; same &= same - 1) {
        const unsigned way = first + std::countr_zero(same) / 8;
        if (place.set[way] != place.partialTag || linesOf(place.set)[way].number != number)
          continue;
        if (policy_) [[unlikely]] {
          tellOfHit(place, way, number);
        } else {
          makeNewest(place.set + paddedWays_, way);
        }
        return &linesOf(place.set)[way];
      }
    }
    return nullptr;
  }

  // Allocates a line that is absent, with no sectors. `evicted` gets the line that it replaces.
  CacheLine& insert(LineNumber number, CacheLine& evicted) {
    const Place place = placeOf(number);
    const unsigned way = hasHints_ || policy_ ? chooseWay(place, number) : replaceOldest(place);
    CacheLine& line = linesOf(place.set)[way];
    evicted = place.set[way] != 0 ? line : CacheLine{};
    place.set[way] = place.partialTag;
    return line = CacheLine{.number = number};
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

  // These only tune the host. The first brings a line's set into the host's cache. The second
  // brings all the sets, if so many look-ups would touch a good part of them.
  void prefetch(LineNumber number) { prefetchOnHost(placeOf(number).set, setBytes_ + 32); }
  void prefetchFor(size_t lookUps) {
    if (8 * lookUps >= setOf_.count())
      prefetchOnHost(storage_.data(), size_t{setOf_.count()} * setBytes_);
  }

 private:
  struct Place {
    uint8_t* set;
    uint64_t index;
    uint8_t partialTag;  // Its top bit is set, because 0 marks an empty way.
  };
  Place placeOf(LineNumber number) {
    const uint64_t set = setOf_(number);
    // The partial tag comes from the product's middle, since its top bits may have chosen the set.
    return {reinterpret_cast<uint8_t*>(storage_.data()) + set * setBytes_, set,
            static_cast<uint8_t>(number * kGoldenRatio >> 24 | 0x80)};
  }
  CacheLine* linesOf(uint8_t* set) const {
    return reinterpret_cast<CacheLine*>(set + 2 * paddedWays_);
  }

  // Under the built-in LRU, a way's byte is its rank by age. The newest way has `ways - 1`, and the
  // oldest has 0, as do those that are still empty.
  //
  // Moves a way to the top rank, and each way that was above it down by one. Renewing the second of
  // the ranks 0 1 2 3 gives 0 3 1 2. Each chunk of 16 is one vector operation for the host.
  void makeNewest(uint8_t* ranks, unsigned way) const {
    const uint8_t old = ranks[way];
    const unsigned ways = ways_;
    for (uint8_t* chunk = ranks; chunk < ranks + ways; chunk += 16) {
      for (unsigned i = 0; i < 16; ++i) chunk[i] -= chunk[i] > old ? 1 : 0;
    }
    ranks[way] = ways - 1;
  }
  // Renews the first way of rank 0, which it looks for eight ways at a time. Without a zero among
  // them, countr_zero gives 64, which moves `way` on to the next eight.
  unsigned replaceOldest(const Place& place) const {
    uint8_t* ranks = place.set + paddedWays_;
    unsigned way = 0;
    for (uint64_t zeros = 0; zeros == 0; way += std::countr_zero(zeros) / 8) {
      uint64_t eight = 0;
      std::memcpy(&eight, ranks + way, 8);
      zeros = markZeroBytes(eight);
    }
    makeNewest(ranks, way);
    return way;
  }

  // These serve eviction hints, and the policies that are not built in.
  CacheSet setForPolicy(const Place& place) const;
  void tellOfHit(const Place& place, unsigned way, LineNumber number);
  unsigned chooseWay(const Place& place, LineNumber number);
  unsigned claim(const Place& place, unsigned way, LineNumber number);
  unsigned claimVictim(const Place& place, LineNumber number);

  bool hasHints_ = false;
  unsigned ways_;
  unsigned paddedWays_;  // This is a multiple of 16.
  unsigned setBytes_;
  HashKind hashKind_;
  IndexHash setOf_{HashKind::Modulo, 1};
  HostedPolicy<ReplacementPolicy> policy_;  // This is empty for `lru`.
  std::pmr::vector<CacheLine> storage_;
  std::vector<uint32_t> savedIn_;  // Each set was last saved in this generation of the undo log.
};

}  // namespace heddle::sim
