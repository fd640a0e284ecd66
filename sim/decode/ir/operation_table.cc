#include "sim/decode/ir/operation_table.h"

#include <algorithm>

namespace heddle::sim::decode {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::StateSpace;
using isa::Type;

struct FormRow {
  Form form;
  Opcode opcode;
  Modifier modifier;
  Type type;
  std::array<uint8_t, 4> widths;  // the rows that each operand takes, destination first
  Type sourceType = Type::None;
};

constexpr FormRow kForms[] = {
    {Form::Add, Opcode::Add, Modifier::None, Type::S32, {1, 1, 1}},
    {Form::Sub, Opcode::Sub, Modifier::None, Type::S32, {1, 1, 1}},
    {Form::Mul, Opcode::Mul, Modifier::Lo, Type::S32, {1, 1, 1}},
    {Form::Mad, Opcode::Mad, Modifier::Lo, Type::S32, {1, 1, 1, 1}},
    {Form::And, Opcode::And, Modifier::None, Type::B32, {1, 1, 1}},
    {Form::Or, Opcode::Or, Modifier::None, Type::B32, {1, 1, 1}},
    {Form::Xor, Opcode::Xor, Modifier::None, Type::B32, {1, 1, 1}},
    {Form::Shl, Opcode::Shl, Modifier::None, Type::B32, {1, 1, 1}},
    {Form::ShrU, Opcode::Shr, Modifier::None, Type::U32, {1, 1, 1}},
    {Form::ShrS, Opcode::Shr, Modifier::None, Type::S32, {1, 1, 1}},
    {Form::Prmt, Opcode::Prmt, Modifier::None, Type::B32, {1, 1, 1, 1}},
    {Form::Select, Opcode::Selp, Modifier::None, Type::B32, {1, 1, 1, 1}},
    {Form::SignExtend8, Opcode::Cvt, Modifier::None, Type::S32, {1, 1}, Type::S8},
    {Form::SignExtend16, Opcode::Cvt, Modifier::None, Type::S32, {1, 1}, Type::S16},
    {Form::Add64, Opcode::Add, Modifier::None, Type::S64, {2, 2, 2}},
    {Form::Sub64, Opcode::Sub, Modifier::None, Type::S64, {2, 2, 2}},
    {Form::Mul64, Opcode::Mul, Modifier::Lo, Type::S64, {2, 2, 2}},
    {Form::Mad64, Opcode::Mad, Modifier::Lo, Type::S64, {2, 2, 2, 2}},
    {Form::Shl64, Opcode::Shl, Modifier::None, Type::B64, {2, 2, 1}},
    {Form::ShrU64, Opcode::Shr, Modifier::None, Type::U64, {2, 2, 1}},
    {Form::ShrS64, Opcode::Shr, Modifier::None, Type::S64, {2, 2, 1}},
    {Form::MulWideU, Opcode::Mul, Modifier::Wide, Type::U32, {2, 1, 1}},
    {Form::MulWideS, Opcode::Mul, Modifier::Wide, Type::S32, {2, 1, 1}},
    {Form::MadWideU, Opcode::Mad, Modifier::Wide, Type::U32, {2, 1, 1, 2}},
    {Form::MadWideS, Opcode::Mad, Modifier::Wide, Type::S32, {2, 1, 1, 2}},
    {Form::PredicateAnd, Opcode::And, Modifier::None, Type::Pred, {1, 1, 1}},
    {Form::PredicateOr, Opcode::Or, Modifier::None, Type::Pred, {1, 1, 1}},
    {Form::PredicateXor, Opcode::Xor, Modifier::None, Type::Pred, {1, 1, 1}},
    {Form::NotEqual, Opcode::Setp, Modifier::Ne, Type::U32, {1, 1, 1}},
    {Form::Below64, Opcode::Setp, Modifier::Lt, Type::U64, {1, 2, 2}},
    {Form::MoveRow, Opcode::Mov, Modifier::None, Type::B32, {1, 1}},
    {Form::MovePredicate, Opcode::Mov, Modifier::None, Type::Pred, {1, 1}},
    {Form::LoadLocal, Opcode::Ld, Modifier::Local, Type::B32, {1, 1}},
    {Form::StoreLocal, Opcode::St, Modifier::Local, Type::B32, {1, 1}},
    {Form::VoteAll, Opcode::Vote, Modifier::All, Type::Pred, {1, 1}},
    {Form::MapAddress, Opcode::Mapa, Modifier::None, Type::U32, {1, 1, 1}},
};
static_assert(std::size(kForms) == static_cast<size_t>(Form::Other));

// These modifiers make a load or a store communicate with other threads or devices.
constexpr isa::ModifierSet kOrdering = {Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire,
                                        Modifier::Release,  Modifier::Mmio,    Modifier::Cv};

Behaviour behaviourOf(const isa::Operation& operation) {
  const Behaviour usual = traitsOf(operation.opcode).behaviour;
  const bool accesses = usual == Behaviour::Load || usual == Behaviour::Store;
  return accesses && operation.modifiers.hasAny(kOrdering) ? Behaviour::Ordered : usual;
}

// A load can see another thread's later write only if it is ordered or bypasses the L1.
bool canPoll(const isa::Operation& operation) {
  return operation.opcode == Opcode::Ld &&
         (operation.modifiers.hasAny(kOrdering) || operation.has(Modifier::Cg));
}

}  // namespace

OperationInfo* OperationTable::add(const isa::Operation& operation, const OperandShape& shape) {
  OperationInfo& info = infos_.emplace_back(OperationInfo{operation, shape});
  const isa::OpcodeTraits& traits = info.traits();
  info.behaviour = behaviourOf(operation);
  info.convergent = traits.convergent;
  info.readOnly = info.behaviour == Behaviour::Load &&
                  (operation.has(Modifier::Nc) || info.isInConstantBank() ||
                   traits.family == isa::Family::TextureLookup);
  info.mayWait = traits.mayWait || canPoll(operation);
  info.needsOperands = traits.family == isa::Family::Video || traits.takesHandle;
  info.rule = rules_.find(operation);
  info.beside = rules_.findAddition("beside", info.rule);
  info.slowPath = rules_.findAddition("slow", info.rule);
  return &info;
}

const OperationInfo* OperationTable::intern(const isa::Operation& operation,
                                            const OperandShape& shape) {
  auto& known = byOpcode_[static_cast<size_t>(operation.opcode)];
  for (const OperationInfo* info : known) {
    if (info->operation == operation && info->shape == shape) return info;
  }
  return known.emplace_back(add(operation, shape));
}

const OperationInfo* OperationTable::of(Form form) {
  const OperationInfo*& known = byForm_[static_cast<size_t>(form)];
  if (known) return known;
  const FormRow& row = *std::ranges::find(kForms, form, &FormRow::form);
  isa::Operation operation{.opcode = row.opcode, .types = {row.type, row.sourceType}};
  if (row.modifier != Modifier::None) operation.modifiers.add(row.modifier);
  OperandShape shape;
  for (const uint8_t width : row.widths) {
    if (width != 0) shape.widths.push_back(width);
  }
  if (row.modifier == Modifier::Local) {
    operation.spaces[0] = StateSpace::Local;
    shape.addresses[0].rows = 1;
  }
  OperationInfo* info = add(operation, shape);
  info->form = form;
  return known = info;
}

isa::Operation inSpace(isa::Operation operation, StateSpace space) {
  for (const Modifier old : {Modifier::Param, Modifier::ParamEntry, Modifier::ParamFunc}) {
    operation.modifiers.remove(old);
  }
  operation.spaces[0] = space;
  operation.modifiers.add(space == StateSpace::Global   ? Modifier::Global
                          : space == StateSpace::Shared ? Modifier::Shared
                                                        : Modifier::Local);
  return operation;
}

}  // namespace heddle::sim::decode
