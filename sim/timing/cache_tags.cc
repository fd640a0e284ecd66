#include "sim/timing/cache_tags.h"

#include <utility>

#include "sim/execute/memory/undo_log.h"
#include "sim/execute/memory/write_log.h"

namespace heddle::sim {
namespace {

bool isComposite(unsigned number) {
  for (unsigned factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return true;
  }
  return false;
}

}  // namespace

CacheTags::CacheTags(unsigned ways, const std::string& policy, Arena& arena)
    : ways_(ways),
      paddedWays_((ways + 15) / 16 * 16),
      setBytes_(2 * paddedWays_ + ways * sizeof(CacheLine)),
      policy_(policyNamed<ReplacementPolicy>(policy)),
      storage_(&arena),
      policyName_(policy) {}

void CacheTags::reset(Bytes size, Indexing indexing) {
  sets_ = std::max<Bytes>(size / kLineBytes / ways_, 1);
  step_ = kGoldenRatio;
  if (indexing == Indexing::Prime) {
    while (isComposite(sets_)) --sets_;
    step_ = ~uint64_t{0} / sets_ + 1;
  }
  storage_.resize(size_t{sets_} * setBytes_ / sizeof(CacheLine));
  auto* bytes = reinterpret_cast<uint8_t*>(storage_.data());
  for (size_t set = 0; set < sets_; ++set) {
    for (unsigned at = 0; at < 2 * paddedWays_; at += 32)
      std::memset(bytes + set * setBytes_ + at, 0, 32);
  }
}

void CacheTags::saveSetOf(LineNumber number, UndoLog& log) {
  savedIn_.resize(sets_);
  const Place place = placeOf(number);
  if (std::exchange(savedIn_[place.index], log.generation()) != log.generation())
    log.save(reinterpret_cast<std::byte*>(place.set), setBytes_);
}

}  // namespace heddle::sim
