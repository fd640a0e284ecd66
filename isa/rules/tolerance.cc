// Operands that fit no form of the manual, but that ptxas compiles.

#include "isa/rules/tolerance.h"

#include <algorithm>

#include "isa/rules/operands.h"
#include "isa/text.h"

namespace heddle::isa {
namespace {

using Kind = OperandKind;

// Decides whether ptxas would accept an operand that breaks its rule. It replaces each part that
// ptxas does not check with a valid one, and then applies the ordinary rule to the result.
class OperandRepair {
 public:
  OperandRepair(const Mnemonic& mnemonic, const OperandRule& rule, const Surroundings& around)
      : mnemonic_(mnemonic), rule_(rule), around_(around) {}

  bool repairs(Operand operand) const {
    if (operand.kind != Kind::Address && rule_.has(Trait::Bare)) return standsForAddress(operand);
    if (operand.kind == Kind::Sink && mnemonic_.operation.opcode == Opcode::Red) {
      return rule_.space == StateSpace::Shared || rule_.space == StateSpace::SharedCluster;
    }
    if (operand.kind == Kind::Address) {
      repairAddress(operand);
    } else if (rule_.pattern->role == Role::Value) {
      repairValue(operand.kind == Kind::Pair ? operand.elements[0] : operand);
    }
    return !checkOperand(rule_, operand, around_);
  }

 private:
  bool allows(std::span<const table::Tolerance> table) const {
    return isListed(table, mnemonic_.operation.opcode, mnemonic_.text, rule_.pattern->name);
  }

  Operand fittingRegister() const {
    const Type type = rule_.type == Type::Pred
                          ? Type::Pred
                          : typeOf(TypeKind::Bits, std::max(bitsOf(rule_.type), 8U));
    return {.kind = Kind::Register, .declaredType = type};
  }

  bool standsForAddress(const Operand& operand) const {
    const bool isInteger = operand.kind == Kind::Immediate && !isFloatNotation(operand.notation);
    const bool isPieces = operand.kind == Kind::Vector && operand.elements.size() == 2 &&
                          bitsOf(operand.elements[0].declaredType) == 16;
    const Opcode opcode = mnemonic_.operation.opcode;
    if (opcode == Opcode::CpAsyncBulk || opcode == Opcode::CpReduceAsyncBulk)
      return isInteger || isPieces;
    return operand.summed || operand.kind == Kind::Register || operand.kind == Kind::Variable ||
           (operand.kind == Kind::Immediate && !isInteger);
  }

  void repairAddress(Operand& address) const {
    const bool isOpaque =
        address.base == Kind::Variable &&
        kindOf(around_.variable(address.scope, address.id).type) == TypeKind::Opaque;
    if ((isOpaque && rule_.pattern->role == Role::Address) ||
        mnemonic_.operation.opcode == Opcode::Fence) {
      address = {.kind = Kind::Address, .declaredType = Type::B64, .base = Kind::Register};
    }
    if (!address.elements.empty() && !address.indexed) repairValue(address.elements.back());
  }

  void repairValue(Operand& value) const {
    if (value.kind == Kind::Vector) {
      // ptxas takes a special register for an untyped word. In a vector that has such a word, it
      // takes a predicate for one too.
      const bool hasWord = std::ranges::any_of(value.elements, [](const Operand& element) {
        return element.declaredType == Type::B32 || element.kind == Kind::Special;
      });
      for (Operand& element : value.elements) {
        if (element.kind == Kind::Special || (hasWord && element.declaredType == Type::Pred)) {
          element = {
              .kind = Kind::Register,
              .declaredType = typeOf(TypeKind::Bits, std::max(bitsOf(element.declaredType), 32U))};
        }
        repairScalar(element);
      }
    } else {
      repairScalar(value);
    }
    repairLength(value);
  }

  void repairScalar(Operand& scalar) const {
    const bool isRead = rule_.pattern->access == Access::Read;
    const Type declared = scalar.declaredType;
    // `register + constant` takes the instruction's type, and a function's address any type.
    const bool isSum =
        scalar.summed && !scalar.negated &&
        (isBits(declared) || (isInteger(declared) && !isFloat(rule_.type)) ||
         scalar.kind == Kind::Special || (scalar.kind == Kind::Variable && !isFloat(rule_.type)));
    const bool isExpression =
        isRead && ((scalar.kind == Kind::Function && !rule_.has(Trait::RegisterOnly)) ||
                   (isSum && rule_.type != Type::Pred));
    const bool isWord = declared == Type::Pred ||
                        (isRead && (scalar.summed || (scalar.kind == Kind::Immediate &&
                                                      scalar.notation == Notation::Float32)));
    const bool isWideInteger =
        scalar.kind == Kind::Immediate
            ? !isFloatNotation(scalar.notation)
            : scalar.summed || (!isFloat(declared) && bitsOf(declared) >= bitsOf(rule_.type));
    if (isExpression || (isWideInteger && allows(table::kAnyIntegerOperands)) ||
        (isWord && bitsOf(rule_.type) == 32 && allows(table::kAnyWordOperands)) ||
        (declared == Type::F16x2 && allows(table::kHalfPairOperands))) {
      scalar = fittingRegister();
    }
  }

  void repairLength(Operand& value) const {
    const bool isVector = value.kind == Kind::Vector;
    if (isVector && mnemonic_.operation.opcode == Opcode::ClusterlaunchcontrolQueryCancel &&
        rule_.type == Type::B128) {
      value = fittingRegister();
      return;
    }
    if (!isVector) {
      if (allows(table::kScalarOperands)) value = repeated(value);
      return;
    }
    const bool isBfloat =
        isBits(rule_.type) || rule_.type == Type::BF16 || rule_.type == Type::BF16x2;
    const bool isSingle = rule_.count <= 1 || rule_.pattern->name == "offset";
    if (value.elements.empty() || !isSingle ||
        (!allows(table::kAnyLengthOperands) && !(isBfloat && allows(table::kBfloatOperands)))) {
      return;
    }
    if (rule_.pattern->access == Access::Read &&
        std::ranges::count(value.elements, Kind::Sink, &Operand::kind) > 0)
      return;
    // A vector of narrower pieces will do if together they are as wide as the operand.
    const unsigned pieceBits = bitsOf(value.elements[0].declaredType);
    const bool addsUp =
        pieceBits < bitsOf(rule_.type) && value.elements.size() * pieceBits >= bitsOf(rule_.type);
    value = repeated(addsUp ? fittingRegister() : value.elements[0]);
  }

  Operand repeated(const Operand& element) const {
    if (rule_.count == 0) return element;
    return {.kind = Kind::Vector, .elements = std::vector(rule_.count, element)};
  }

  const Mnemonic& mnemonic_;
  const OperandRule& rule_;
  const Surroundings& around_;
};

}  // namespace

bool isAmong(std::string_view word, std::string_view words, char separator) {
  return std::ranges::count(split(words, separator), word) > 0;
}

bool isListed(std::span<const table::Tolerance> table, Opcode opcode, std::string_view mnemonic,
              std::string_view name) {
  const auto isWritten = [&](std::string_view choices) {
    return std::ranges::any_of(split(choices, '|'),
                               [&](std::string_view word) { return isAmong(word, mnemonic, '.'); });
  };
  return std::ranges::any_of(table, [&](const table::Tolerance& entry) {
    return entry.opcodes.find(isa::name(opcode)) != std::string_view::npos &&
           isAmong(isa::name(opcode), entry.opcodes, ' ') && isAmong(name, entry.names, ' ') &&
           std::ranges::all_of(split(entry.when, ' '), isWritten);
  });
}

bool isIrregular(const Mnemonic& mnemonic, std::span<const Operand> operands,
                 const Surroundings& around) {
  const auto fits = [&](const Overload& overload, bool needsRepair) {
    if (overload.unmet || overload.operands.size() != operands.size()) return false;
    for (size_t i = 0; i < operands.size(); ++i) {
      const OperandRule& rule = overload.operands[i];
      const bool isValid = !checkOperand(rule, operands[i], around);
      if (!isValid && !OperandRepair(mnemonic, rule, around).repairs(operands[i])) return false;
      // ptxas accepts a depth-compare operand with any geometry, which restrictions.cc refuses.
      if (!isValid || rule.pattern->name == "depth") needsRepair = false;
    }
    return !needsRepair;
  };
  if (mnemonic.operation.opcode == Opcode::Call) return false;
  return std::ranges::any_of(mnemonic.irregularOverloads,
                             [&](const Overload& o) { return fits(o, false); }) ||
         (!mnemonic.fault && std::ranges::any_of(mnemonic.overloads,
                                                 [&](const Overload& o) { return fits(o, true); }));
}

}  // namespace heddle::isa
