#include "sim/timing/cache_tags.h"

#include <algorithm>
#include <span>
#include <utility>

#include "sim/execute/memory/undo_log.h"
#include "sim/model/sectors.h"

namespace heddle::sim {

CacheTags::CacheTags(Bytes largest, unsigned ways, const std::string& setHash,
                     HostedPolicy<ReplacementPolicy> policy, Arena& arena)
    : ways_(ways),
      paddedWays_(ways <= kNarrowWays ? kNarrowWays : (ways + 15) / 16 * 16),
      hashKind_(hashNamed(setHash)),
      policy_(std::move(policy)),
      largest_(largest),
      arena_(&arena) {}

void CacheTags::reset(Bytes size) {
  const auto setsIn = [&](Bytes bytes) { return std::max<Bytes>(bytes / kLineBytes / ways_, 1); };
  if (headers_ == nullptr) {
    headers_ = static_cast<uint8_t*>(arena_->allocate(setsIn(largest_) * 2 * paddedWays_));
    lines_ =
        static_cast<CacheLine*>(arena_->allocate(setsIn(largest_) * ways_ * sizeof(CacheLine)));
  }
  // A way without a partial tag is empty, so the lines themselves need no clearing.
  const auto clear = [&](size_t first, size_t count) {
    std::fill(headerOf(first), headerOf(first + count), 0);
  };
  if (fills_ <= filledSets_.size()) {
    for (const uint32_t set : std::span(filledSets_).first(fills_)) clear(set, 1);
  } else {
    clear(0, setOf_.count());
  }
  fills_ = 0;
  hasHints_ = false;
  if (std::exchange(size_, size) != size) setOf_ = IndexHash(hashKind_, setsIn(size));
  if (policy_) policy_.ask(&ReplacementPolicy::emptied, setOf_.count(), ways_);
}

CacheLine* CacheTags::peek(LineNumber number) {
  const Place place = placeOf(number);
  CacheLine* lines = linesOf(place);
  for (unsigned way = 0; way < ways_; ++way) {
    if (place.tags[way] == place.partialTag && lines[way].number == number) return &lines[way];
  }
  return nullptr;
}

CacheSet CacheTags::setForPolicy(const Place& place) const {
  return {static_cast<unsigned>(place.index), {place.tags + paddedWays_, ways_}};
}

void CacheTags::tellOfHit(const Place& place, unsigned way) {
  policy_.ask(&ReplacementPolicy::hit, setForPolicy(place), way, access_);
}

bool CacheTags::bypasses(const Place& place) {
  const bool isLoad = access_.kind == AccessKind::Load || access_.kind == AccessKind::UncachedLoad;
  return policy_ && isLoad &&
         policy_.ask(&ReplacementPolicy::bypasses, setForPolicy(place), access_);
}

// Notes that the way has a new line, and returns it.
unsigned CacheTags::claim(const Place& place, unsigned way) {
  if (policy_) {
    policy_.ask(&ReplacementPolicy::inserted, setForPolicy(place), way, access_);
  } else {
    makeNewest(place.tags + paddedWays_, way);
  }
  return way;
}

unsigned CacheTags::claimVictim(const Place& place) {
  if (!policy_) return replaceOldest(place);
  const unsigned way = policy_.ask(&ReplacementPolicy::victim, setForPolicy(place), access_);
  if (way >= ways_) policy_.refuseChoice("way", way, ways_);
  return claim(place, way);
}

// In a full set, a line that asked to be evicted first goes before the policy's choice. One that
// asked to be last is passed over, as if it were inserted again, unless the policy offers no other.
unsigned CacheTags::chooseWay(const Place& place) {
  const std::span lines(linesOf(place), ways_);
  const unsigned empty = std::find(place.tags, place.tags + ways_, 0) - place.tags;
  if (empty != ways_) return policy_ ? claim(place, empty) : replaceOldest(place);
  const auto first = std::ranges::find_if(
      lines, [](const CacheLine& line) { return line.eviction == Eviction::First; });
  if (first != lines.end()) return claim(place, first - lines.begin());
  unsigned way = claimVictim(place);
  for (unsigned tries = 0; tries < ways_ && lines[way].eviction == Eviction::Last; ++tries)
    way = claimVictim(place);
  return way;
}

// The ways fill in turn, so the first dirty line after this one has usually been dirty longest.
CacheLine* CacheTags::dirtyLineOver(unsigned limit, const CacheLine& line) {
  const Place place = placeOf(line.number);
  CacheLine* lines = linesOf(place);
  uint64_t dirtyWays = 0;
  for (unsigned way = 0; way < ways_; ++way)
    dirtyWays |= static_cast<uint64_t>((place.tags[way] != 0) & (lines[way].dirty != 0)) << way;
  if (static_cast<unsigned>(std::popcount(dirtyWays)) < limit) return nullptr;
  const int own = static_cast<int>(&line - lines);
  return &lines[(own + std::countr_zero(std::rotr(dirtyWays, own))) % 64];
}

void CacheTags::saveSetOf(LineNumber number, UndoLog& log) {
  savedIn_.resize(setOf_.count());
  const Place place = placeOf(number);
  if (std::exchange(savedIn_[place.index], log.generation()) == log.generation()) return;
  log.save(reinterpret_cast<std::byte*>(place.tags), 2 * paddedWays_);
  log.save(reinterpret_cast<std::byte*>(linesOf(place)), ways_ * sizeof(CacheLine));
}

}  // namespace heddle::sim
