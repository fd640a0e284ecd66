#include "sim/decode/analyses/memory_order.h"

namespace heddle::sim::decode {
namespace {

using isa::StateSpace;
using Access = MemoryOrder::Access;

// One thread's accesses at different offsets from one base cannot overlap, though they can overlap
// a neighbouring lane's. Warp-synchronous code exchanges data that way in shared memory, so there
// any two accesses count as aliasing.
bool mayAlias(const Access& a, const Access& b) {
  if (a.space != b.space) return a.space == StateSpace::Generic || b.space == StateSpace::Generic;
  if (a.space == StateSpace::Shared || a.size == 0 || b.size == 0 || a.base != b.base ||
      a.baseWriters != b.baseWriters) {
    return true;
  }
  return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

// If the store aliases its whole state space, any later access there will follow it, and so will
// follow the earlier ones too. Forgetting those keeps the lists short.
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

// Returns the state space in which later plain loads must wait for this access.
StateSpace MemoryOrder::spaceHeldBack(const OperationInfo& operation, const Access& access) const {
  if (ordersEverything(operation)) return StateSpace::Generic;
  if (operation.behaviour != Behaviour::Collective) return access.space;
  // Some code uses a shuffle or a vote as a barrier between a store and a neighbouring lane's load.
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
  // An atomic, a volatile access or a collective is treated as a store that aliases everything.
  Access store = access;
  if (operation.behaviour != Behaviour::Store) store.space = StateSpace::Generic;
  for (std::vector<Access>* earlier : {&stores_, &loads_}) {
    follow(*earlier, store);
    dropCovered(*earlier, store);
  }
  stores_.push_back(store);

  store.space = spaceHeldBack(operation, access);
  dropCovered(loadBarriers_, store);
  loadBarriers_.push_back(store);
  hasGlobalWrite_ |= store.space == StateSpace::Global || store.space == StateSpace::Generic;
  return followed_;
}

}  // namespace heddle::sim::decode
