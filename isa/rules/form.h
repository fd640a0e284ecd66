#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/dialect.h"
#include "isa/word.h"

// The rows of isa/table, read into data. table/row.h explains the notation.
namespace heddle::isa {

// A word that may fill a slot, and the version and target that it needs.
struct Choice {
  Word word;
  Needs needs;
};

// A place for one word in a mnemonic.
struct Slot {
  std::vector<Choice> choices;
  // Optional slots in one pair of braces share a number; 0 is a required slot.
  uint8_t group = 0;
  bool followsOpcode = false;
};

// The attributes that a row can give an operand, such as `opt` and `wider`.
enum class Trait : uint8_t {
  RegisterOnly,
  ConstantOnly,
  Optional,
  Wider,
  Sink,
  Discard,
  Pair,
  Paired,
  Special,
  Symbol,
  Bare,
  Packed,
  AnyInteger,
  Minus,
  Part,
  Halves,
  Bytes,
  SecondSpace,
};

enum class Role : uint8_t {
  Value,
  Address,
  TensorMemory,
  Texture,
  Surface,
  Tensor,
  Label,
  BranchTargets,
  Call,
};

struct ValueRange {
  int64_t least;
  int64_t most;
};

// One operand of a row. Its type and count are still text, such as "T0" and "vec", since they
// depend on the mnemonic.
struct OperandPattern {
  std::string name;
  Role role = Role::Value;
  Access access = Access::Read;
  uint32_t traits = 0;
  std::string type;
  std::string count;
  std::vector<ValueRange> values;
  ModifierSet presentWith;
  Needs needs;

  bool has(Trait trait) const { return traits >> static_cast<unsigned>(trait) & 1; }
};

// One row of the table, which is one syntax line of the manual.
struct Form {
  std::vector<Slot> slots;
  std::vector<OperandPattern> operands;
  Needs needs;
};

// Every opcode has at least one form. Its rows are parsed on first use.
const std::vector<Form>& formsOf(Opcode opcode);
// The forms that ptxas compiles although the manual lacks them.
const std::vector<Form>& irregularFormsOf(Opcode opcode);

// A pattern made concrete for one mnemonic.
struct OperandRule {
  const OperandPattern* pattern = nullptr;
  Type type = Type::None;
  uint16_t count = 0;    // of a vector's elements; 0 for a scalar
  bool layered = false;  // the first coordinate is an array index or a sample number
  StateSpace space = StateSpace::Generic;
  bool needsBraces = false;       // even around a single element
  bool exactElements = false;     // integer registers cannot stand for floating-point ones
  bool ignoresKind = false;       // any register of the right size will do
  bool needsWideAddress = false;  // a 32-bit register would ask for 32-bit addressing

  bool has(Trait trait) const { return pattern->has(trait); }
};

OperandRule ruleFor(const OperandPattern& pattern, const Operation& operation,
                    const Dialect& dialect);

}  // namespace heddle::isa
