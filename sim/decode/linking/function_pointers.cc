#include "sim/decode/linking/function_pointers.h"

#include <set>
#include <unordered_map>
#include <utility>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

using isa::Opcode;
using isa::OperandKind;

std::vector<uint32_t> sizesOf(const isa::Signature& signature) {
  std::vector<uint32_t> sizes{static_cast<uint32_t>(signature.params.size())};
  for (const auto* list : {&signature.params, &signature.returns}) {
    for (const isa::Variable& variable : *list) {
      sizes.push_back(isVariadic(variable) ? 0 : rowsOf(variable));
    }
  }
  return sizes;
}

// A flow-insensitive points-to analysis for function pointers. Its graph says which registers and
// .param variables are copied to which.
class CopyGraph {
 public:
  explicit CopyGraph(const isa::Module& module) : module_(module) {}

  void add(Reached reached) {
    function_ = &module_.functions[reached.function];
    if (reached.isIndirectTarget || function_->isKernel) {
      for (const isa::Variable& parameter : function_->params)
        holderOf(*function_, parameter).isUnknown = true;
    }
    for (const isa::Instruction& instruction : function_->body().instructions) add(instruction);
  }

  std::optional<std::vector<uint32_t>> trace() {
    std::set<uint32_t> functions;
    while (!called_.empty()) {
      Holder& holder = *called_.back();
      called_.pop_back();
      if (holder.isUnknown) return std::nullopt;
      for (Holder* source : std::exchange(holder.sources, {})) called_.push_back(source);
      for (const uint32_t function : std::exchange(holder.functions, {}))
        functions.insert(function);
    }
    return std::vector(functions.begin(), functions.end());
  }

 private:
  // A register or a .param variable.
  struct Holder {
    bool isUnknown = false;  // It may get a value that the graph does not show.
    std::vector<Holder*> sources;
    std::vector<uint32_t> functions;
  };

  Holder& holderOf(const isa::Function& function, isa::RegisterId id) {
    return holders_[&function.body().registerTypes[id]];
  }
  Holder& holderOf(const isa::Function& function, const isa::Variable& parameter) {
    if (parameter.space != isa::StateSpace::Reg) return holders_[&parameter];
    for (uint32_t i = 1; i < parameter.vectorWidth; ++i) {
      holderOf(function, parameter.firstRegister + i).isUnknown = true;
    }
    return holderOf(function, parameter.firstRegister);
  }
  // Returns null unless the operand is a register, or names or addresses a .param variable.
  Holder* holderOf(const isa::Operand& operand) {
    if (operand.kind == OperandKind::Register) return &holderOf(*function_, operand.id);
    const OperandKind kind = operand.kind == OperandKind::Address ? operand.base : operand.kind;
    if (kind != OperandKind::Variable) return nullptr;
    const isa::Variable& variable = module_.variable(*function_, operand.scope, operand.id);
    return variable.space == isa::StateSpace::Param ? &holders_[&variable] : nullptr;
  }

  void copy(Holder& to, const isa::Operand& from) {
    Holder* source = holderOf(from);
    if (source && (from.kind != OperandKind::Register || from.value == 0)) {
      to.sources.push_back(source);
    } else if (from.kind == OperandKind::Function) {
      to.functions.push_back(resolveAlias(module_, from.id));
    } else if (from.kind != OperandKind::Immediate || from.value != 0) {
      to.isUnknown = true;
    }
  }

  // Marks the registers that the operands write as unknown, and if asked their .param variables.
  void markUnknown(const std::vector<isa::Operand>& operands, bool variablesToo) {
    forEachOperand(operands, [&](const isa::Operand& operand) {
      Holder* holder = nullptr;
      if (operand.kind == OperandKind::Register ? operand.isWritten() : variablesToo) {
        holder = holderOf(operand);
      }
      if (holder) holder->isUnknown = true;
    });
  }

  void addCall(const std::vector<isa::Operand>& operands) {
    markUnknown(operands[0].elements, true);
    if (operands.back().kind == OperandKind::Prototype) {
      if (Holder* pointer = holderOf(operands[1])) called_.push_back(pointer);
    }
    if (operands[1].kind != OperandKind::Function) return;
    const isa::Function& callee = module_.functions[resolveAlias(module_, operands[1].id)];
    const auto& arguments = operands[2].elements;
    for (size_t i = 0; callee.hasBody() && i < std::min(arguments.size(), callee.params.size());
         ++i) {
      copy(holderOf(callee, callee.params[i]), arguments[i]);
    }
  }

  void add(const isa::Instruction& instruction) {
    const auto& operands = instruction.operands;
    const Opcode opcode = instruction.operation.opcode;
    if (opcode == Opcode::Call) return addCall(operands);
    const bool copies = opcode == Opcode::Mov || opcode == Opcode::Selp || opcode == Opcode::Ld ||
                        opcode == Opcode::St;
    Holder* to = copies ? holderOf(operands[0]) : nullptr;
    // Anything may be written to a variable whose address is taken.
    if (!to || operands[1].kind == OperandKind::Variable) {
      return markUnknown(operands, opcode != Opcode::Ld);
    }
    copy(*to, operands[1]);
    if (opcode == Opcode::Selp) copy(*to, operands[2]);
  }

  const isa::Module& module_;
  const isa::Function* function_ = nullptr;
  std::unordered_map<const void*, Holder>
      holders_;                  // keyed by the address of a register's type, or of a variable
  std::vector<Holder*> called_;  // the pointers that are called
};

}  // namespace

FunctionPointers::FunctionPointers(const isa::Module& module, std::span<const uint32_t> functions) {
  for (const uint32_t index : functions) {
    const isa::Function& function = module.functions[index];
    if (function.hasBody() && !function.isKernel) bySizes_[sizesOf(function)].push_back(index);
  }
}

const std::vector<uint32_t>& FunctionPointers::matching(const isa::Signature& prototype) const {
  static const std::vector<uint32_t> kNoFunctions;
  const auto found = bySizes_.find(sizesOf(prototype));
  return found == bySizes_.end() ? kNoFunctions : found->second;
}

std::vector<uint32_t> findAddressTaken(const isa::Module& module) {
  std::set<uint32_t> taken;
  const auto scanInitializers = [&](const std::vector<isa::Variable>& variables) {
    for (const isa::Variable& variable : variables) {
      for (const isa::Relocation& entry : variable.relocations) {
        if (entry.kind == OperandKind::Function) taken.insert(resolveAlias(module, entry.id));
      }
    }
  };
  scanInitializers(module.variables);
  for (const isa::Function& function : module.functions) {
    if (!function.hasBody()) continue;
    scanInitializers(function.body().variables);
    for (const isa::Instruction& instruction : function.body().instructions) {
      if (instruction.operation.opcode == Opcode::Call) continue;
      forEachOperand(instruction.operands, [&](const isa::Operand& operand) {
        if (operand.kind == OperandKind::Function) taken.insert(resolveAlias(module, operand.id));
      });
    }
  }
  return {taken.begin(), taken.end()};
}

std::optional<std::vector<uint32_t>> traceCalledPointers(const isa::Module& module,
                                                         std::span<const Reached> functions) {
  CopyGraph copies(module);
  for (const Reached function : functions) copies.add(function);
  return copies.trace();
}

}  // namespace heddle::sim::decode
