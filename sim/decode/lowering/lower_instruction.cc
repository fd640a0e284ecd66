#include "sim/decode/lowering/lower_instruction.h"

#include <algorithm>

#include "sim/decode/lowering/instruction_scope.h"
#include "sim/decode/lowering/legacy_defaults.h"

namespace heddle::sim::decode {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::OperandKind;
using isa::StateSpace;

// Returns the state space of an instruction's `index`-th address. A copy names its destination's
// space and then its source's, and a third address, its mbarrier, is in the destination's.
StateSpace spaceOfAddress(const isa::Operation& operation, const isa::Operand& address,
                          size_t index) {
  const auto [first, second] = operation.spaces;
  switch (operation.opcode) {
    case Opcode::CpAsync:
    case Opcode::CpAsyncBulk:
    case Opcode::CpReduceAsyncBulk:
    case Opcode::TensormapCpFenceproxy:
      return index == 1 ? second : first;
    case Opcode::CpAsyncBulkTensor:
    case Opcode::CpReduceAsyncBulkTensor:
    case Opcode::CpAsyncBulkPrefetchTensor:
      if (!address.elements.empty()) return StateSpace::Generic;  // the tensor map
      return first == StateSpace::Global ? second : first;
    default:
      return first;
  }
}

// With `map_f64_to_f32`, a GPU keeps a float in one half of each double, and the manual does not
// say in which.
void refuseMappedDoubles(const InstructionScope& in) {
  const Context& context = in.builder.context;
  if (std::ranges::count(in.operation.types, isa::Type::F64) != 0 &&
      std::ranges::count(context.module.target.options, "map_f64_to_f32") != 0) {
    context.refuse(in.builder.origin,
                   "it has an .f64 instruction, and Heddle does not demote those as "
                   "'map_f64_to_f32' asks; for double precision, give the module '.target sm_13'");
  }
}

// Lowers an instruction that has no Form to one node, whose handler does all that the PTX says.
class OpaqueInstruction {
 public:
  explicit OpaqueInstruction(const InstructionScope& in)
      : scope_(in.scope), builder_(in.builder), operation_(in.operation), operands_(in.operands) {}

  void lower(const std::vector<StateSpace>& pointerSpaces) {
    specializeSpace(pointerSpaces);
    addNode();
  }

 private:
  // Turns a generic access into one of the state space that its pointer is known to be
  // in.
  void specializeSpace(const std::vector<StateSpace>& pointerSpaces) {
    const Opcode opcode = operation_.opcode;
    const bool atomic = traitsOf(opcode).family == isa::Family::Atomic;
    if (operation_.space() != StateSpace::Generic) return;
    if (!atomic && opcode != Opcode::Ld && opcode != Opcode::St) return;
    const isa::Operand& address = operands_[opcode == Opcode::Ld || opcode == Opcode::Atom ? 1 : 0];
    if (address.base != OperandKind::Register) return;
    const StateSpace space = pointerSpaces[address.id];
    if (space == StateSpace::Generic || (atomic && space == StateSpace::Local)) return;
    operation_ = inSpace(operation_, space);
    addressIsGeneric_ = true;
  }

  void addAddress(const isa::Operand& operand, Operands& uses, OperandShape& shape,
                  std::array<int32_t, 2>& offsets) {
    if (traitsOf(operation_.opcode).takesHandle) {
      uses = joined(std::move(uses), scope_.handle(operand));
    } else {
      const size_t index = addressCount_++;
      const StateSpace space = spaceOfAddress(operation_, operand, index);
      LoweredAddress address = scope_.address(operand, space);
      if (addressIsGeneric_ && space != StateSpace::Global) {
        address.rows = {scope_.fromGeneric(address.rows, space)[0]};
      }
      if (index < offsets.size()) {
        offsets[index] = address.offset;
        shape.addresses[index] = {static_cast<uint8_t>(uses.size()),
                                  static_cast<uint8_t>(address.rows.size())};
      } else {
        address.rows[0] =
            builder_.plus(address.rows[0], address.offset);  // A third address has no offset.
      }
      uses = joined(std::move(uses), address.rows);
    }
    if (operand.indexed) return;
    for (const isa::Operand& element : operand.elements) {
      const bool sampler =
          traitsOf(operation_.opcode).takesHandle && &element != &operand.elements.back();
      uses = joined(std::move(uses), sampler ? scope_.handle(element) : scope_.read(element));
    }
  }

  bool isCachePolicy(const isa::Operand& operand) const {
    return operation_.has(Modifier::L2CacheHint) && &operand == &operands_.back() &&
           operand.kind != OperandKind::Address && isa::bitsOf(operand.type) == 64;
  }

  void addNode() {
    Operands defs;
    Operands uses;
    OperandShape shape;
    std::array<int32_t, 2> offsets{};
    bool updatesInPlace = false;
    for (const isa::Operand& operand : operands_) {
      const size_t defsBefore = defs.size();
      const size_t usesBefore = uses.size();
      if (operand.kind == OperandKind::Address) {
        addAddress(operand, uses, shape, offsets);
      } else if (!isCachePolicy(operand)) {
        if (operand.isWritten()) defs = joined(std::move(defs), scope_.destination(operand));
        if (operand.isRead()) uses = joined(std::move(uses), scope_.read(operand));
        updatesInPlace |= operand.access == isa::Access::ReadWrite;
      }
      shape.widths.push_back(std::max(defs.size() - defsBefore, uses.size() - usesBefore));
    }
    const Opcode opcode = operation_.opcode;
    if (operation_.has(Modifier::Cc)) defs.push_back(scope_.carry);
    if (traitsOf(opcode).readsCarry) {
      uses.push_back(scope_.carry);
    }
    Node* node = builder_.write(builder_.context.operations.intern(operation_, shape),
                                std::move(defs), std::move(uses));
    node->offsets = offsets;
    if (updatesInPlace) node->oldValues = node->defs;
  }

  FunctionScope& scope_;
  Builder& builder_;
  isa::Operation operation_;
  const std::vector<isa::Operand>& operands_;
  size_t addressCount_ = 0;
  bool addressIsGeneric_ = false;  // The operation now names a space, but its address is generic.
};

}  // namespace

void lowerInstruction(FunctionScope& scope, const isa::Instruction& instruction,
                      const std::vector<StateSpace>& pointerSpaces) {
  InstructionScope in{scope, scope.builder,
                      withLegacyDefaults(instruction.operation, scope.builder.context.module),
                      instruction.operands};
  const Opcode opcode = in.operation.opcode;
  if (opcode != Opcode::Ld && opcode != Opcode::St && opcode != Opcode::Mov)
    refuseMappedDoubles(in);
  if (!lowerAddressing(in) && !lowerParameterAccess(in) && !lowerIntegers(in)) {
    OpaqueInstruction(in).lower(pointerSpaces);
  }
  if (!in.operands.empty() && in.operands[0].isWritten()) scope.extendDestination(in.operands[0]);
}

}  // namespace heddle::sim::decode
