#include <fmt/core.h>

#include "sim/execute/check/checker.h"
#include "sim/execute/warps/access.h"
#include "sim/execute/warps/block.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/processor.h"

namespace heddle::sim {
namespace {

constexpr unsigned kMbarrierBytes = 8;

}  // namespace

Checker::MbarrierState& Checker::mbarrierAt(const Block& block, uint32_t address) {
  const auto [found, isNew] = mbarriers_.try_emplace(clusterAddress(block, address));
  if (isNew) found->second.agent = ordering_.addAgent();
  return found->second;
}

Checker::MbarrierState& Checker::useMbarrier(const Site& site, const Place& place, Use use) {
  MbarrierState& state = mbarrierAt(*place.owner, place.address);
  if (!state.isValid) {
    report(site, FindingKind::Misuse,
           fmt::format("uses an mbarrier at shared address {:#x}, where none is initialised",
                       place.address));
  }
  access(site, place, 0, kMbarrierBytes, {.use = use});
  return state;
}

// Other warps that still use the mbarrier race with this. The warp's own lanes need a test apart.
void Checker::initialise(const Site& site, const Place& place) {
  MbarrierState& state = mbarrierAt(*place.owner, place.address);
  const LaneMask waiting = state.pollingLanes[numberOf(site.warp)] & ~site.warp.active;
  if ((waiting & site.warp.waiting(Path::Wait::None)) != 0) {
    report(site, FindingKind::Race,
           fmt::format("initialises the mbarrier at shared address {:#x} again, while other "
                       "threads of its warp wait for it",
                       place.address));
  }
  // Several threads may initialise it, as long as none has arrived yet.
  const bool isUnused = state.isValid && state.current.times.empty();
  access(site, place, 0, kMbarrierBytes,
         {.use = isUnused ? Use::RepeatedWrite : Use::MbarrierInit});
  state = {.agent = state.agent, .phases = state.phases, .isValid = true};
}

void Checker::invalidate(const Site& site, const Place& place) {
  useMbarrier(site, place, Use::MbarrierUpdate).isValid = false;
}

void Checker::update(const Site& site, const Place& place) {
  MbarrierState& state = useMbarrier(site, place, Use::MbarrierUpdate);
  ordering_.release(numberOf(site.warp), state.current);
}

void Checker::trackCopies(const Site& site, const Place& place) {
  update(site, place);
  ordering_.releaseIssued(numberOf(site.warp), Queue::Copies,
                          mbarrierAt(*place.owner, place.address).current);
}

Stamp Checker::issue(const Site& site, const Place& place) {
  update(site, place);
  const MbarrierState& state = mbarrierAt(*place.owner, place.address);
  return {state.phases + 1, state.agent, Stamp::By::Copy};
}

void Checker::completePhase(const Block& block, uint32_t address) {
  MbarrierState& state = mbarrierAt(block, address);
  state.current.advance(state.agent, ++state.phases);
  state.completed = state.current;
}

void Checker::test(const Site& site, const Place& place, bool isComplete) {
  const unsigned warp = numberOf(site.warp);
  if (isComplete) ordering_.acquire(warp, mbarrierAt(*place.owner, place.address).completed);
  LaneMask& polling = useMbarrier(site, place, Use::MbarrierWait).pollingLanes[warp];
  polling = isComplete ? polling & ~site.warp.active : polling | site.warp.active;
}

}  // namespace heddle::sim
