#include "isa/rules/calls.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/rules/operands.h"
#include "isa/text.h"

namespace heddle::isa {
namespace {

using Kind = OperandKind;

bool isOpenArray(const Variable& variable) {
  return !variable.dimensions.empty() && variable.dimensions[0] == 0;
}

std::string describe(const Variable& variable) {
  std::string text = fmt::format(".{}", name(variable.type));
  if (variable.vectorWidth > 1) text = fmt::format(".v{} {}", unsigned{variable.vectorWidth}, text);
  for (const uint64_t dimension : variable.dimensions) {
    text += dimension == 0 ? "[]" : fmt::format("[{}]", dimension);
  }
  if (!variable.dimensions.empty()) text += fmt::format(" aligned to {}", variable.alignment);
  return text;
}

bool variablesAgree(const Variable& actual, const Variable& formal) {
  if (actual.dimensions.empty() != formal.dimensions.empty()) return false;
  if (actual.dimensions.empty()) {
    return registerFits(actual.type, formal.type, false) &&
           actual.vectorWidth == formal.vectorWidth;
  }
  return isOpenArray(formal) ||
         (actual.size == formal.size && actual.alignment == formal.alignment);
}

bool isPlain(const Operand& operand) {
  return !operand.summed && !operand.negated && !operand.indexed && !operand.subscripted &&
         operand.selector.bits == 0 && std::ranges::all_of(operand.elements, isPlain);
}

// If an argument or result does not fit its parameter, describes it for the message.
std::optional<std::string> misfit(const Operand& actual, const Variable& formal, bool isResult,
                                  const Surroundings& around) {
  if (!isPlain(actual)) return "an expression";
  const bool isScalar = formal.dimensions.empty() && formal.vectorWidth == 1;
  switch (actual.kind) {
    case Kind::Register:
      if (isScalar && registerFits(actual.declaredType, formal.type, false)) return std::nullopt;
      return fmt::format("a .{} register", name(actual.declaredType));
    case Kind::Immediate:
      if (isScalar && !isResult && constantFits(actual.notation, formal.type)) return std::nullopt;
      return isFloatNotation(actual.notation) ? "a floating-point constant" : "an integer constant";
    case Kind::Variable: {
      const Variable& variable = around.variable(actual.scope, actual.id);
      if (variable.space != StateSpace::Param) return fmt::format("in .{}", name(variable.space));
      if (actual.scope != VariableScope::Body && !around.dialect.allowsOwnParameterAsArgument()) {
        return "the caller's own parameter";
      }
      if (variablesAgree(variable, formal)) return std::nullopt;
      return describe(variable);
    }
    case Kind::Vector:
      if (actual.elements.size() == formal.vectorWidth &&
          std::ranges::all_of(actual.elements, [&](const Operand& element) {
            return element.kind == Kind::Register &&
                   registerFits(element.declaredType, formal.type, false);
          })) {
        return std::nullopt;
      }
      return "another vector";
    case Kind::Sink:
      if (isResult) return std::nullopt;
      return "'_'";
    default:
      return "not a register, constant or .param variable";
  }
}

std::optional<Fault> checkList(std::span<const Operand> operands, int index,
                               const Signature& callee, const Surroundings& around) {
  const bool isResult = index == 0;
  const std::vector<Variable>& formals = isResult ? callee.returns : callee.params;
  const std::vector<Operand>& actuals = operands[index].elements;
  const char* noun = isResult ? "result" : "argument";
  Fault fault{.code = DiagnosticCode::PrototypeMismatch, .operand = index};
  const bool omitsOpenArray = actuals.size() + 1 == formals.size() && isOpenArray(formals.back());
  if (actuals.size() != formals.size() && !omitsOpenArray) {
    fault.message = fmt::format("'{}' has {}, but the call has {}", callee.name,
                                counted(formals.size(), noun), actuals.size());
    return fault;
  }
  for (size_t i = 0; i < actuals.size(); ++i) {
    if (const auto found = misfit(actuals[i], formals[i], isResult, around)) {
      fault.element = static_cast<int>(i);
      fault.message = fmt::format("{} {} of '{}' has to be {}, but is {}", noun, i + 1, callee.name,
                                  describe(formals[i]), *found);
      return fault;
    }
  }
  return std::nullopt;
}

// ptxas lets a list or a table hold kernels too, but no call can reach one.
const Signature* signatureOf(std::span<const Operand> operands, const Surroundings& around) {
  const std::vector<Function>& functions = around.module.functions;
  if (operands[1].kind == Kind::Function) return &functions[operands[1].id];
  if (operands.size() < 4) return nullptr;
  const Operand& targets = operands[3];
  if (targets.kind == Kind::Prototype) return &around.body.prototypes[targets.id];
  if (targets.kind == Kind::CallTargets) {
    for (const uint32_t id : around.body.callTargets[targets.id].targets) {
      if (!functions[id].isKernel) return &functions[id];
    }
  }
  if (targets.kind != Kind::Variable) return nullptr;
  for (const Relocation& entry : around.variable(targets.scope, targets.id).relocations) {
    if (entry.kind == Kind::Function && !functions[entry.id].isKernel) return &functions[entry.id];
  }
  return nullptr;
}

std::optional<std::string> listDifference(const std::vector<Variable>& a,
                                          const std::vector<Variable>& b, std::string_view noun) {
  if (a.size() != b.size()) return fmt::format("{}, not {}", counted(a.size(), noun), b.size());
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i].space != b[i].space || a[i].type != b[i].type || !variablesAgree(a[i], b[i]) ||
        !variablesAgree(b[i], a[i])) {
      return fmt::format("{} {} as .{} {}, not .{} {}", noun, i + 1, name(a[i].space),
                         describe(a[i]), name(b[i].space), describe(b[i]));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> differenceBetween(const Signature& a, const Signature& b) {
  if (auto difference = listDifference(a.returns, b.returns, "result")) return difference;
  return listDifference(a.params, b.params, "parameter");
}

std::optional<Fault> checkCall(std::span<const Operand> operands, const Surroundings& around) {
  if (operands.size() < 3 || operands.size() > 4 || operands[0].kind != Kind::List ||
      operands[2].kind != Kind::List) {
    return Fault{.message = "a call is written 'call (results), function, (arguments)'"};
  }
  const Operand& callee = operands[1];
  const auto wrong = [](DiagnosticCode code, int operand, std::string message) {
    return Fault{.code = code, .message = std::move(message), .operand = operand};
  };
  if (callee.kind == Kind::Function) {
    const Function& function = around.module.functions[callee.id];
    if (function.isKernel) {
      return wrong(DiagnosticCode::InvalidOperand, 1,
                   fmt::format("'{}' is a kernel, and cannot be called", function.name));
    }
    if (operands.size() == 4 && !around.dialect.allowsPrototypeOnDirectCall()) {
      return wrong(DiagnosticCode::InvalidOperand, 3, "a direct call takes no prototype");
    }
  } else if (callee.kind != Kind::Register || !isPlain(callee) || isFloat(callee.declaredType) ||
             bitsOf(callee.declaredType) < 32) {
    return wrong(DiagnosticCode::InvalidOperand, 1,
                 "a call needs a function, or an integer register that holds its address");
  } else if (auto unmet = Needs{{2, 1}, 20}.check(around.dialect, "an indirect call")) {
    return unmet;
  }
  const Signature* signature = signatureOf(operands, around);
  if (!signature) {
    return wrong(
        DiagnosticCode::NoPrototype, operands.size() == 4 ? 3 : 1,
        "an indirect call ends in a .callprototype, or a .calltargets or table that has a .func");
  }
  if (auto fault = checkList(operands, 0, *signature, around)) return fault;
  return checkList(operands, 2, *signature, around);
}

void bindCall(std::span<Operand> operands, const Surroundings& around) {
  const Signature& signature = *signatureOf(operands, around);
  operands[0].access = Access::Write;
  for (size_t i = 0; i < operands[0].elements.size(); ++i) {
    bindValue(operands[0].elements[i], signature.returns[i].type, Access::Write);
  }
  operands[1].type = typeOf(TypeKind::Unsigned, operands[1].kind == Kind::Register
                                                    ? bitsOf(operands[1].declaredType)
                                                    : around.dialect.addressBits);
  for (size_t i = 0; i < operands[2].elements.size(); ++i) {
    bindValue(operands[2].elements[i], signature.params[i].type, Access::Read);
  }
}

}  // namespace heddle::isa
