#include "sim/decode/analyses/dependences.h"

#include <algorithm>

namespace heddle::sim::decode {

using isa::StateSpace;

uint32_t DependenceFinder::latencyOf(const Node& node) const {
  if (node.machineOp == UopInfo::kFree) return 0;
  const GpuConfig& config = context_.config;
  const uint32_t own = config.machineOps[node.machineOp].latency;
  // Most predicates end up as guards, which an instruction needs earlier than its operands.
  if (!node.defs.empty() && node.defs[0].isPredicate())
    return std::max(own, config.sm.guardLatency);
  if (node.behaviour() != Behaviour::Load && !node.isLoadStoreOrAtomic()) return own;
  switch (node.op->operation.space()) {
    case StateSpace::Shared:
      return own + config.shared.latency;
    case StateSpace::Const:
    case StateSpace::Param:
      return own + config.constantCache.latency;
    case StateSpace::Local:
      return own + config.l1.latency;
    default:
      // Like a compiler, this has to guess, and expects a global access to hit in the L2.
      return own + config.l1.latency + 2 * config.interconnect.latency + config.l2.latency;
  }
}

DependenceFinder::RegisterState& DependenceFinder::stateOf(Operand operand) {
  RegisterState& state = registers_[operand.index()];
  if (state.region != region_) {
    state.region = region_;
    state.writer = kNone;
    state.readers.clear();
  }
  return state;
}

MemoryOrder::Access DependenceFinder::describe(const Node& node, uint32_t index) {
  const isa::Operation& operation = node.op->operation;
  MemoryOrder::Access access{.node = index};
  // An instruction with two addresses, such as cp.async, stays generic and so aliases everything.
  if (node.op->shape.addresses[1].rows == 0) access.space = operation.space();
  if (access.space == StateSpace::SharedCluster) access.space = StateSpace::Shared;
  if (node.op->behaviour == Behaviour::Ordered || operation.space() == StateSpace::SharedCluster ||
      !node.isLoadOrStore()) {
    return access;
  }
  for (size_t i = 0; i < node.op->shape.addresses[0].rows; ++i) {
    access.base[i] = node.uses[i];
    if (isRegister(node.uses[i])) access.baseWriters[i] = stateOf(node.uses[i]).writer;
  }
  access.offset = node.offsets[0];
  access.size = isa::bytesOf(operation.type()) * operation.vectorWidth;
  return access;
}

std::vector<std::vector<Dependence>> DependenceFinder::find(std::span<Node* const> nodes) {
  ++region_;
  std::vector<std::vector<Dependence>> dependences(nodes.size());
  MemoryOrder memory;
  for (uint32_t index = 0; index < nodes.size(); ++index) {
    Node& node = *nodes[index];
    std::vector<Dependence>& own = dependences[index];
    const auto follow = [&](uint32_t earlier, uint32_t latency) {
      if (earlier == kNone || earlier == index) return;
      if (own.empty() || own.back().node != earlier || own.back().latency < latency) {
        own.push_back({earlier, latency});
      }
    };

    if (node.kind == NodeKind::Operation && node.op->behaviour != Behaviour::Pure) {
      for (const uint32_t earlier : memory.add(*node.op, describe(node, index))) follow(earlier, 0);
    }

    // A read depends on the last write, and waits for its latency.
    node.forEachRead([&](Operand use) {
      RegisterState& state = stateOf(use);
      if (state.writer != kNone) follow(state.writer, latencyOf(*nodes[state.writer]));
      state.readers.push_back(index);
    });
    // A write must only stay after the last write and the reads since.
    for (const Operand def : node.defs) {
      RegisterState& state = stateOf(def);
      follow(state.writer, 0);
      for (const uint32_t reader : state.readers) follow(reader, 0);
      state.writer = index;
      state.readers.clear();
    }
  }
  return dependences;
}

}  // namespace heddle::sim::decode
