#include "isa/rules/operands.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "isa/text.h"

namespace heddle::isa {
namespace {

using Verdict = std::optional<Fault>;
using Kind = OperandKind;

[[gnu::cold]] Verdict invalid(std::string message) {
  return Fault{DiagnosticCode::InvalidOperand, std::move(message)};
}

Verdict atElement(Verdict verdict, size_t element) {
  if (verdict) verdict->element = static_cast<int>(element);
  return verdict;
}

[[gnu::cold]] Verdict wrongType(Type wanted, Type found) {
  if (wanted == Type::Pred) {
    return Fault{DiagnosticCode::NotAPredicate,
                 fmt::format("has to be a predicate, but is .{}", name(found))};
  }
  return Fault{DiagnosticCode::InvalidDataType,
               fmt::format("has to fit .{}, but is .{}", name(wanted), name(found))};
}

bool isPlainInteger(Type type) {
  return isBits(type) || (isInteger(type) && elementsOf(type) == 1);
}

std::string describeValues(const std::vector<ValueRange>& values) {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const auto& [least, most] : values) {
    names.push_back(least == most ? std::to_string(least)
                                  : fmt::format("from {} to {}", least, most));
  }
  return listOfChoices(names);
}

Verdict checkConstant(const OperandRule& rule, Type type, const Operand& operand,
                      const Dialect& dialect) {
  if (rule.has(Trait::RegisterOnly)) return invalid("has to be a register");
  const bool isConverted =
      dialect.allowsIntegerAsFloat() && (type == Type::F32 || type == Type::F64);
  if (!constantFits(operand.notation, type) && !isConverted) {
    return Fault{
        type == Type::Pred ? DiagnosticCode::NotAPredicate : DiagnosticCode::InvalidDataType,
        fmt::format("has to fit .{}, but is {} constant", name(type),
                    operand.notation == Notation::Float32   ? "a 32-bit floating-point"
                    : operand.notation == Notation::Float64 ? "a 64-bit floating-point"
                                                            : "an integer")};
  }
  const std::vector<ValueRange>& values = rule.pattern->values;
  if (values.empty()) return std::nullopt;
  const int64_t value = bitsOf(type) == 32 ? static_cast<int32_t>(operand.value) : operand.offset();
  if (std::ranges::any_of(values,
                          [&](ValueRange r) { return r.least <= value && value <= r.most; })) {
    return std::nullopt;
  }
  return invalid(fmt::format("has to be {}", describeValues(values)));
}

// `register + constant` is an integer sum, which ptxas neither widens nor converts.
Verdict checkSum(Type type, const Operand& operand, const Dialect& dialect) {
  const Type declared = operand.declaredType;
  const bool fits = isPlainInteger(declared) && isPlainInteger(type) &&
                    (bitsOf(declared) >= bitsOf(type) || dialect.allowsNarrowRegisterInSum());
  if (fits) return std::nullopt;
  return Fault{DiagnosticCode::InvalidDataType,
               fmt::format("has to fit .{}, but is a .{} register plus an offset", name(type),
                           name(declared))};
}

Verdict checkSpecial(const OperandRule& rule, Type type, const Operand& operand,
                     const Dialect& dialect, bool isElement = false) {
  const SpecialRegister reg = operand.specialRegister();
  const SpecialRegisterInfo& info = infoOf(reg);
  if (!rule.has(Trait::Special) && !dialect.allowsSpecialRegisterAsAnySource() && !isElement &&
      !operand.summed) {
    return invalid("cannot be a special register: 'mov' it to a register first");
  }
  // %tid, %gridid and their like were narrower in early PTX, and may still be read as narrower
  // types.
  const bool mayNarrow = (isVector(reg) || reg == SpecialRegister::Gridid) && info.ptx == 10;
  if (operand.summed) {
    if (Verdict fault = checkSum(type, operand, dialect)) return fault;
  } else if (isFloat(type) || !registerFits(info.type, type, mayNarrow || rule.has(Trait::Wider))) {
    return wrongType(type, info.type);
  }
  Needs needs{{static_cast<uint8_t>(info.ptx / 10), static_cast<uint8_t>(info.ptx % 10)}, info.sm};
  if (reg == SpecialRegister::Pm && operand.component >= 4) needs = {{3, 0}, 20};
  if (needs.metBy(dialect)) return std::nullopt;
  return needs.check(dialect, fmt::format("is '{}', which", info.name));
}

Verdict checkSymbol(const OperandRule& rule, Type type, const Operand& operand,
                    const Surroundings& around) {
  // ptxas takes a function, or `variable + offset`, wherever it takes a constant.
  const bool isFunction = operand.kind == Kind::Function;
  if (!rule.has(Trait::Symbol) && !operand.summed && !isFunction &&
      !around.dialect.allowsVariableAsAnySource()) {
    return invalid("cannot be a variable: 'mov' its address to a register first");
  }
  if (!isPlainInteger(type)) {
    return Fault{
        type == Type::Pred ? DiagnosticCode::NotAPredicate : DiagnosticCode::InvalidDataType,
        fmt::format("has to fit .{}, but is an address", name(type))};
  }
  if (operand.kind == Kind::Function && around.module.functions[operand.id].isKernel) {
    return Needs{{3, 1}, 35}.check(around.dialect, "is a kernel's address, which");
  }
  return std::nullopt;
}

Verdict checkSelector(const OperandRule& rule, Selector selector) {
  const bool isPart = rule.has(Trait::Part);
  const unsigned lanes = rule.has(Trait::Halves) ? 2 : rule.has(Trait::Bytes) ? 4 : 0;
  if (!isPart && lanes == 0) return invalid("cannot have a selector");

  // A source's selector, such as .b7531, picks from the 64 bits of both source registers. A
  // destination's is a mask, such as .b310, whose digits have to descend.
  const bool isMask = rule.pattern->access != Access::Read;
  bool valid = isPart ? selector.count == 1
                      : selector.bits * lanes == 32 && (isMask || selector.count == lanes);
  unsigned limit = (isPart || isMask ? 32 : 64) / selector.bits;
  for (unsigned i = selector.count; i-- > 0;) {
    const unsigned digit = selector.digits >> (4 * i) & 15;
    valid = valid && digit < limit;
    if (isMask) limit = digit;
  }
  return valid ? std::nullopt : invalid("has a selector that this instruction does not take");
}

bool suitsRule(const OperandRule& rule, Type type, const Operand& reg) {
  const Type declared = reg.declaredType;
  if (rule.has(Trait::AnyInteger)) return isPlainInteger(declared);
  if (rule.ignoresKind) return bitsOf(declared) == bitsOf(type);
  if (declared == Type::F16x2 && isInteger(type) && rule.pattern->type[0] != 'T') return false;
  return registerFits(declared, type, rule.has(Trait::Wider));
}

Verdict checkRegister(const OperandRule& rule, Type type, const Operand& operand,
                      const Dialect& dialect) {
  if (rule.has(Trait::ConstantOnly)) return invalid("has to be a constant");
  if (operand.summed && !operand.negated && rule.pattern->access == Access::Read)
    return checkSum(type, operand, dialect);
  if (!suitsRule(rule, type, operand)) return wrongType(type, operand.declaredType);
  if (rule.pattern->access != Access::Read && (operand.negated || operand.summed)) {
    return invalid("is written, so it has to be a plain register");
  }
  if (operand.negated && type != Type::Pred && !rule.has(Trait::Minus)) {
    return invalid("cannot be negated");
  }
  if (operand.selector.bits == 0) return std::nullopt;
  return checkSelector(rule, operand.selector);
}

Verdict checkScalar(const OperandRule& rule, Type type, const Operand& operand,
                    const Surroundings& around) {
  if (operand.kind == Kind::Register) return checkRegister(rule, type, operand, around.dialect);
  if (operand.kind == Kind::Sink) {
    return rule.has(Trait::Sink) ? std::nullopt : invalid("cannot be '_'");
  }
  if (operand.kind == Kind::Vector) {
    return Fault{DiagnosticCode::InvalidVectorType, "cannot be a vector"};
  }
  if (rule.pattern->access != Access::Read)
    return invalid("is written, so it has to be a register");
  if (operand.kind == Kind::Immediate) return checkConstant(rule, type, operand, around.dialect);
  if (rule.has(Trait::ConstantOnly)) return invalid("has to be a constant");
  if (operand.kind == Kind::Special) return checkSpecial(rule, type, operand, around.dialect);
  if (operand.kind == Kind::Variable || operand.kind == Kind::Function) {
    return checkSymbol(rule, type, operand, around);
  }
  return invalid("has to be a register or a constant");
}

// Each register of a vector agrees with the one before: in size, and in kind unless one is untyped.
Verdict checkElementsAgree(const Operand& vector) {
  Type common = Type::None;
  for (size_t i = 0; i < vector.elements.size(); ++i) {
    const Type type = vector.elements[i].declaredType;
    if (vector.elements[i].kind != Kind::Register) continue;
    if (common != Type::None && !registerFits(type, common, false)) {
      return atElement(Fault{DiagnosticCode::InvalidVectorType,
                             fmt::format("mixes .{} and .{}", name(common), name(type))},
                       i);
    }
    common = type;
  }
  return std::nullopt;
}

// ptxas gives a vector the type of its registers, so an element is checked less strictly than a
// scalar operand is.
Verdict checkElement(const OperandRule& rule, Type type, const Operand& vector, size_t index,
                     const Surroundings& around) {
  const Operand& element = vector.elements[index];
  if (element.kind == Kind::Variable || element.kind == Kind::Function) {
    return invalid("cannot hold a variable or function");
  }
  if (element.summed) return invalid("cannot hold a sum");
  const Type untyped = typeOf(TypeKind::Bits, bitsOf(type));
  if (element.kind == Kind::Special && rule.pattern->access == Access::Read) {
    return checkSpecial(rule, untyped, element, around.dialect, true);
  }
  if (element.kind == Kind::Register && !isBits(element.declaredType) &&
      ((isInteger(element.declaredType) && isFloat(type) && !rule.exactElements) ||
       std::ranges::any_of(vector.elements, isBits, &Operand::declaredType))) {
    return checkScalar(rule, untyped, element, around);
  }
  if (element.kind == Kind::Immediate && rule.pattern->access == Access::Read) {
    const auto sibling = std::ranges::find(vector.elements, Kind::Register, &Operand::kind);
    const bool isReal = isFloatNotation(element.notation);
    if (sibling != vector.elements.end() &&
        (isBits(sibling->declaredType) || isFloat(sibling->declaredType) == isReal)) {
      return std::nullopt;
    }
  }
  return checkScalar(rule, type, element, around);
}

Verdict checkElements(const OperandRule& rule, Type type, const Operand& vector,
                      const Surroundings& around) {
  size_t sinks = 0;
  for (size_t i = 0; i < vector.elements.size(); ++i) {
    sinks += vector.elements[i].kind == Kind::Sink;
    if (Verdict fault = checkElement(rule, type, vector, i, around)) return atElement(fault, i);
  }
  if (sinks == vector.elements.size()) return invalid("cannot consist of '_' alone");
  const bool isWideStore = !rule.has(Trait::Packed) && rule.count * bitsOf(type) == 256;
  if (sinks > 0 && rule.pattern->access == Access::Read && !isWideStore) {
    return invalid("is read, so it cannot hold '_'");
  }
  return checkElementsAgree(vector);
}

[[gnu::cold]] Verdict wrongLength(size_t wanted, const Operand& operand) {
  return Fault{DiagnosticCode::InvalidVectorType,
               operand.kind == Kind::Vector
                   ? fmt::format("has to have {}, but has {}", counted(wanted, "element"),
                                 operand.elements.size())
                   : fmt::format("has to be a vector of {}", counted(wanted, "element"))};
}

Verdict checkPieces(const OperandRule& rule, const Operand& vector, const Surroundings& around) {
  const size_t count = vector.elements.size();
  const bool splits = (count == 1 || count == 2 || count == 4) && bitsOf(rule.type) >= 8 * count;
  if (!splits) {
    return Fault{DiagnosticCode::InvalidVectorType,
                 fmt::format("cannot split .{} into {} pieces", name(rule.type), count)};
  }
  return checkElements(rule, typeOf(TypeKind::Bits, bitsOf(rule.type) / count), vector, around);
}

Verdict checkUnpaired(const OperandRule& rule, const Operand& operand, const Surroundings& around) {
  if (operand.kind == Kind::Vector) {
    if (rule.has(Trait::Packed)) return checkPieces(rule, operand, around);
    if (rule.count == 0) return Fault{DiagnosticCode::InvalidVectorType, "cannot be a vector"};
    if (operand.elements.size() != rule.count) return wrongLength(rule.count, operand);
    return checkElements(rule, rule.type, operand, around);
  }
  if (operand.kind == Kind::Sink && rule.has(Trait::Discard)) return std::nullopt;
  if (rule.count > 1 || (rule.count == 1 && rule.needsBraces))
    return wrongLength(rule.count, operand);
  if (operand.kind == Kind::Sink && (rule.count > 0 || rule.has(Trait::Packed))) {
    return invalid("cannot be '_'");
  }
  return checkScalar(rule, rule.type, operand, around);
}

Verdict checkValue(const OperandRule& rule, const Operand& operand, const Surroundings& around) {
  if (operand.kind != Kind::Pair) {
    if (rule.has(Trait::Paired)) return invalid("has to be a pair such as d|p");
    return checkUnpaired(rule, operand, around);
  }
  if (!rule.has(Trait::Pair) && !rule.has(Trait::Paired)) return invalid("cannot be a pair");
  const Operand& first = operand.elements[0];
  const Operand& second = operand.elements[1];
  if (Verdict fault = checkUnpaired(rule, first, around)) return atElement(fault, 0);
  if (second.kind == Kind::Sink && (first.kind == Kind::Sink || rule.has(Trait::Paired))) {
    return atElement(invalid("needs a predicate after '|'"), 1);
  }
  if (second.kind == Kind::Sink) return std::nullopt;
  return atElement(checkScalar(rule, Type::Pred, second, around), 1);
}

Verdict checkAddressVariable(const OperandRule& rule, const Variable& variable) {
  const StateSpace wanted =
      rule.space == StateSpace::SharedCluster ? StateSpace::Shared : rule.space;
  if (kindOf(variable.type) == TypeKind::Opaque) {
    return invalid(fmt::format("is a .{}, which has no address", name(variable.type)));
  }
  const bool hasWindow = variable.space != StateSpace::Const && variable.space != StateSpace::Param;
  if (wanted == StateSpace::Generic && (hasWindow || rule.pattern->name == "map"))
    return std::nullopt;
  if (wanted == variable.space) return std::nullopt;
  if (wanted == StateSpace::Generic) {
    return invalid(fmt::format("names '{}', so the instruction needs .{}", variable.name,
                               name(variable.space)));
  }
  return invalid(fmt::format("has to be in .{}, but '{}' is in .{}", name(wanted), variable.name,
                             name(variable.space)));
}

Verdict checkAddressRegister(const OperandRule& rule, Type type) {
  if (!isPlainInteger(type) || bitsOf(type) > 64) {
    return Fault{DiagnosticCode::InvalidDataType,
                 fmt::format("needs an integer register for its address, not .{}", name(type))};
  }
  const bool inTensorMemory = rule.pattern->role == Role::TensorMemory;
  if (inTensorMemory ? bitsOf(type) <= 32 : !rule.needsWideAddress || bitsOf(type) != 32)
    return std::nullopt;
  const unsigned wanted = inTensorMemory ? 32 : 64;
  return Fault{DiagnosticCode::InvalidDataType,
               fmt::format("needs a {}-bit register for its address, not .{}", wanted, name(type))};
}

Verdict checkMemoryAddress(const OperandRule& rule, const Operand& address,
                           const Surroundings& around) {
  if (address.unified) {
    if (Verdict unmet = Needs{{8, 0}, 90}.check(around.dialect, "has '.unified', which")) {
      return unmet;
    }
  }
  if (address.base == Kind::Register) {
    return checkAddressRegister(rule, address.declaredType);
  }
  if (rule.pattern->role == Role::TensorMemory) return invalid("has to be based on a register");
  if (address.base == Kind::Variable) {
    return checkAddressVariable(rule, around.variable(address.scope, address.id));
  }
  if (rule.space == StateSpace::Local || around.dialect.allowsAbsoluteAddress())
    return std::nullopt;
  return invalid("cannot be an absolute address outside .local");
}

// Checks a texture, sampler or surface, which is given by name or as a handle in a register.
Verdict checkHandle(Kind kind, const Operand& handle, std::initializer_list<Type> types,
                    const Surroundings& around) {
  if (kind == Kind::Register) {
    const unsigned bits = bitsOf(handle.declaredType);
    const bool hasWidth = around.dialect.allowsNarrowHandle() ? bits >= 32 : bits == 64;
    if (!isPlainInteger(handle.declaredType) || !hasWidth) {
      return wrongType(Type::U64, handle.declaredType);
    }
    return Needs{{3, 1}, 20}.check(around.dialect, "is a handle in a register, which");
  }
  if (kind == Kind::Variable) {
    const Variable& variable = around.variable(handle.scope, handle.id);
    const Type type = variable.space == StateSpace::Tex ? Type::TexRef : variable.type;
    if (std::ranges::count(types, type) != 0) return std::nullopt;
  }
  return invalid(fmt::format("has to name a .{}", name(*types.begin())));
}

Verdict checkCoordinates(const OperandRule& rule, const Operand& coordinates,
                         const Surroundings& around) {
  const bool isTensor = rule.pattern->role == Role::Tensor;
  if (coordinates.kind != Kind::Vector) {
    if (rule.count > 1 || isTensor) return wrongLength(rule.count, coordinates);
    return checkScalar(rule, rule.type, coordinates, around);
  }
  // Texture coordinates may be padded to two or four.
  const size_t count = coordinates.elements.size();
  const bool isPadded = count > rule.count && (count == 2 || count == 4);
  const bool isUnpadded = count == 3 && around.dialect.allowsThreeCoordinates();
  if (count != rule.count && (isTensor || !(isPadded || isUnpadded)))
    return wrongLength(rule.count, coordinates);
  for (size_t i = 0; i < count; ++i) {
    const Type type = i == 0 && rule.layered ? Type::U32 : rule.type;
    if (Verdict fault = checkElement(rule, type, coordinates, i, around)) return fault;
  }
  return std::nullopt;
}

Verdict checkAddress(const OperandRule& rule, const Operand& address, const Surroundings& around) {
  if (address.kind == Kind::Register && rule.has(Trait::Bare))
    return checkAddressRegister(rule, address.declaredType);
  if (address.kind != Kind::Address) return invalid("has to be an address in brackets");
  const Role role = rule.pattern->role;
  const size_t extras = address.indexed ? 0 : address.elements.size();
  if (role == Role::Address || role == Role::TensorMemory) {
    if (extras > 0) return invalid("has more than an address in its brackets");
    return checkMemoryAddress(rule, address, around);
  }

  Verdict fault;
  if (role == Role::Tensor) {
    OperandRule generic = rule;
    generic.space = StateSpace::Generic;
    fault = checkMemoryAddress(generic, address, around);
  } else if (role == Role::Surface) {
    fault = checkHandle(address.base, address, {Type::SurfRef}, around);
  } else if (rule.count == 0) {
    fault = checkHandle(address.base, address, {Type::TexRef, Type::SamplerRef}, around);
  } else {
    fault = checkHandle(address.base, address, {Type::TexRef}, around);
  }
  if (fault) return fault;
  if (rule.count == 0) return extras == 0 ? std::nullopt : invalid("takes no coordinates");

  const bool hasSampler =
      role == Role::Texture && (around.dialect.independentTextures || extras == 2);
  if (extras != (hasSampler ? 2 : 1)) {
    return invalid(hasSampler ? "has to be [texture, sampler, coordinates] in independent mode"
                              : "needs its coordinates after one comma");
  }
  if (hasSampler) {
    const Operand& sampler = address.elements[0];
    fault = checkHandle(sampler.kind, sampler, {Type::SamplerRef}, around);
    if (fault) return fault;
  }
  return checkCoordinates(rule, address.elements.back(), around);
}

}  // namespace

bool registerFits(Type declared, Type wanted, bool mayBeWider) {
  if (declared == wanted) return true;
  if (declared == Type::Pred || wanted == Type::Pred) return false;
  const bool isAlternate = isFloat(wanted) && wanted != Type::F16 && wanted != Type::F16x2 &&
                           wanted != Type::F32 && wanted != Type::F64;
  if (mayBeWider && !isAlternate ? bitsOf(declared) < bitsOf(wanted)
                                 : bitsOf(declared) != bitsOf(wanted)) {
    return false;
  }
  if (isBits(declared) || isBits(wanted)) return true;
  // ptxas keeps an .f16x2 register as an untyped word, as far as integers are concerned.
  return isInteger(wanted) &&
         (declared == Type::F16x2 || (isInteger(declared) && elementsOf(wanted) == 1));
}

bool constantFits(Notation notation, Type wanted) {
  if (!isFloatNotation(notation)) return isPlainInteger(wanted) || wanted == Type::Pred;
  return wanted == Type::F32 || wanted == Type::F64 ||
         wanted == (notation == Notation::Float32 ? Type::B32 : Type::B64);
}

std::optional<Fault> checkOperand(const OperandRule& rule, const Operand& operand,
                                  const Surroundings& around) {
  switch (rule.pattern->role) {
    case Role::Value:
      return checkValue(rule, operand, around);
    case Role::Address:
    case Role::TensorMemory:
    case Role::Texture:
    case Role::Surface:
    case Role::Tensor:
      return checkAddress(rule, operand, around);
    case Role::Label:
      return operand.kind == Kind::Label ? std::nullopt : invalid("has to be a label");
    case Role::BranchTargets:
      if (operand.kind == Kind::BranchTargets) break;
      return invalid("has to name a .branchtargets list");
    case Role::Call:
      break;
  }
  return std::nullopt;
}

uint64_t convertConstant(uint64_t bits, Notation notation, Type type) {
  if (type == Type::Pred) return bits != 0;
  // ptxas does not widen a 0f constant: its bits become the low half of an .f64.
  if (notation == Notation::Float32 && isFloat(type)) return bits;
  if (notation == Notation::Float64 && type == Type::F64) return bits;
  if (type == Type::F32 || type == Type::F64) {
    double value = notation == Notation::Negative ? static_cast<double>(static_cast<int64_t>(bits))
                                                  : static_cast<double>(bits);
    if (notation == Notation::Float64) value = std::bit_cast<double>(bits);
    return type == Type::F64 ? std::bit_cast<uint64_t>(value)
                             : std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  return bitsOf(type) >= 64 ? bits : bits & ((uint64_t{1} << bitsOf(type)) - 1);
}

void bindValue(Operand& operand, Type type, Access access) {
  operand.type = type;
  operand.access = access;
  if (operand.kind == OperandKind::Immediate) {
    if (isFloatNotation(operand.notation) && !constantFits(operand.notation, type))
      operand.notation = Notation::Hex;
    operand.value = convertConstant(operand.value, operand.notation, type);
    if (type == Type::F32) operand.notation = Notation::Float32;
    if (type == Type::F64) operand.notation = Notation::Float64;
  } else if (operand.kind == OperandKind::Pair) {
    bindValue(operand.elements[0], type, access);
    bindValue(operand.elements[1], Type::Pred, access);
  } else if (!operand.indexed) {
    for (Operand& element : operand.elements) bindValue(element, type, access);
  }
}

}  // namespace heddle::isa
