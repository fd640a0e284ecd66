#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "sim/model/config.h"
#include "sim/timing/host/arena.h"
#include "sim/timing/policies.h"

namespace heddle::sim {

class UndoLog;

// A line's physical address over its size. Caches hold no data, so that two lines 512 GiB apart
// share a number can only cost a cycle.
using LineNumber = uint32_t;

struct CacheLine {
  LineNumber number = 0;
  uint16_t mshr = 0;  // the miss that last asked for sectors of it
  // One bit for each sector.
  uint8_t present : 4 = 0;  // here or on order
  uint8_t pending : 4 = 0;  // perhaps: the miss knows whether they have come
  uint8_t dirty : 4 = 0;
  uint8_t isCopied : 4 = 0;  // to the L2's other half
};

// The tags of a set-associative cache with lines of four sectors.
class CacheTags {
 public:
  enum class Indexing : uint8_t {
    // Modulo a prime number of sets, which a run of lines of any stride fills exactly evenly.
    Prime,
    // By the golden ratio, which also spreads the irregular share of lines that a slice gets.
    Golden,
  };

  CacheTags(unsigned ways, const std::string& policy, Arena& arena);

  // Empties the cache and gives it a size, of at least one set.
  void reset(Bytes size, Indexing indexing);

  // Null on a miss. A hit counts as a use.
  CacheLine* find(LineNumber number) {
    const Place place = placeOf(number);
    const uint64_t pattern = place.print * kOnes;
    for (unsigned first = 0; first < ways_; first += 8) {
      uint64_t prints = 0;
      std::memcpy(&prints, place.set + first, 8);
      prints ^= pattern;
      // The top bit of each zero byte, and rarely of another.
      for (uint64_t same = (prints - kOnes) & ~prints & kOnes << 7; same != 0; same &= same - 1) {
        const unsigned way = first + std::countr_zero(same) / 8;
        if (place.set[way] != place.print || linesOf(place.set)[way].number != number) continue;
        policy_.onHit(place.set + paddedWays_, ways_, way);
        return &linesOf(place.set)[way];
      }
    }
    return nullptr;
  }

  // Makes room for a line that is absent. `evicted` gets what was there.
  CacheLine& insert(LineNumber number, CacheLine& evicted) {
    const Place place = placeOf(number);
    const unsigned way = policy_.replace(place.set + paddedWays_, ways_, number);
    if (way >= ways_) [[unlikely]]
      refuseChoice(policyName_, "way", way, ways_);
    CacheLine& line = linesOf(place.set)[way];
    evicted = place.set[way] != 0 ? line : CacheLine{};
    place.set[way] = place.print;
    return line = {.number = number};
  }

  // Lets the log restore the set in which the line belongs.
  void saveSetOf(LineNumber number, UndoLog& log);

  void prefetch(LineNumber number) { prefetchBytes(placeOf(number).set, setBytes_ + 32); }
  // Brings all the tags into the host's cache, if this many look-ups would touch much of them.
  void prefetchFor(size_t lookUps) {
    if (8 * lookUps >= sets_) prefetchBytes(storage_.data(), size_t{sets_} * setBytes_);
  }

 private:
  static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  static constexpr uint64_t kOnes = 0x0101010101010101;

  // A set is a byte of each tag's hash, to search eight at a time; the policy's state; the lines.
  struct Place {
    uint8_t* set;
    uint64_t index;
    uint8_t print;  // never 0, which marks an unused way
  };
  Place placeOf(LineNumber number) {
    const uint64_t hash = number * kGoldenRatio;
    __extension__ using Wide = unsigned __int128;
    const auto set = static_cast<uint64_t>(Wide{number * step_} * sets_ >> 64);
    return {reinterpret_cast<uint8_t*>(storage_.data()) + set * setBytes_, set,
            static_cast<uint8_t>(hash >> 24 | 0x80)};
  }
  CacheLine* linesOf(uint8_t* set) const {
    return reinterpret_cast<CacheLine*>(set + 2 * paddedWays_);
  }

  unsigned ways_;
  unsigned paddedWays_;
  unsigned setBytes_;
  unsigned sets_ = 0;
  uint64_t step_ = 0;  // from one line's set to the next's, as a fraction of all sets
  ReplacementPolicy policy_;
  std::pmr::vector<CacheLine> storage_;
  std::vector<uint32_t> savedIn_;  // for each set, the generation of the log that has it
  std::string_view policyName_;    // in the config
};

}  // namespace heddle::sim
