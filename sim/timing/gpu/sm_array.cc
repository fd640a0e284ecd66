#include "sim/timing/gpu/sm_array.h"

#include "sim/model/gpc_layout.h"

namespace heddle::sim {

// This only tunes the host. The state of so few SMs stays in its cache without prefetches.
constexpr size_t kMostCachedSms = 4;

SmArray::SmArray(const DeviceResources& device, Interconnect& interconnect, StepSharing& sharing,
                 Arena& arena, bool maySleep)
    : interconnect_(interconnect),
      sharing_(sharing),
      maySleep_(maySleep),
      orders_(device.config.sm.count),
      gpcLinks_(device.config) {
  for (const unsigned gpc : GpcLayout(device.config.sm).gpcOfEachSm()) {
    const unsigned index = sms_.size();
    const SmPlace place{index, gpc, interconnect.threadOfSm(index)};
    sms_.push_back(std::make_unique<Sm>(device, place, interconnect, arena));
    states_.push_back({.gpc = static_cast<uint16_t>(gpc)});
  }
}

void SmArray::wakeAll(Cycle now) {
  working_.forEach([&](unsigned sm) {
    states_[sm].wakeAt = 0;
    sms_[sm]->now = now;
  });
}

void SmArray::carryOutOrders(unsigned index) {
  Sm& sm = *sms_[index];
  Orders& orders = orders_[index];
  states_[index].hasOrders = false;
  if (const auto reset = std::exchange(orders.reset, std::nullopt))
    sm.resetCaches(reset->first, reset->second);
  for (Block* block : orders.released) sm.release(*block);
  for (const auto& [placement, rank] : orders.admitted) sm.admit(*placement, rank);
  orders.released.clear();
  orders.admitted.clear();
}

void SmArray::begin(Sm& sm, Cycle start, Cycle end) {
  State& state = states_[sm.index()];
  state.hasRun = true;
  state.hasOutput = true;
  state.replies = {};
  if (state.hasOrders) carryOutOrders(sm.index());
  // Sampling may have ended its last warps.
  if (!sm.hasWork()) return;
  if (!interconnect_.peekAtReplies(sm.index()).empty())
    sm.loadStore().slowReplies(gpcLinks_.sectorTime(state.gpc, start, end));
  sm.beginWindow(start, end);
  state.isIssuing = true;
}

void SmArray::finish(Sm& sm, Sm& next, Cycle end) {
  State& state = states_[sm.index()];
  const LoadStoreUnit& loadStore = sm.loadStore();
  if (std::exchange(state.isIssuing, false)) {
    sm.run(end, next);
    state.replies = loadStore.replyPortUse();
  }
  state.hasWork = sm.hasWork();
  // The other SMs of a cluster can change this one's warps after it has run.
  const bool isAlone = maySleep_ && !sm.hasClusters();
  state.wakeAt = isAlone && !loadStore.needsNextWindow() ? sm.nextEvent() : 0;
  state.hasOutput = !isAlone || !sm.finished.empty() || !sm.printed.empty() || sm.log.hasUnsent();
}

void SmArray::runOwn(ThreadRange threads, Cycle start, Cycle end) {
  for (const unsigned thread : threads.each()) interconnect_.deliverReplies(thread, ticksOf(end));
  std::array<Sm*, IndexSet::kCapacity> due;
  size_t count = 0;
  working_.forEach([&](unsigned sm) {
    if (!threads.contains(interconnect_.threadOfSm(sm))) return;
    due[count] = sms_[sm].get();
    count += (states_[sm].wakeAt < end) | !interconnect_.peekAtReplies(sm).empty();
  });
  // An SM begins its window before the one ahead of it issues, so that the host can prefetch its
  // warps meanwhile. That changes nothing, unless it is in a cluster.
  Sm* begun = nullptr;
  const auto finishBegun = [&](Sm* next) {
    if (Sm* const sm = std::exchange(begun, nullptr))
      sharing_.attempt(threads, sm->index(), [&] { finish(*sm, next ? *next : *sm, end); });
  };
  // Each stage of prefetching follows the pointers that the one before has brought. They are on
  // both sides of `begin`, since together they would be more than the host's processor takes.
  const size_t prefetched = count > kMostCachedSms ? count : 0;
  for (size_t i = 0; i < count; ++i) {
    Sm* const sm = due[i];
    if (i + 1 < prefetched) due[i + 1]->loadStore().prefetchWaiters();
    if (sm->hasClusters()) finishBegun(nullptr);
    sharing_.attempt(threads, sm->index(), [&] { begin(*sm, start, end); });
    if (i + 3 < prefetched) prefetchObject(due[i + 3]->loadStore());
    if (i + 2 < prefetched) due[i + 2]->loadStore().prefetchMshrs();
    if (prefetched != 0 && states_[sm->index()].isIssuing) sm->listPrefetches(end);
    finishBegun(sm);
    begun = sm;
  }
  finishBegun(nullptr);
  for (const unsigned thread : threads.each()) interconnect_.route(thread);
}

void SmArray::run(Cycle start, Cycle end, Ties ties, std::vector<Placement*>& finished,
                  std::string& printed) {
  if (working_.empty()) return;
  const std::optional<unsigned> together = ties == Ties::None ? 1U
                                           : ties == Ties::WithinGpcs
                                               ? interconnect_.threadsPerGpc()
                                               : std::nullopt;
  sharing_.run(
      together ? working_.sizeUpTo(StepSharing::kLeastParts) : 1,
      [&](ThreadRange threads) { runOwn(threads, start, end); }, together.value_or(1));
  working_.forEach([&](unsigned index) {
    State& state = states_[index];
    if (!std::exchange(state.hasRun, false)) return;
    if (!state.hasWork) working_.remove(index);
    if (state.replies.fraction != 0) gpcLinks_.add(state.gpc, state.replies, start, end);
    if (!state.hasOutput) return;
    Sm& sm = *sms_[index];
    if (sm.log.hasUnsent()) sm.log.commitUnsent();
    if (!sm.printed.empty()) printed += std::exchange(sm.printed, {});
    finished.insert(finished.end(), sm.finished.begin(), sm.finished.end());
    sm.finished.clear();
  });
  sharing_.throwFirstFault();
}

}  // namespace heddle::sim
