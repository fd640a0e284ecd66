#pragma once

#include <span>
#include <vector>

#include "sim/decode/analyses/memory_order.h"
#include "sim/decode/ir/context.h"

namespace heddle::sim::decode {

// An edge of the dependence graph: `node` must issue at least `latency` cycles before this one.
struct Dependence {
  uint32_t node = 0;
  uint32_t latency = 0;
};

// Whether nothing may be moved across the node.
inline bool endsRegion(const Node& node) {
  return node.isSchedulingBarrier ||
         (node.behaviour() == Behaviour::Ordered && node.kind != NodeKind::CountBlock &&
          !node.isLoadStoreOrAtomic());
}

// Builds the dependence graph of a scheduling region, which is a run of nodes in one block with no
// barrier, fence, call or clock read among them.
class DependenceFinder {
 public:
  DependenceFinder(const Context& context, const Routine& routine)
      : context_(context), registers_(routine.idCount()) {}

  // Returns for each node the earlier ones that it depends on.
  std::vector<std::vector<Dependence>> find(std::span<Node* const> nodes);

  // The cycles that the scheduler expects a result to take.
  uint32_t latencyOf(const Node& node) const;

 private:
  struct RegisterState {
    uint32_t region = 0;  // The rest is stale unless this is the current region.
    uint32_t writer = kNone;
    std::vector<uint32_t> readers;
  };

  RegisterState& stateOf(Operand operand);
  MemoryOrder::Access describe(const Node& node, uint32_t index);

  const Context& context_;
  std::vector<RegisterState> registers_;
  uint32_t region_ = 0;
};

}  // namespace heddle::sim::decode
