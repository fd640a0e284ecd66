#include "sim/decode/analyses/memory_order.h"

namespace heddle::sim::decode {
namespace {

using isa::StateSpace;
using Access = MemoryOrder::Access;

// One thread's accesses at different offsets cannot overlap, but its neighbours' can. Code that
// counts on a warp running in step shares such data in shared memory, so there they keep their
// order.
bool mayAlias(const Access& a, const Access& b) {
  if (a.space != b.space) return a.space == StateSpace::Generic || b.space == StateSpace::Generic;
  if (a.space == StateSpace::Shared || a.size == 0 || b.size == 0 || a.base != b.base ||
      a.baseWriters != b.baseWriters) {
    return true;
  }
  return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

// Whatever aliases one of these will follow the store, if it aliases all of its space.
void dropCovered(std::vector<Access>& earlier, const Access& store) {
  if (store.size != 0 && store.space != StateSpace::Shared) return;
  std::erase_if(earlier, [&](const Access& other) {
    return store.space == StateSpace::Generic || other.space == store.space;
  });
}

bool ordersEverything(const OperationInfo& operation) {
  using enum isa::Modifier;
  return operation.behaviour == Behaviour::Ordered &&
         operation.operation.modifiers.hasAny({Acquire, Release, AcqRel, Mmio});
}

}  // namespace

void MemoryOrder::follow(const std::vector<Access>& earlier, const Access& access) {
  for (const Access& other : earlier) {
    if (mayAlias(access, other)) followed_.push_back(other.node);
  }
}

StateSpace MemoryOrder::reachOf(const OperationInfo& operation, const Access& access) const {
  if (ordersEverything(operation)) return StateSpace::Generic;
  if (operation.behaviour != Behaviour::Collective) return access.space;
  // Some code takes a shuffle or a vote for a barrier between a store and its neighbour's load.
  return hasGlobalWrite_ ? StateSpace::Generic : StateSpace::Shared;
}

const std::vector<uint32_t>& MemoryOrder::add(const OperationInfo& operation,
                                              const Access& access) {
  followed_.clear();
  if (operation.readOnly) {
    if (lastOrdering_ != kNone) followed_.push_back(lastOrdering_);
    readOnly_.push_back(access.node);
    return followed_;
  }
  if (operation.behaviour == Behaviour::Load) {
    follow(loadBarriers_, access);
    loads_.push_back(access);
    return followed_;
  }
  if (ordersEverything(operation)) {
    followed_.swap(readOnly_);
    lastOrdering_ = access.node;
  }
  Access store = access;
  if (operation.behaviour != Behaviour::Store) store.space = StateSpace::Generic;
  for (std::vector<Access>* earlier : {&stores_, &loads_}) {
    follow(*earlier, store);
    dropCovered(*earlier, store);
  }
  stores_.push_back(store);

  store.space = reachOf(operation, access);
  dropCovered(loadBarriers_, store);
  loadBarriers_.push_back(store);
  hasGlobalWrite_ |= store.space == StateSpace::Global || store.space == StateSpace::Generic;
  return followed_;
}

}  // namespace heddle::sim::decode
