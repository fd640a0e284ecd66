#include <algorithm>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"

namespace heddle::sim::decode {

void markReconvergence(Context& context, Routine& routine) {
  auto& blocks = routine.blocks;
  const std::vector<uint32_t> meetingPoints = findMeetingPoints(routine);
  const Dominators dominators(routine);
  std::vector<bool> marked(blocks.size());
  Builder builder(context, routine);
  for (uint32_t index = 0; index < blocks.size(); ++index) {
    Node& branch = blocks[index].terminator();
    if (branch.kind != NodeKind::Branch && branch.kind != NodeKind::Table) continue;
    const auto& successors = blocks[index].successors;
    const auto exits = [&](uint32_t to) { return onlyExits(blocks[to]); };
    if (branch.kind == NodeKind::Branch && std::ranges::any_of(successors, exits)) {
      if (std::ranges::min(successors) > index && exits(std::ranges::max(successors))) {
        branch.timedAs = context.operations.intern({.opcode = isa::Opcode::Exit}, {})->rule;
      }
      continue;
    }
    const uint32_t meeting = meetingPoints[index];
    if (!branch.diverges || meeting == blocks.size() || exits(meeting) || marked[meeting]) continue;
    marked[meeting] = true;

    // For a loop that lanes leave one by one, the start comes before the loop.
    uint32_t start = index;
    while (blocks[start].loopDepth > blocks[meeting].loopDepth) {
      start = dominators.parent(blocks[start].loop);
    }
    builder.origin = branch.origin;
    builder.delay(context.rules.named("converge_start"));
    builder.insertInto(blocks[start], blocks[start].nodes.size() - 1);
    builder.delay(context.rules.named("converge"));
    for (Node* node : builder.nodes) node->isFence = true;
    builder.insertInto(blocks[meeting], 0);
  }
}

}  // namespace heddle::sim::decode
