#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/target/features.h"

// Instruction selection. Each node takes the machine ops of its rule in the config. The node itself
// becomes the first of them, and the rest follow as Delay nodes.
//   add.s64 d, a, b   becomes   d = IADD3 a, b; d = IADD3 d
// A kernel is refused here if the config lacks a rule or a feature for one of its instructions.
namespace heddle::sim::decode {
namespace {

class Selector {
 public:
  Selector(Context& context, Routine& routine) : context_(context), builder_(context, routine) {}

  void run() {
    for (Block& block : builder_.routine.blocks) {
      for (Node* node : block.nodes) select(*node);
      builder_.fill(block);
    }
  }

 private:
  const InstructionRule* named(const Node& node, std::string_view name) const {
    const InstructionRule* rule = context_.rules.named(name);
    if (!rule) refuse(node, fmt::format("uop.{}", name));
    return rule;
  }

  [[noreturn]] void refuse(const Node& node, std::string_view pattern) const {
    context_.refuse(node.origin,
                    fmt::format("the config's 'instructions' have no rule for '{}'", pattern));
  }

  const InstructionRule* ruleOfOperation(const Node& node) {
    if (checked_.insert(node.op).second) {
      const std::string_view feature = missingFeature(node.op->operation, context_.config);
      if (!feature.empty()) {
        context_.refuse(node.origin, fmt::format("'{}' needs the feature '{}', which {} lacks",
                                                 isa::toString(node.op->operation), feature,
                                                 context_.config.name));
      }
    }
    if (!node.op->rule) refuse(node, isa::toString(node.op->operation));
    return node.op->rule;
  }

  const InstructionRule* ruleOfOpcode(const Node& node, isa::Opcode opcode) {
    const InstructionRule* rule = context_.operations.intern({.opcode = opcode}, {})->rule;
    if (!rule) refuse(node, isa::name(opcode));
    return rule;
  }

  const InstructionRule* ruleOf(const Node& node) {
    if (node.timedAs) return node.timedAs;
    switch (node.kind) {
      case NodeKind::Operation:
        return ruleOfOperation(node);
      case NodeKind::Move:
        return node.defs[0].isPredicate() ? ruleOfOperation(node) : named(node, "move");
      case NodeKind::Special:
        return named(node, node.readsClock() ? "clock" : "special");
      case NodeKind::Intrinsic:
      case NodeKind::Call:
        return ruleOfOpcode(node, isa::Opcode::Call);
      case NodeKind::Jump:
      case NodeKind::Branch:
        return ruleOfOpcode(node, isa::Opcode::Bra);
      case NodeKind::BranchTable:
        return ruleOfOpcode(node, isa::Opcode::BrxIdx);
      case NodeKind::Return:
        return ruleOfOpcode(node, isa::Opcode::Ret);
      case NodeKind::Exit:
        return ruleOfOpcode(node, isa::Opcode::Exit);
      default:
        return nullptr;
    }
  }

  void select(Node& node) {
    builder_.nodes.push_back(&node);
    if (node.kind == NodeKind::Delay) return;
    const InstructionRule* rule = ruleOf(node);
    node.isFree |= rule == nullptr;
    if (node.isFree) return;
    node.machineOp = machineOp(node, rule->machineOps.front());
    if (context_.config.decoder.expand && !node.isTerminator() && node.kind != NodeKind::Call) {
      expand(node, *rule);
    }
  }

  uint16_t machineOp(const Node& node, uint16_t usual) const {
    return node.isUniform && uniform_ ? uniform_->machineOps.front() : usual;
  }

  // The node computes the whole result. Each further op reads and writes the same registers without
  // changing them, so the ops form a chain of dependences.
  void expand(Node& node, const InstructionRule& rule) {
    const bool usual = node.op && &rule == node.op->rule;
    builder_.origin = node.origin;
    if (usual) builder_.delay(node.op->beside);
    for (size_t i = 1; i < rule.machineOps.size(); ++i) {
      Node* step = builder_.add(NodeKind::Delay, node.defs, node.defs);
      step->guard = node.guard;
      step->machineOp = machineOp(node, rule.machineOps[i]);
    }
    // A longer sequence is assumed to need more registers for its intermediate values.
    constexpr size_t kOpsPerTemporary = 3;
    constexpr size_t kMaxTemporaries = 5;
    const bool branches = usual && node.op->slowPath;
    node.temporaries = std::min(
        branches ? kMaxTemporaries : rule.machineOps.size() / kOpsPerTemporary, kMaxTemporaries);
    if (branches) addSlowPath(*node.op->slowPath);
  }

  // On the machine, the branch around the slow path's call ends the basic block, so nothing may be
  // scheduled across it.
  void addSlowPath(const InstructionRule& rule) {
    builder_.nodes.back()->isSchedulingBarrier = true;
    builder_.addSlowPath(context_.rules.named("slow_call"));
    if (context_.listedSlowPaths.insert(&rule).second) builder_.addSlowPath(&rule);
  }

  Context& context_;
  Builder builder_;
  const InstructionRule* uniform_ = context_.rules.named("uniform");
  std::unordered_set<const OperationInfo*> checked_;
};

}  // namespace

void selectMachineOps(Context& context, Routine& routine) { Selector(context, routine).run(); }

}  // namespace heddle::sim::decode
