#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "isa/operation.h"
#include "sim/decode/target/instruction_rules.h"

namespace heddle::sim::decode {

// The operations that passes understand and create. Those without a width work on one row.
// The two functions below depend on the order.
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

// How an instruction's PTX operands were flattened.
struct OperandShape {
  struct AddressPlace {
    uint8_t firstUse = 0;
    uint8_t rows = 0;  // 0 if there is no such address
    bool operator==(const AddressPlace&) const = default;
  };
  std::vector<uint8_t> widths;
  std::array<AddressPlace, 2> addresses{};  // those that have an entry in Uop::offsets
  bool operator==(const OperandShape&) const = default;
};

// What is worked out once for each distinct operation of a kernel.
struct OperationInfo {
  isa::Operation operation;
  OperandShape shape;
  Form form = Form::Other;
  Behaviour behaviour = Behaviour::Pure;
  bool convergent = false;     // its result depends on which lanes run it together
  bool readOnly = false;       // a load from memory that no thread writes
  bool mayWait = false;        // a loop around it may be waiting for another thread
  bool needsOperands = false;  // a video or texture instruction, which its operands' form completes
  const InstructionRule* rule = nullptr;
  const InstructionRule* beside = nullptr;
  const InstructionRule* slowPath = nullptr;

  isa::Opcode opcode() const { return operation.opcode; }
  const isa::OpcodeTraits& traits() const { return isa::traitsOf(operation.opcode); }
  isa::Type type() const { return operation.type(); }
  bool has(isa::Modifier modifier) const { return operation.has(modifier); }
};

// Interns operations, so that equal ones compare by address.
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

// The same access in another state space.
isa::Operation inSpace(isa::Operation operation, isa::StateSpace space);

}  // namespace heddle::sim::decode
