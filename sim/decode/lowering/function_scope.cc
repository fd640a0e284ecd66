#include "sim/decode/lowering/function_scope.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

using isa::OperandKind;
using isa::StateSpace;
using isa::Type;
using isa::VariableScope;

constexpr uint32_t kDeviceHighWord = kDeviceBase >> 32;

// Whether an address in this space takes two rows.
bool hasWideAddresses(StateSpace space) {
  return space == StateSpace::Generic || space == StateSpace::Global;
}

// Returns the low word of the generic address at which the space's window starts.
uint32_t windowOf(StateSpace space) {
  return static_cast<uint32_t>(space == StateSpace::Local   ? kLocalWindow
                               : space == StateSpace::Param ? kParameterWindow
                                                            : kSharedWindow);
}

}  // namespace

FunctionScope::FunctionScope(Builder& builder, const KernelMemory& memory,
                             const isa::Function& function, Operand frame)
    : builder(builder),
      memory(memory),
      function(function),
      carry(builder.routine.newPredicate()),
      stackTop(builder.routine.newRow()),
      frame_(frame) {
  for (const Type type : function.body().registerTypes) {
    firstIds_.push_back(builder.routine.newIds(rowsOf(type)));
  }
  if (!function.params.empty() && isVariadic(function.params.back())) {
    variadic_ = &function.params.back();
    variadicAddress_ = builder.routine.newRow();
  }
  placeVariables();
  builder.move(stackTop, builder.plus(frame, frameBytes_));
}

void FunctionScope::placeVariables() {
  uint64_t end = 0;
  const auto putInFrame = [&](const isa::Variable& variable) {
    if (isInLocalMemory(variable)) return;
    end = alignUp(end, std::max(variable.alignment, 4U));
    frameOffsets_[&variable] = end;
    end += std::min(variable.size, kWindowBytes);
    if (end >= kWindowBytes) {
      builder.context.refuse(builder.origin,
                             fmt::format("'{}' is too large for local memory", variable.name));
    }
  };
  const auto putInRows = [&](const isa::Variable& variable) {
    if (variable.space != StateSpace::Param || isInLocalMemory(variable)) return;
    Operands& words = words_[&variable];
    while (words.size() < rowsOf(variable)) words.push_back(builder.routine.newRow());
  };
  for (const isa::Variable& variable : function.body().variables) {
    if (variable.space == StateSpace::Local) putInFrame(variable);
    putInRows(variable);
  }
  if (!function.isKernel) {
    // A parameter whose address is taken, or that a register indexes, is copied to local memory.
    for (const isa::Instruction& instruction : function.body().instructions) {
      for (const isa::Operand& operand : instruction.operands) {
        if (operand.kind != OperandKind::Variable && !operand.indexed) continue;
        if (operand.scope != VariableScope::Param && operand.scope != VariableScope::Return)
          continue;
        putInFrame(variableOf(operand));
        takesParameterAddress_ |= operand.kind == OperandKind::Variable;
      }
    }
    std::ranges::for_each(function.params, putInRows);
    std::ranges::for_each(function.returns, putInRows);
  }
  frameBytes_ = alignUp(end, memory.frameAlignment);
}

bool FunctionScope::isInLocalMemory(const isa::Variable& variable) const {
  return &variable == variadic_ || frameOffsets_.contains(&variable);
}

Operand FunctionScope::pushVariadicArguments(const Operands& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    builder.write(Form::StoreLocal, {}, {stackTop, words[i]})->offsets[0] =
        static_cast<int32_t>(4 * i);
  }
  const uint32_t bytes = alignUp(4 * words.size(), memory.frameAlignment);
  variadicBytes_ = std::max(variadicBytes_, bytes);
  return builder.plus(stackTop, bytes);
}

const isa::Variable& FunctionScope::variableOf(const isa::Operand& operand) const {
  return builder.context.module.variable(function, operand.scope, operand.id);
}

Operands FunctionScope::registerOf(isa::RegisterId id) const {
  const Type type = function.body().registerTypes[id];
  if (type == Type::Pred) return {Operand::predicate(firstIds_[id])};
  Operands rows(rowsOf(type));
  for (uint32_t i = 0; i < rows.size(); ++i) rows[i] = Operand::row(firstIds_[id] + i);
  return rows;
}

Operands FunctionScope::read(const isa::Operand& operand) {
  Context& context = builder.context;
  Operands rows;
  switch (operand.kind) {
    case OperandKind::Register:
      rows = plus(registerOf(operand.id), operand.offset());
      break;
    case OperandKind::Immediate:
      if (operand.type == Type::Pred)
        return {(operand.value != 0) != operand.negated ? kTrue : kFalse};
      rows = context.immediate64(operand.value);
      break;
    case OperandKind::Special:
      rows = plus(readSpecial(operand), operand.offset());
      break;
    case OperandKind::Variable:
      rows = indexed(variableAddress(operand, operand.offset()), operand);
      break;
    case OperandKind::Function:
      rows = context.immediate64(functionAddress(resolveAlias(context.module, operand.id)));
      break;
    case OperandKind::Vector:
    case OperandKind::Pair:
      for (const isa::Operand& element : operand.elements) {
        rows = joined(std::move(rows), read(element));
      }
      return rows;
    case OperandKind::Sink:
      context.refuse(builder.origin, "Heddle cannot store a vector that has '_' in it");
    default:
      context.refuse(builder.origin, "it uses a label as a value");
  }
  if (!rows.empty() && rows[0].isPredicate()) return {operand.negated ? negated(rows[0]) : rows[0]};
  const Type type = operand.type != Type::None ? operand.type : operand.declaredType;
  rows.resize(std::max(rowsOf(type), 1U), builder.immediate(0));
  return rows;
}

Operands FunctionScope::readSpecial(const isa::Operand& operand) {
  const isa::SpecialRegister which = operand.specialRegister();
  // The fourth component of a vector such as %tid is unused, and reads as zero.
  if (isa::isVector(which) && operand.component == 3) return {builder.immediate(0)};
  if (which == isa::SpecialRegister::Ntid) {
    return {builder.context.constant(Constant::Kind::BlockSize, operand.component)};
  }
  if (which == isa::SpecialRegister::Nctaid) {
    return {builder.context.constant(Constant::Kind::GridSize, operand.component)};
  }
  return builder.special(which, operand.component);
}

Operands FunctionScope::destination(const isa::Operand& operand) {
  Operands rows;
  if (operand.kind == OperandKind::Register) {
    rows = registerOf(operand.id);
    if (rows[0].isPredicate() || operand.type == Type::None) return rows;
  } else if (operand.kind != OperandKind::Sink) {
    for (const isa::Operand& element : operand.elements) {
      rows = joined(std::move(rows), destination(element));
    }
    return rows;
  }
  if (operand.type == Type::Pred) return {builder.routine.newPredicate()};
  const uint32_t count = std::max(rowsOf(operand.type), 1U);
  while (rows.size() < count) rows.push_back(builder.routine.newRow());
  rows.resize(count);
  return rows;
}

void FunctionScope::extendDestination(const isa::Operand& operand) {
  for (const isa::Operand& element : operand.elements) extendDestination(element);
  if (operand.kind != OperandKind::Register || operand.type == Type::None) return;
  const uint32_t written = rowsOf(operand.type);
  if (rowsOf(function.body().registerTypes[operand.id]) <= written) return;
  const Operands rows = registerOf(operand.id);
  for (size_t i = written; i < rows.size(); ++i) {
    if (isa::isSigned(operand.type)) {
      builder.write(Form::ShrS, {rows[i]}, {rows[written - 1], builder.immediate(31)});
    } else {
      builder.move(rows[i], builder.immediate(0));
    }
  }
}

Operands FunctionScope::plus(const Operands& value, int64_t offset) {
  if (offset == 0) return value;
  if (value.size() == 1) return {builder.plus(value[0], offset)};
  return builder.pair(Form::Add64, joined(value, builder.context.immediate64(offset)));
}

Operands FunctionScope::variableAddress(const isa::Operand& operand, int64_t offset) {
  Context& context = builder.context;
  const isa::Variable& variable = variableOf(operand);
  if (&variable == variadic_) return {builder.plus(variadicAddress_, offset), builder.immediate(0)};
  if (const auto found = frameOffsets_.find(&variable); found != frameOffsets_.end()) {
    return {builder.plus(frame_, found->second + offset), builder.immediate(0)};
  }
  if (variable.space != StateSpace::Param) {
    return context.immediate64(memory.addressOf(variable) + offset);
  }
  if (!function.isKernel || operand.scope != VariableScope::Param) {
    context.refuse(builder.origin,
                   fmt::format("it takes the address of the argument '{}'", variable.name));
  }
  const uint32_t at = context.kernel.parameters[operand.id].offset;
  // A parameter that is a texture, sampler or surface stands for the handle that it holds.
  if (isa::kindOf(variable.type) != isa::TypeKind::Opaque) return context.immediate64(at + offset);
  return {context.constant(Constant::Kind::ParameterWord, at),
          context.constant(Constant::Kind::ParameterWord, at + 4)};
}

Operands FunctionScope::indexed(const Operands& array, const isa::Operand& operand) {
  if (!operand.indexed) return array;
  const isa::Variable& variable = variableOf(operand);
  const Operand stride = builder.immediate(isa::bytesOf(variable.type));
  return builder.pair(Form::MadWideS, joined({read(operand.elements[0])[0], stride}, array));
}

Operands FunctionScope::widened(Operands address, StateSpace space) {
  address.resize(2, builder.immediate(hasWideAddresses(space) ? kDeviceHighWord : 0));
  return address;
}

Operands FunctionScope::toGeneric(const Operands& address, StateSpace space) {
  if (hasWideAddresses(space) || space == StateSpace::Tex) return address;
  if (space == StateSpace::Const) {
    return builder.pair(Form::Add64, joined(widened(address, space),
                                            builder.context.immediate64(memory.constantBank())));
  }
  // Where blocks can exchange pointers, a generic one must say whose shared memory it points to.
  const bool needsRank =
      memory.usesMapa && (space == StateSpace::Shared || space == StateSpace::SharedCluster);
  const Operand inWindow =
      needsRank ? builder.row(Form::MapAddress, {address[0], builder.immediate(kOwnersRank)})
                : address[0];
  return {builder.plus(inWindow, windowOf(space)), builder.immediate(kDeviceHighWord)};
}

Operands FunctionScope::fromGeneric(const Operands& address, StateSpace space) {
  if (hasWideAddresses(space)) return address;
  const auto start =
      space == StateSpace::Const ? static_cast<uint32_t>(memory.constantBank()) : windowOf(space);
  return {builder.plus(address[0], 0U - start), builder.immediate(0)};
}

LoweredAddress FunctionScope::address(const isa::Operand& operand, StateSpace space) {
  Operands rows = builder.context.immediate64(0);
  if (operand.base == OperandKind::Register) {
    rows = registerOf(operand.id);
  } else if (operand.base == OperandKind::Variable) {
    rows = indexed(variableAddress(operand, 0), operand);
    if (space == StateSpace::Generic) {
      const isa::Variable& variable = variableOf(operand);
      rows = toGeneric(rows, isInLocalMemory(variable) ? StateSpace::Local : variable.space);
    }
  }
  const auto offset = static_cast<int32_t>(operand.offset());
  if (!hasWideAddresses(space)) return {{rows[0]}, offset};
  // A 32-bit address wraps before it is widened, so its offset cannot be left to the micro-op.
  if (rows.size() == 1) return {widened({builder.plus(rows[0], offset)}, space), 0};
  if (offset == operand.offset()) return {rows, offset};
  return {plus(rows, operand.offset()), 0};
}

Operands FunctionScope::handle(const isa::Operand& operand) {
  const OperandKind kind = operand.kind == OperandKind::Address ? operand.base : operand.kind;
  if (kind == OperandKind::Variable) return variableAddress(operand, 0);
  if (kind != OperandKind::Register) return builder.context.immediate64(operand.value);
  return widened(registerOf(operand.id), StateSpace::Generic);
}

const Operands* FunctionScope::wordsOf(const isa::Variable& parameter) const {
  const auto found = words_.find(&parameter);
  return found == words_.end() ? nullptr : &found->second;
}

bool FunctionScope::isInFrame(const isa::Operand& address, const isa::Operation& operation) const {
  if (address.base == OperandKind::Variable) return isInLocalMemory(variableOf(address));
  return takesParameterAddress_ && !operation.has(isa::Modifier::ParamEntry);
}

Operands FunctionScope::registersOf(const isa::Variable& variable) const {
  Operands rows;
  for (uint32_t i = 0; i < variable.vectorWidth; ++i) {
    rows = joined(std::move(rows), registerOf(variable.firstRegister + i));
  }
  return rows;
}

Operands FunctionScope::asRows(Operands values) {
  for (Operand& value : values) {
    if (!value.isPredicate()) continue;
    value = builder.row(Form::Select, {builder.immediate(1), builder.immediate(0), value});
  }
  return values;
}

void FunctionScope::assignFromRows(const Operands& registers, Operands rows) {
  rows.resize(registers.size(), builder.immediate(0));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!registers[i].isPredicate()) continue;
    rows[i] = builder.predicate(Form::NotEqual, {rows[i], builder.immediate(0)});
  }
  builder.assign(registers, rows);
}

Operands FunctionScope::readParameter(const isa::Variable& parameter) {
  if (parameter.space == StateSpace::Reg) return asRows(registersOf(parameter));
  if (const Operands* words = wordsOf(parameter)) return *words;
  const auto inFrame = frameOffsets_.find(&parameter);
  Operands rows;
  for (uint32_t i = 0; i < rowsOf(parameter); ++i) {
    if (inFrame == frameOffsets_.end()) {
      const auto& all = builder.context.kernel.parameters;
      const auto own = std::ranges::find(all, parameter.name, &KernelParameter::name);
      if (own == all.end()) {
        builder.context.refuse(builder.origin,
                               fmt::format("'{}' cannot be an argument", parameter.name));
      }
      rows.push_back(builder.context.constant(Constant::Kind::ParameterWord, own->offset + 4 * i));
      continue;
    }
    rows.push_back(builder.row(Form::LoadLocal, {frame_}));
    builder.nodes.back()->offsets[0] = static_cast<int32_t>(inFrame->second + 4 * i);
  }
  return rows;
}

void FunctionScope::writeParameter(const isa::Variable& parameter, const Operands& rows) {
  if (parameter.space == StateSpace::Reg) {
    assignFromRows(registersOf(parameter), rows);
  } else if (&parameter == variadic_) {
    builder.move(variadicAddress_, rows[0]);
  } else if (const Operands* words = wordsOf(parameter)) {
    assignFromRows(*words, rows);
  } else {
    for (uint32_t i = 0; i < std::min<size_t>(rows.size(), rowsOf(parameter)); ++i) {
      builder.write(Form::StoreLocal, {}, {frame_, rows[i]})->offsets[0] =
          static_cast<int32_t>(frameOffsets_.at(&parameter) + 4 * i);
    }
  }
}

}  // namespace heddle::sim::decode
