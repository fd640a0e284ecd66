#include "sim/decode/lowering/lower_call.h"

#include <algorithm>
#include <utility>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

using isa::OperandKind;

Operands newRows(Routine& routine, size_t count) {
  Operands rows(count);
  for (Operand& row : rows) row = routine.newRow();
  return rows;
}

// Returns a Call's uses: the callee's frame address, and then the rows of the arguments.
Operands passArguments(FunctionScope& scope, std::vector<Operands> arguments,
                       const isa::Signature* callee) {
  Operands rows{scope.stackTop};
  if (!callee) return rows;
  arguments.resize(callee->params.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (isVariadic(callee->params[i])) {
      rows[0] = scope.pushVariadicArguments(std::exchange(arguments[i], {scope.stackTop}));
    }
    arguments[i].resize(rowsOf(callee->params[i]), scope.builder.immediate(0));
    rows = joined(std::move(rows), arguments[i]);
  }
  return rows;
}

void lowerIntrinsic(FunctionScope& scope, Intrinsic intrinsic,
                    const std::vector<Operands>& arguments, const Operands& results) {
  Builder& builder = scope.builder;
  // Each letter is an argument: 'a' is an address, 's' a 64-bit size and 'w' a 32-bit word.
  const std::string_view shape = intrinsic == Intrinsic::Printf   ? "aa"
                                 : intrinsic == Intrinsic::Malloc ? "s"
                                 : intrinsic == Intrinsic::Free   ? "a"
                                                                  : "aawa";
  if (arguments.size() < shape.size() || std::ranges::any_of(arguments, &Operands::empty)) {
    builder.context.refuse(builder.origin, "a system call lacks arguments");
  }
  Operands uses;
  for (size_t i = 0; i < shape.size(); ++i) {
    const auto space = shape[i] == 'a' ? isa::StateSpace::Generic : isa::StateSpace::Reg;
    const Operands value = scope.widened(arguments[i], space);
    uses.insert(uses.end(), value.begin(), value.end() - (shape[i] == 'w' ? 1 : 0));
  }
  const Operands defs =
      newRows(builder.routine,
              intrinsic == Intrinsic::Printf ? 1 : (intrinsic == Intrinsic::Malloc ? 2 : 0));
  builder.add(NodeKind::Intrinsic, defs, uses)->offsets[1] = static_cast<int32_t>(intrinsic);
  scope.assignFromRows(results, defs);
}

}  // namespace

void lowerCall(FunctionScope& scope, const CallGraph& calls, const isa::Instruction& instruction) {
  Builder& builder = scope.builder;
  const isa::Operand& callee = instruction.operands[1];
  const bool direct = callee.kind == OperandKind::Function;
  const uint32_t target = direct ? resolveAlias(builder.context.module, callee.id) : kNone;
  const isa::Function* function = direct ? &builder.context.module.functions[target] : nullptr;

  std::vector<Operands> arguments;
  for (const isa::Operand& argument : instruction.operands[2].elements) {
    arguments.push_back(argument.kind == OperandKind::Variable
                            ? scope.readParameter(scope.variableOf(argument))
                            : scope.asRows(scope.read(argument)));
  }
  const auto& destinations = instruction.operands[0].elements;
  const auto rowsOfResult = [&](const isa::Operand& result) -> size_t {
    return result.kind == OperandKind::Variable ? rowsOf(scope.variableOf(result))
                                                : scope.destination(result).size();
  };
  size_t resultRows = 0;
  for (const isa::Operand& result : destinations) resultRows += rowsOfResult(result);
  const Operands results = newRows(builder.routine, resultRows);

  if (const auto intrinsic = function ? intrinsicFor(*function) : std::nullopt) {
    lowerIntrinsic(scope, *intrinsic, arguments, results);
  } else {
    Operands uses = passArguments(scope, std::move(arguments),
                                  direct ? function : calls.signatureOf(builder.origin));
    if (!direct) {
      const Operands pointer = scope.widened(scope.registerOf(callee.id), isa::StateSpace::Generic);
      uses.insert(uses.begin() + 1, pointer.begin(), pointer.end());
    }
    builder.add(NodeKind::Call, results, uses)->offsets = {
        direct ? static_cast<int32_t>(target) : CallLayout::kIndirect,
        calls.reenters(builder.origin) ? 1 : 0};
  }

  auto next = results.begin();
  for (const isa::Operand& result : destinations) {
    const Operands rows(next, next + static_cast<ptrdiff_t>(rowsOfResult(result)));
    next += std::ssize(rows);
    if (result.kind == OperandKind::Variable) {
      scope.writeParameter(scope.variableOf(result), rows);
    } else {
      scope.assignFromRows(scope.destination(result), rows);
    }
  }
}

}  // namespace heddle::sim::decode
