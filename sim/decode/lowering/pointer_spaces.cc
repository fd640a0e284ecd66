#include "sim/decode/lowering/pointer_spaces.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

using isa::Opcode;
using isa::OperandKind;
using isa::StateSpace;

// The lattice of the analysis. A guess starts empty, until a write to the register has been seen.
// It then names one space, and falls to Generic if the writes disagree.
using Guess = std::optional<StateSpace>;

Guess meet(Guess a, Guess b) {
  if (!a || !b) return a ? a : b;
  return a == b ? a : StateSpace::Generic;
}

bool makesGeneric(const isa::Instruction& instruction) {
  return instruction.operation.opcode == Opcode::Cvta &&
         !instruction.operation.has(isa::Modifier::To);
}

// Finds the registers that only ever hold an index widened from 32 bits. Any other addend may be a
// pointer, or cancel one: nvcc computes `g + (a - b)` as `g + (~b + a)`.
std::vector<bool> findOffsets(const isa::Body& body) {
  std::vector<bool> widened(body.registerTypes.size());
  std::vector<bool> otherwise(widened.size());
  for (const isa::Instruction& instruction : body.instructions) {
    const isa::Operation& operation = instruction.operation;
    const bool widens = (operation.opcode == Opcode::Mul && operation.has(isa::Modifier::Wide)) ||
                        (operation.opcode == Opcode::Cvt && isa::bitsOf(operation.types[1]) <= 32);
    forEachOperand(instruction.operands, [&](const isa::Operand& operand) {
      if (operand.kind != OperandKind::Register || !operand.isWritten()) return;
      (widens && isa::bitsOf(operand.type) == 64 ? widened : otherwise)[operand.id] = true;
    });
  }
  for (size_t i = 0; i < widened.size(); ++i) widened[i] = widened[i] && !otherwise[i];
  return widened;
}

Guess resultOf(const isa::Instruction& instruction, const std::vector<Guess>& guesses,
               const std::vector<bool>& offsets) {
  const auto isOffset = [&](size_t index) {
    const isa::Operand& operand = instruction.operands[index];
    return operand.kind == OperandKind::Register ? offsets[operand.id]
                                                 : operand.kind == OperandKind::Immediate;
  };
  const auto of = [&](size_t index) -> Guess {
    const isa::Operand& operand = instruction.operands[index];
    return operand.kind == OperandKind::Register ? guesses[operand.id] : StateSpace::Generic;
  };
  if (instruction.operands[0].kind != OperandKind::Register) return StateSpace::Generic;
  switch (instruction.operation.opcode) {
    case Opcode::Cvta: {
      const StateSpace space = instruction.operation.space();
      const bool usable =
          space == StateSpace::Global || space == StateSpace::Shared || space == StateSpace::Local;
      return makesGeneric(instruction) && usable ? space : StateSpace::Generic;
    }
    case Opcode::Mov:
      return of(1);
    case Opcode::Selp:
      return meet(of(1), of(2));
    case Opcode::Add:
      if (isOffset(1)) return of(2);
      return isOffset(2) ? of(1) : StateSpace::Generic;
    default:
      return StateSpace::Generic;
  }
}

}  // namespace

std::vector<StateSpace> inferPointerSpaces(const isa::Body& body) {
  std::vector<StateSpace> spaces(body.registerTypes.size(), StateSpace::Generic);
  // A .reg parameter gets its value from no instruction, so only registers of the body qualify.
  std::vector<Guess> guesses(spaces.size(), StateSpace::Generic);
  if (std::ranges::none_of(body.instructions, makesGeneric)) return spaces;
  for (const isa::Variable& variable : body.variables) {
    if (variable.space != StateSpace::Reg) continue;
    std::fill_n(guesses.begin() + variable.firstRegister,
                variable.rangeCount.value_or(1) * variable.vectorWidth, std::nullopt);
  }
  const std::vector<bool> offsets = findOffsets(body);
  std::vector<std::vector<const isa::Instruction*>> readers(spaces.size());
  std::vector<isa::RegisterId> changed;
  const auto update = [&](const isa::Operand& operand, Guess result) {
    if (operand.kind != OperandKind::Register || !operand.isWritten()) return;
    const Guess merged = meet(guesses[operand.id], result);
    if (std::exchange(guesses[operand.id], merged) != merged && !readers[operand.id].empty()) {
      changed.push_back(operand.id);
    }
  };
  for (const isa::Instruction& instruction : body.instructions) {
    const Opcode opcode = instruction.operation.opcode;
    const bool passesOn = opcode == Opcode::Mov || opcode == Opcode::Selp || opcode == Opcode::Add;
    for (const isa::Operand& operand : instruction.operands) {
      if (operand.isWritten()) update(operand, resultOf(instruction, guesses, offsets));
      for (const isa::Operand& element : operand.elements) update(element, StateSpace::Generic);
      // A guess never changes once it is Generic, so its readers need no second look.
      if (passesOn && operand.kind == OperandKind::Register && operand.isRead() &&
          guesses[operand.id] != StateSpace::Generic) {
        readers[operand.id].push_back(&instruction);
      }
    }
  }
  while (!changed.empty()) {
    const isa::RegisterId id = changed.back();
    changed.pop_back();
    for (const isa::Instruction* reader : readers[id]) {
      update(reader->operands[0], resultOf(*reader, guesses, offsets));
    }
  }
  for (size_t i = 0; i < spaces.size(); ++i) spaces[i] = guesses[i].value_or(StateSpace::Generic);
  return spaces;
}

}  // namespace heddle::sim::decode
