#include "sim/timing/cache_tags.h"

#include <algorithm>
#include <span>
#include <utility>

#include "sim/execute/memory/undo_log.h"
#include "sim/model/sectors.h"

namespace heddle::sim {

CacheTags::CacheTags(unsigned ways, const std::string& setHash, const std::string& policy,
                     Arena& arena)
    : ways_(ways),
      paddedWays_((ways + 15) / 16 * 16),
      setBytes_(2 * paddedWays_ + ways * sizeof(CacheLine)),
      hashKind_(hashNamed(setHash)),
      policy_(policyNamed<ReplacementPolicy>(policy)),
      storage_(&arena),
      policyName_(policy) {}

void CacheTags::reset(Bytes size) {
  hasHints_ = false;
  setOf_ = IndexHash(hashKind_, std::max<Bytes>(size / kLineBytes / ways_, 1));
  storage_.resize(size_t{setOf_.count()} * setBytes_ / sizeof(CacheLine));
  auto* bytes = reinterpret_cast<uint8_t*>(storage_.data());
  // A way without a partial tag is empty, so the lines themselves need no clearing.
  for (size_t set = 0; set < setOf_.count(); ++set) {
    for (unsigned at = 0; at < 2 * paddedWays_; at += 32)
      std::memset(bytes + set * setBytes_ + at, 0, 32);
  }
}

// In a full set, a line that asked to be evicted first goes before the policy's choice. One that
// asked to be last is passed over, unless the policy offers no other.
unsigned CacheTags::chooseByHints(const Place& place, LineNumber number) {
  const std::span lines(linesOf(place.set), ways_);
  if (std::count(place.set, place.set + ways_, 0) != 0) return chooseByPolicy(place, number);
  const auto first = std::ranges::find_if(
      lines, [](const CacheLine& line) { return line.eviction == Eviction::First; });
  if (first != lines.end()) {
    policy_.onHit(place.set + paddedWays_, ways_, first - lines.begin());
    return first - lines.begin();
  }
  unsigned way = chooseByPolicy(place, number);
  for (unsigned tries = 0; tries < ways_ && lines[way].eviction == Eviction::Last; ++tries)
    way = chooseByPolicy(place, number);
  return way;
}

// The ways fill in turn, so the first dirty line after this one has usually been dirty longest.
CacheLine* CacheTags::dirtyLineOver(unsigned limit, const CacheLine& line) {
  uint8_t* set = placeOf(line.number).set;
  CacheLine* lines = linesOf(set);
  uint64_t dirtyWays = 0;
  for (unsigned way = 0; way < ways_; ++way)
    dirtyWays |= uint64_t{set[way] != 0 && lines[way].dirty != 0} << way;
  if (static_cast<unsigned>(std::popcount(dirtyWays)) < limit) return nullptr;
  const int own = static_cast<int>(&line - lines);
  return &lines[(own + std::countr_zero(std::rotr(dirtyWays, own))) % 64];
}

void CacheTags::saveSetOf(LineNumber number, UndoLog& log) {
  savedIn_.resize(setOf_.count());
  const Place place = placeOf(number);
  if (std::exchange(savedIn_[place.index], log.generation()) != log.generation())
    log.save(reinterpret_cast<std::byte*>(place.set), setBytes_);
}

}  // namespace heddle::sim
