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
#include "sim/timing/policies.h"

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
  CacheTags(unsigned ways, const std::string& setHash, const std::string& policy, Arena& arena);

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
        policy_.onHit(place.set + paddedWays_, ways_, way);
        return &linesOf(place.set)[way];
      }
    }
    return nullptr;
  }

  // Allocates a line that is absent, with no sectors. `evicted` gets the line that it replaces.
  CacheLine& insert(LineNumber number, CacheLine& evicted) {
    const Place place = placeOf(number);
    const unsigned way = hasHints_ ? chooseByHints(place, number) : chooseByPolicy(place, number);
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

  unsigned chooseByPolicy(const Place& place, LineNumber number) {
    const unsigned way = policy_.replace(place.set + paddedWays_, ways_, number);
    if (way >= ways_) [[unlikely]]
      refuseChoice(policyName_, "way", way, ways_);
    return way;
  }
  unsigned chooseByHints(const Place& place, LineNumber number);

  bool hasHints_ = false;
  unsigned ways_;
  unsigned paddedWays_;  // This is a multiple of 16, as ReplacementPolicy promises.
  unsigned setBytes_;
  HashKind hashKind_;
  IndexHash setOf_{HashKind::Modulo, 1};
  ReplacementPolicy policy_;
  std::pmr::vector<CacheLine> storage_;
  std::vector<uint32_t> savedIn_;  // Each set was last saved in this generation of the undo log.
  std::string_view policyName_;    // This points into the config.
};

}  // namespace heddle::sim
