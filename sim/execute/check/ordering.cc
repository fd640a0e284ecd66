#include "sim/execute/check/ordering.h"

#include <algorithm>

namespace heddle::sim {

void Clock::advance(uint16_t agent, uint32_t time) {
  if (agent >= times.size()) times.resize(agent + 1);
  times[agent] = std::max(times[agent], time);
}

void Clock::merge(const Clock& other) {
  if (times.size() < other.times.size()) times.resize(other.times.size());
  for (size_t agent = 0; agent < other.times.size(); ++agent)
    times[agent] = std::max(times[agent], other.times[agent]);
  for (size_t kind = 0; kind < acquiredFences.size(); ++kind) {
    acquiredFences[kind] = std::max(acquiredFences[kind], other.acquiredFences[kind]);
    releasedFences[kind] = std::max(releasedFences[kind], other.releasedFences[kind]);
  }
}

uint64_t FenceOrder::fence(uint32_t cluster, const Clock& clock, Released& released) {
  for (size_t agent = 0; agent < clock.times.size(); ++agent) {
    if (clock.times[agent] <= released.clock.timeOf(agent)) continue;
    released.clock.advance(agent, clock.times[agent]);
    released.fence = ++fences_;
    releases_[keyOf(cluster, agent)].push_back({clock.times[agent], fences_});
  }
  return released.fence;
}

bool FenceOrder::isReleased(const Access& access, uint64_t fence) const {
  const auto found = releases_.find(keyOf(access.cluster, access.agent));
  if (found == releases_.end()) return false;
  const auto first = std::ranges::lower_bound(found->second, access.time, {}, &Release::time);
  return first != found->second.end() && first->fence <= fence;
}

void FenceOrder::publish(uint64_t address, uint64_t fence) {
  if (fence > publishedAt(address)) published_[address / 4] = fence;
}

uint64_t FenceOrder::publishedAt(uint64_t address) const {
  const auto found = published_.find(address / 4);
  return found == published_.end() ? 0 : found->second;
}

ClusterOrdering::ClusterOrdering(GridOrdering& grid, uint32_t cluster, unsigned warps)
    : grid_(grid), cluster_(cluster), agents_(warps), clocks_(warps), hasReleased_(warps, true) {}

Stamp ClusterOrdering::now(unsigned warp) {
  Clock& clock = clocks_[warp];
  // What follows a release must not pass for part of it.
  if (hasReleased_[warp]) clock.advance(warp, clock.timeOf(warp) + 1);
  hasReleased_[warp] = false;
  return {clock.times[warp], static_cast<uint16_t>(warp)};
}

void ClusterOrdering::release(unsigned warp, Clock& clock) {
  clock.merge(clocks_[warp]);
  hasReleased_[warp] = true;
}

void ClusterOrdering::fence(unsigned warp, size_t kind) {
  clocks_[warp].releasedFences[kind] = grid_[kind].fence(cluster_, clocks_[warp], released_[kind]);
  hasReleased_[warp] = true;
}

void ClusterOrdering::releaseAt(unsigned warp, uint64_t address, bool isGlobal) {
  release(warp, clockAt(address));
  if (!isGlobal) return;
  fence(warp, kReads);
  const Clock& clock = clocks_[warp];
  for (const size_t kind : {kWrites, kReads})
    grid_[kind].publish(address, std::max(clock.acquiredFences[kind], clock.releasedFences[kind]));
}

void ClusterOrdering::acquireAt(unsigned warp, uint64_t address, bool isGlobal) {
  acquire(warp, clockAt(address));
  if (!isGlobal) return;
  for (const size_t kind : {kWrites, kReads}) {
    uint64_t& acquired = clocks_[warp].acquiredFences[kind];
    acquired = std::max(acquired, grid_[kind].publishedAt(address));
  }
}

// Past the last number, agents share it, which can only hide a race.
uint16_t ClusterOrdering::addAgent() { return agents_ == UINT16_MAX ? agents_ : agents_++; }

Stamp ClusterOrdering::issue(unsigned warp, Queue queue, unsigned owner) {
  std::optional<uint16_t>& agent = stateOf(owner, queue).agent;
  if (!agent) agent = addAgent();
  QueueState& state = stateOf(warp, queue);
  state.agent = agent;
  return {++state.issued, *agent, queue == Queue::Matrices ? Stamp::By::Matrix : Stamp::By::Copy};
}

void ClusterOrdering::commit(unsigned warp, Queue queue) {
  QueueState& state = stateOf(warp, queue);
  state.commits.push_back(state.issued);
}

void ClusterOrdering::wait(unsigned warp, Queue queue, unsigned newest) {
  QueueState& state = stateOf(warp, queue);
  for (; state.commits.size() > newest; state.commits.pop_front()) {
    if (state.agent) clocks_[warp].advance(*state.agent, state.commits.front());
  }
}

void ClusterOrdering::releaseIssued(unsigned warp, Queue queue, Clock& clock) {
  const QueueState& state = stateOf(warp, queue);
  if (state.agent) clock.advance(*state.agent, state.issued);
}

}  // namespace heddle::sim
