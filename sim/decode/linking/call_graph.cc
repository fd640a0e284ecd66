#include "sim/decode/linking/call_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/decode/analyses/components.h"
#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

using isa::OperandKind;

constexpr uint64_t kMostParameterBytes = 4 << 20;

// Each word of a parameter becomes a register, so a short declaration could ask for all memory.
void limitParameters(const Context& context, uint32_t index) {
  const isa::Function& function = context.module.functions[index];
  uint64_t total = 0;
  const auto count = [&](const std::vector<isa::Variable>& variables) {
    for (const isa::Variable& variable : variables) {
      if (variable.space != isa::StateSpace::Param) continue;
      if (variable.size > kMostParameterBytes - total) {
        context.refuse({index, kNone},
                       fmt::format("'{}' brings the parameters in '{}' to over {} MiB",
                                   variable.name, function.name, kMostParameterBytes >> 20));
      }
      total += variable.size;
    }
  };
  count(function.params);
  count(function.returns);
  count(function.body().variables);
  for (const isa::Signature& prototype : function.body().prototypes) {
    count(prototype.params);
    count(prototype.returns);
  }
}

bool sameRows(const std::vector<isa::Variable>& a, const std::vector<isa::Variable>& b) {
  return std::ranges::equal(a, b, [](auto& x, auto& y) { return rowsOf(x) == rowsOf(y); });
}

}  // namespace

std::optional<Intrinsic> intrinsicFor(const isa::Function& function) {
  if (function.hasBody()) return std::nullopt;
  if (function.name == "vprintf") return Intrinsic::Printf;
  if (function.name == "malloc") return Intrinsic::Malloc;
  if (function.name == "free") return Intrinsic::Free;
  if (function.name == "__assertfail") return Intrinsic::AssertFail;
  return std::nullopt;
}

CallGraph::CallGraph(const Context& context, uint32_t kernel) : context_(context) {
  entries_.push_back({.function = kernel});
  indices_[kernel] = 0;
  for (uint32_t index = 0; index < entries_.size(); ++index) scan(index);
  sortCalleesFirst();
}

void CallGraph::scan(uint32_t index) {
  const uint32_t caller = entries_[index].function;
  const isa::Function& function = context_.module.functions[caller];
  const auto& instructions = function.body().instructions;
  const auto makeRoom = [&](const isa::Signature& signature) {
    const uint32_t rows = std::max(totalRows(signature.params), totalRows(signature.returns));
    fixedRows_ = std::max(fixedRows_, kFirstArgumentId - 1 + rows);
  };

  limitParameters(context_, caller);
  for (const isa::Signature& prototype : function.body().prototypes) makeRoom(prototype);
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    if (const uint32_t id = instructions[i].irregularity; id != isa::kNoId) {
      const auto& [mnemonic, reason] = function.body().irregularities[id];
      context_.refuse({caller, i},
                      fmt::format("ptxas compiles this '{}', but PTX gives it no meaning: {}",
                                  mnemonic, reason));
    }
    if (instructions[i].operation.opcode != isa::Opcode::Call) continue;
    const bool indirect = instructions[i].operands[1].kind != OperandKind::Function;
    for (const uint32_t target : targetsOf({caller, i})) {
      const isa::Function& callee = context_.module.functions[target];
      if (!indirect && intrinsicFor(callee)) continue;
      if (!callee.hasBody()) {
        context_.refuse({caller, i}, fmt::format("it calls '{}', which this module does not define",
                                                 callee.name));
      }
      const auto [known, added] = indices_.try_emplace(target, entries_.size());
      if (added) entries_.push_back({.function = target});
      entries_[known->second].isIndirectTarget |= indirect;
      entries_[index].callees.push_back(target);
      makeRoom(callee);
    }
  }
}

std::vector<uint32_t> CallGraph::targetsOf(Place call) const {
  const isa::Module& module = context_.module;
  const isa::Function& caller = module.functions[call.function];
  const auto& operands = context_.instructionAt(call)->operands;
  const isa::Operand& last = operands.back();
  std::vector<uint32_t> targets;
  if (operands[1].kind == OperandKind::Function) {
    targets = {operands[1].id};
  } else if (last.kind == OperandKind::CallTargets) {
    targets = caller.body().callTargets[last.id].targets;
  } else if (last.kind == OperandKind::Variable) {
    for (const isa::Relocation& entry : module.variable(caller, last.scope, last.id).relocations) {
      if (entry.kind == OperandKind::Function) targets.push_back(entry.id);
    }
  } else {
    const isa::Signature& prototype = caller.body().prototypes[last.id];
    for (const uint32_t candidate : addressTaken()) {
      const isa::Function& function = module.functions[candidate];
      if (sameRows(function.params, prototype.params) &&
          sameRows(function.returns, prototype.returns)) {
        targets.push_back(candidate);
      }
    }
  }
  std::erase_if(targets, [&](uint32_t target) { return module.functions[target].isKernel; });
  for (uint32_t& target : targets) target = resolveAlias(module, target);
  return targets;
}

// Any kernel of the module may have stored the pointer, so this reads every body.
const std::vector<uint32_t>& CallGraph::addressTaken() const {
  if (addressTaken_) return *addressTaken_;
  const isa::Module& module = context_.module;
  std::vector<bool> taken(module.functions.size());
  const auto scanInitializers = [&](const std::vector<isa::Variable>& variables) {
    for (const isa::Variable& variable : variables) {
      for (const isa::Relocation& entry : variable.relocations) {
        if (entry.kind == OperandKind::Function) taken[resolveAlias(module, entry.id)] = true;
      }
    }
  };
  scanInitializers(module.variables);
  for (const isa::Function& function : module.functions) {
    if (!function.hasBody()) continue;
    scanInitializers(function.body().variables);
    for (const isa::Instruction& instruction : function.body().instructions) {
      if (instruction.operation.opcode == isa::Opcode::Call) continue;
      forEachOperand(instruction.operands, [&](const isa::Operand& operand) {
        if (operand.kind == OperandKind::Function) taken[resolveAlias(module, operand.id)] = true;
      });
    }
  }
  addressTaken_.emplace();
  for (uint32_t i = 0; i < taken.size(); ++i) {
    const isa::Function& function = module.functions[i];
    if (taken[i] && function.hasBody() && !function.isKernel) addressTaken_->push_back(i);
  }
  return *addressTaken_;
}

void CallGraph::sortCalleesFirst() {
  Graph graph(entries_.size());
  for (size_t i = 0; i < entries_.size(); ++i) {
    for (const uint32_t callee : entries_[i].callees) graph[i].push_back(indices_[callee]);
  }
  const std::vector<uint32_t> components = stronglyConnectedComponents(graph);
  for (size_t i = 0; i < entries_.size(); ++i) {
    entries_[i].component = components[i];
    for (const uint32_t callee : graph[i]) hasRecursion_ |= components[callee] == components[i];
  }
  std::ranges::stable_sort(entries_, {}, &Entry::component);
  for (uint32_t i = 0; i < entries_.size(); ++i) indices_[entries_[i].function] = i;
}

bool CallGraph::reenters(Place call) const {
  return std::ranges::any_of(targetsOf(call), [&](uint32_t target) {
    return entry(target).component == entry(call.function).component;
  });
}

}  // namespace heddle::sim::decode
