#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "isa/operation.h"
#include "sim/decode/target/instruction_rules.h"

namespace heddle::sim::decode {

// The operations whose meaning the passes know, and which they may create. Any other is Other, and
// is opaque to them. Arithmetic works on 32 bits, unless its name says 64 or Wide (32 x 32 to 64
// bits). The two functions below depend on the order.
enum class Form : uint8_t {
  Add,
  Sub,
  Mul,
  Mad,
  And,
  Or,
  Xor,
  Shl,
  ShrU,
  ShrS,
  Prmt,
  Select,
  SignExtend8,
  SignExtend16,
  Add64,
  Sub64,
  Mul64,
  Mad64,
  Shl64,
  ShrU64,
  ShrS64,
  MulWideU,
  MulWideS,
  MadWideU,
  MadWideS,
  PredicateAnd,
  PredicateOr,
  PredicateXor,
  NotEqual,
  Below64,
  MoveRow,
  MovePredicate,
  LoadLocal,
  StoreLocal,
  VoteAll,
  MapAddress,
  Other,
};

// Integer arithmetic, logic and selection whose result is one row.
constexpr bool isRowArithmetic(Form form) { return form < Form::Add64; }
// Integer arithmetic whose result is two rows.
constexpr bool isWideArithmetic(Form form) { return Form::Add64 <= form && form <= Form::MadWideS; }

using isa::Behaviour;

// How an instruction's PTX operands map onto a node's flat lists of defs and uses.
struct OperandShape {
  struct AddressPlace {
    uint8_t firstUse = 0;
    uint8_t rows = 0;  // 0 if there is no such address
    bool operator==(const AddressPlace&) const = default;
  };
  std::vector<uint8_t> widths;              // the rows or predicates that each PTX operand takes
  std::array<AddressPlace, 2> addresses{};  // those that have an entry in Uop::offsets
  bool operator==(const OperandShape&) const = default;
};

// What the decoder works out once for each distinct operation of a kernel.
struct OperationInfo {
  isa::Operation operation;
  OperandShape shape;
  Form form = Form::Other;
  Behaviour behaviour = Behaviour::Pure;
  bool convergent = false;  // Its result depends on which lanes run it together.
  bool readOnly = false;    // It loads from memory that no thread writes.
  bool mayWait = false;     // A loop around it may be waiting for another thread.
  // It is a video or texture instruction, whose handler also depends on how its PTX operands are
  // written, as in `%r1.b0`.
  bool needsOperands = false;
  // These are the config's rule for it, and that rule's `beside.` and `slow.` additions.
  const InstructionRule* rule = nullptr;
  const InstructionRule* beside = nullptr;
  const InstructionRule* slowPath = nullptr;

  isa::Opcode opcode() const { return operation.opcode; }
  const isa::OpcodeTraits& traits() const { return isa::traitsOf(operation.opcode); }
  isa::Type type() const { return operation.type(); }
  bool has(isa::Modifier modifier) const { return operation.has(modifier); }
  // Whether its first address is global or generic, and so takes two rows.
  bool hasWideAddress() const { return shape.addresses[0].rows == 2; }
  // Whether its state space is one that the machine keeps in a constant bank.
  bool isInConstantBank() const {
    return operation.space() == isa::StateSpace::Const ||
           operation.space() == isa::StateSpace::Param;
  }
};

// Interns operations, so that two equal ones have the same OperationInfo and compare by address.
class OperationTable {
 public:
  explicit OperationTable(const InstructionRules& rules) : rules_(rules) {}

  const OperationInfo* intern(const isa::Operation& operation, const OperandShape& shape);
  const OperationInfo* of(Form form);

 private:
  OperationInfo* add(const isa::Operation& operation, const OperandShape& shape);

  const InstructionRules& rules_;
  std::deque<OperationInfo> infos_;
  std::array<std::vector<OperationInfo*>, 1 << 8 * sizeof(isa::Opcode)> byOpcode_;
  std::array<const OperationInfo*, static_cast<size_t>(Form::Other)> byForm_{};
};

// Returns the same access in the global, shared or local state space.
isa::Operation inSpace(isa::Operation operation, isa::StateSpace space);

}  // namespace heddle::sim::decode
