#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/target/features.h"
#include "sim/model/rare_operands.h"

// Instruction selection. Each node takes the machine ops of its rule in the config. The node itself
// becomes the first of them, and the rest follow as Delay nodes.
//   add.s64 d, a, b   becomes   d = IADD3 a, b; d = IADD3 d
// A kernel is refused here if the config lacks a rule or a feature for one of its instructions.
namespace heddle::sim::decode {
namespace {

// Each lane works out where its own part of a matrix lies, once for each base address in a block.
bool movesFragment(const Node& node) {
  return node.kind == NodeKind::Operation && node.op->shape.addresses[0].rows != 0 &&
         isa::name(node.op->opcode()).starts_with("wmma");
}

class Selector {
 public:
  Selector(Context& context, Routine& routine) : context_(context), builder_(context, routine) {}

  void run() {
    for (Block& block : builder_.routine.blocks) {
      fragmentBases_.clear();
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
    builder_.origin = node.origin;
    rare_ = hasSlowPath(node) ? testOperands(node) : kFalse;
    builder_.nodes.push_back(&node);
    if (node.kind == NodeKind::Delay) return;
    const InstructionRule* rule = ruleOf(node);
    node.isFree |= rule == nullptr || (!node.isFree && clearsSecondWord(node));
    if (node.isFree) return;
    node.machineOp = machineOp(node, rule->machineOps.front());
    if (context_.config.decoder.expand && !node.isTerminator() && node.kind != NodeKind::Call) {
      expand(node, *rule);
    }
  }

  // One instruction clears two registers, so of the moves of zero in a row, every other is free.
  bool clearsSecondWord(const Node& node) {
    const bool clears = node.kind == NodeKind::Move && !node.isUniform &&
                        context_.config.decoder.fuse && context_.valueOf(node.uses[0]) == 0U;
    const bool isSecond = clears && isAfterClear_;
    isAfterClear_ = clears && !isSecond;
    return isSecond;
  }

  // Elements that are narrower than a register are taken out of a loaded word, or put into a stored
  // one. Arithmetic on halves can read them where they are.
  void packElements(const Node& node) {
    const isa::Operation& operation = node.op->operation;
    const unsigned bytes = isa::bytesOf(operation.type());
    if (bytes >= (node.is(isa::Opcode::Ld) ? 2 : 4)) return;
    const unsigned words = (operation.vectorWidth * bytes + 3) / 4;
    for (unsigned i = words; i < operation.vectorWidth; ++i)
      builder_.delay(context_.operations.of(Form::Prmt)->rule);
  }

  uint16_t machineOp(const Node& node, uint16_t usual) const {
    return node.isUniform && uniform_ ? uniform_->machineOps.front() : usual;
  }

  // The node computes the whole result. Each further op reads and writes the same registers without
  // changing them, so the ops form a chain of dependences.
  void expand(Node& node, const InstructionRule& rule) {
    const bool usual = node.op && (&rule == node.op->rule || node.op->slowPath);
    if (usual) builder_.delay(node.op->beside);
    if (node.isLoadOrStore()) packElements(node);
    if (movesFragment(node) && fragmentBases_.insert(std::bit_cast<uint32_t>(node.uses[0])).second)
      builder_.delay(context_.rules.named("fragment_address"));
    if (node.callsBuiltIn()) builder_.delay(context_.rules.named("built_in_call"));
    for (size_t i = 1; i < rule.machineOps.size(); ++i) {
      Node* step = builder_.add(NodeKind::Delay, node.defs, node.defs);
      step->guard = node.guard;
      step->machineOp = machineOp(node, rule.machineOps[i]);
    }
    // A longer sequence is assumed to need more registers for its intermediate values.
    constexpr size_t kOpsPerTemporary = 3;
    constexpr size_t kMaxTemporaries = 5;
    const bool branches = hasSlowPath(node);
    node.temporaries = std::min(
        branches ? kMaxTemporaries : rule.machineOps.size() / kOpsPerTemporary, kMaxTemporaries);
    if (branches) addSlowPath(*node.op->slowPath);
  }

  bool hasSlowPath(const Node& node) const {
    if (node.kind != NodeKind::Operation || !node.op->slowPath || node.isFree) return false;
    // The first op computes the result, so the branch to the slow path has to be another.
    const InstructionRule& rule = node.timedAs ? *node.timedAs : *node.op->rule;
    return rule.machineOps.size() > 1 && context_.config.decoder.expand;
  }

  // Returns a predicate for the lanes whose operands are rare. The rule has the machine's own test.
  Operand testOperands(const Node& node) {
    const bool isDouble = node.op->type() == isa::Type::F64;
    const bool isRoot = node.is(isa::Opcode::Sqrt) || node.is(isa::Opcode::Rsqrt);
    Operands exponents;
    for (size_t i = isDouble ? 1 : 0; i < node.uses.size(); i += isDouble ? 2 : 1) {
      if (!node.uses[i].isPredicate()) exponents.push_back(node.uses[i]);
    }
    using enum RareOperands;
    const RareOperands kind = isDouble ? (isRoot ? DoubleRoot : Double)
                              : isRoot ? SingleRoot
                                       : Single;
    Node* test = builder_.add(NodeKind::Intrinsic, {builder_.routine.newPredicate()}, exponents);
    test->offsets = {static_cast<int32_t>(kind), static_cast<int32_t>(Intrinsic::TestOperands)};
    test->isFree = true;
    if (!node.isGuarded()) return test->defs[0];
    const Operand rare = builder_.predicate(Form::PredicateAnd, {test->defs[0], node.guard});
    builder_.nodes.back()->isFree = true;
    return rare;
  }

  // The last op of the usual path decides whether the slow one follows. On the machine, that branch
  // ends the basic block, so nothing may be scheduled across it.
  void addSlowPath(const InstructionRule& rule) {
    Node& branch = *builder_.nodes.back();
    branch.kind = NodeKind::Intrinsic;
    branch.offsets[1] = static_cast<int32_t>(Intrinsic::SlowPath);
    branch.guard = rare_;
    branch.defs.clear();
    const size_t first = builder_.nodes.size();
    builder_.delay(context_.rules.named("slow_call"));
    builder_.delay(&rule);
    for (Node* node : std::span(builder_.nodes).subspan(first))
      node->isOnSlowPath = node->isSchedulingBarrier = true;
  }

  Context& context_;
  Builder builder_;
  const InstructionRule* uniform_ = context_.rules.named("uniform");
  std::unordered_set<uint32_t> fragmentBases_;
  bool isAfterClear_ = false;
  Operand rare_;  // for the node that is being selected
  std::unordered_set<const OperationInfo*> checked_;
};

}  // namespace

void selectMachineOps(Context& context, Routine& routine) { Selector(context, routine).run(); }

}  // namespace heddle::sim::decode
