#include "sim/timing/prefetch_unit.h"

#include <fmt/core.h>

#include "isa/error.h"
#include "sim/model/sectors.h"

namespace heddle::sim {

PrefetchUnit::Outcome PrefetchUnit::noteLoad(CacheLine* line, unsigned sectors) {
  if (line == nullptr || (sectors & ~line->present) != 0) return Outcome::Miss;
  if (line->isPrefetched == 0) return Outcome::Hit;
  line->isPrefetched = 0;
  return Outcome::HitPrefetched;
}

void PrefetchUnit::tell(const MemoryAccess& access, Outcome outcome) {
  requests_ = 0;
  if (outcome == Outcome::HitPrefetched) policy.count(PrefetchCount::Useful, 1);
  policy.ask(outcome == Outcome::Miss  ? &Prefetcher::missed
             : outcome == Outcome::Hit ? &Prefetcher::hit
                                       : &Prefetcher::hitPrefetched,
             access, static_cast<Cache&>(*this));
}

void PrefetchUnit::count(uint64_t issued, uint64_t dropped) {
  policy.count(PrefetchCount::Issued, issued);
  policy.count(PrefetchCount::Dropped, dropped);
}

void PrefetchUnit::prefetch(uint64_t line, uint8_t sectors) {
  if (sectors > kAllSectors)
    throw InputError(fmt::format("it asked for the sectors {:#b}, but a line has four", sectors));
  if (++requests_ > kMostPrefetches)
    throw InputError(fmt::format("it asked for over {} lines at one access", kMostPrefetches));
  wanted.push_back({line, sectors});
}

}  // namespace heddle::sim
