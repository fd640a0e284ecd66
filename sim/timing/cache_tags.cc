#include "sim/timing/cache_tags.h"

#include <algorithm>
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
  setOf_ = IndexHash(hashKind_, std::max<Bytes>(size / kLineBytes / ways_, 1));
  storage_.resize(size_t{setOf_.count()} * setBytes_ / sizeof(CacheLine));
  auto* bytes = reinterpret_cast<uint8_t*>(storage_.data());
  // A way without a partial tag is empty, so the lines themselves need no clearing.
  for (size_t set = 0; set < setOf_.count(); ++set) {
    for (unsigned at = 0; at < 2 * paddedWays_; at += 32)
      std::memset(bytes + set * setBytes_ + at, 0, 32);
  }
}

void CacheTags::saveSetOf(LineNumber number, UndoLog& log) {
  savedIn_.resize(setOf_.count());
  const Place place = placeOf(number);
  if (std::exchange(savedIn_[place.index], log.generation()) != log.generation())
    log.save(reinterpret_cast<std::byte*>(place.set), setBytes_);
}

}  // namespace heddle::sim
