#include <algorithm>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"

// From Volta on, ptxas brackets a divergent region with a convergence barrier: BSSY before the
// branch, and BSYNC at the reconvergence point. This pass adds them as nodes that only take time,
// since the order of the blocks is what brings the simulator's lanes together.
//   @p bra L; ...; L:   becomes   BSSY; @p BRA L; ...; L: BSYNC
namespace heddle::sim::decode {

void markReconvergence(Context& context, Routine& routine) {
  auto& blocks = routine.blocks;
  const std::vector<uint32_t> reconvergencePoints = findReconvergencePoints(routine);
  const Dominators dominators(routine);
  std::vector<bool> marked(blocks.size());
  Builder builder(context, routine);
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    Node& branch = blocks[index].terminator();
    if (branch.kind != NodeKind::Branch && branch.kind != NodeKind::BranchTable) continue;
    const auto& successors = blocks[index].successors;
    const auto exits = [&](uint32_t to) { return onlyExits(blocks[to]); };
    // Lanes that leave need no barrier, and a forward branch to an exit is a predicated EXIT.
    if (branch.kind == NodeKind::Branch && std::ranges::any_of(successors, exits)) {
      if (std::ranges::min(successors) > index && exits(std::ranges::max(successors))) {
        branch.timedAs = context.operations.intern({.opcode = isa::Opcode::Exit}, {})->rule;
      }
      continue;
    }
    const uint32_t reconvergence = reconvergencePoints[index];
    if (!branch.diverges || reconvergence == blocks.size() || exits(reconvergence) ||
        marked[reconvergence])
      continue;
    marked[reconvergence] = true;

    // If lanes leave a loop one by one, the BSSY goes in front of the loop.
    uint32_t start = index;
    while (blocks[start].loopDepth > blocks[reconvergence].loopDepth) {
      start = dominators.parent(blocks[start].loop);
    }
    builder.origin = branch.origin;
    builder.delay(context.rules.named("converge_start"));
    builder.insertInto(blocks[start], blocks[start].nodes.size() - 1);
    builder.delay(context.rules.named("converge"));
    for (Node* node : builder.nodes) node->isSchedulingBarrier = true;
    builder.insertInto(blocks[reconvergence], 0);
  }
}

}  // namespace heddle::sim::decode
