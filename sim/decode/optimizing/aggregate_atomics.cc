#include "sim/decode/optimizing/aggregate_atomics.h"

#include <algorithm>
#include <span>
#include <utility>

#include "sim/decode/ir/builder.h"
#include "sim/model/aggregation.h"

// Models warp-aggregated atomics. Where all lanes of a warp update one address, ptxas combines
// their values and lets one elected lane do the atomic. The atomic is marked, so that the timing
// model counts one update, and the instructions that combine and elect are added as nodes that only
// take time. The rules were read from the output of ptxas, and docs/decoder.md has them as a table.
namespace heddle::sim::decode {
namespace {

using isa::Modifier;
using isa::Opcode;

bool isIntegerAtomic(const Node& node) { return node.isAtomic() && !isa::isFloat(node.op->type()); }

class Aggregator {
 public:
  Aggregator(Context& context, Routine& routine, const std::vector<bool>& varies)
      : context_(context),
        routine_(routine),
        varies_(varies),
        definitions_(routine.definitions()),
        hasWarpReduce_(std::ranges::count(context.config.features, "warp_reduce") != 0) {}

  void run() {
    Builder builder(context_, routine_);
    const std::vector<bool> isOneThread = findBlocksOfOneThread();
    for (uint32_t block = 0; block < routine_.blocks.size(); ++block) {
      for (Node* node : routine_.blocks[block].nodes) {
        if (isIntegerAtomic(*node) && !isOneThread[block] && !picksOneThread(node->guard)) {
          builder.origin = node->origin;
          node->offsets[kAggregationOffset] = static_cast<int32_t>(aggregate(*node, builder));
        }
        builder.nodes.push_back(node);
      }
      builder.fill(routine_.blocks[block]);
    }
  }

 private:
  const Node* definitionOf(Operand value) const {
    return isRegister(value) ? definitions_[value.index()] : nullptr;
  }

  bool varies(std::span<const Operand> values) const {
    return std::ranges::any_of(
        values, [&](Operand value) { return isRegister(value) && varies_[value.index()]; });
  }

  // Whether the predicate tests %tid.x for equality with a constant, as `if (threadIdx.x == 0)`
  // does.
  bool picksOneThread(Operand predicate) const {
    const Node* test = definitionOf(predicate);
    if (test == nullptr || !test->is(Opcode::Setp) || test->uses.size() != 2) return false;
    const Node* tested = definitionOf(test->uses[0]);
    return test->op->has(predicate.isNegated() ? Modifier::Ne : Modifier::Eq) &&
           context_.valueOf(test->uses[1]) && tested != nullptr &&
           tested->kind == NodeKind::Special &&
           tested->offsets == std::array{static_cast<int32_t>(isa::SpecialRegister::Tid), 0};
  }

  // Finds the blocks that only such a test leads to. Blocks are in topological order, so one pass
  // is enough, and an edge from a later block is a back edge, which adds no threads.
  std::vector<bool> findBlocksOfOneThread() const {
    std::vector<bool> isOneThread(routine_.blocks.size());
    for (uint32_t block = 1; block < routine_.blocks.size(); ++block) {
      isOneThread[block] =
          std::ranges::all_of(routine_.blocks[block].predecessors, [&](uint32_t from) {
            if (from >= block || isOneThread[from]) return true;
            const Block& before = routine_.blocks[from];
            const Node& branch = before.terminator();
            return branch.kind == NodeKind::Branch &&
                   picksOneThread(before.successors[0] == block ? branch.guard
                                                                : negated(branch.guard));
          });
    }
    return isOneThread;
  }

  Aggregation aggregate(const Node& node, Builder& builder) const {
    const OperationInfo& op = *node.op;
    const std::span<const Operand> uses = node.uses;
    const size_t addressRows = op.shape.addresses[0].rows;
    const std::span<const Operand> value = uses.subspan(addressRows);
    const bool isWide = isa::bitsOf(op.type()) > 32;
    const bool returns = !node.defs.empty();
    const std::optional<uint32_t> constant = context_.valueOf(value[0]);
    // An increment that wraps only at the largest value is an addition of one.
    const bool increments = op.has(Modifier::Inc) && constant == UINT32_MAX;
    const bool adds = op.has(Modifier::Add) || increments;

    const bool addsOne = increments || (adds && constant == 1);
    if (hasWarpReduce_ && addsOne && !returns && op.type() == isa::Type::U32 &&
        op.operation.modifiers.hasAny({Modifier::Shared, Modifier::SharedCta})) {
      return Aggregation::SameWord;
    }

    using enum Modifier;
    const bool reduces = op.operation.modifiers.hasAny({Min, Max, And, Or, Xor});
    if (varies(uses.first(addressRows)) || (!adds && (!reduces || returns || isWide)))
      return Aggregation::None;
    const auto add = [&](std::string_view rule) {
      if (context_.config.decoder.expand) builder.delay(context_.rules.named(rule));
    };
    if (!varies(value)) {
      add("aggregate");
      if (returns) add("aggregate_results");
      return Aggregation::ActiveLanes;
    }
    if (isWide) return Aggregation::None;
    if (hasWarpReduce_ && !returns) {
      add("aggregate_reduce");
      return Aggregation::ActiveLanes;
    }
    add("aggregate_shuffles");
    if (returns) add("aggregate_results");
    return Aggregation::FullWarp;
  }

  Context& context_;
  Routine& routine_;
  const std::vector<bool>& varies_;
  const std::vector<Node*> definitions_;
  const bool hasWarpReduce_;
};

}  // namespace

void aggregateAtomics(Context& context, Routine& routine, const std::vector<bool>& varies) {
  if (std::ranges::count(context.module.target.options, "debug") != 0) return;
  Aggregator(context, routine, varies).run();
}

}  // namespace heddle::sim::decode
