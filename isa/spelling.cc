#include "isa/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace heddle::isa {
namespace {

using Kind = OperandKind;

constexpr std::string_view kComponents[] = {".x", ".y", ".z", ".w"};

std::string spellNumber(uint64_t bits, Notation notation, unsigned width) {
  const unsigned unused = 64 - std::clamp(width, 1U, 64U);
  switch (notation) {
    case Notation::Float32:
      return fmt::format("0f{:08X}", bits);
    case Notation::Float64:
      return fmt::format("0d{:016X}", bits);
    case Notation::Negative:
      if (bits << unused != uint64_t{1} << 63 || unused > 0) {
        return std::to_string(static_cast<int64_t>(bits << unused) >> unused);
      }
      break;
    case Notation::Decimal:
      if (bits <= INT64_MAX) return std::to_string(bits);
      break;
    case Notation::Hex:
      break;
  }
  return fmt::format("0x{:X}", bits);
}

std::string spellOffset(int64_t offset, bool evenIfZero = false) {
  return offset != 0 || evenIfZero ? fmt::format("+{}", offset) : "";
}

std::string spellSpecial(const Operand& operand) {
  const SpecialRegister reg = operand.specialRegister();
  if (isVector(reg)) return fmt::format("{}{}", name(reg), kComponents[operand.component]);
  if (reg == SpecialRegister::Pm64) return fmt::format("%pm{}_64", unsigned{operand.component});
  if (infoOf(reg).components == 1) return std::string(name(reg));
  return fmt::format("{}{}", name(reg), unsigned{operand.component});
}

std::string spellSelector(Selector selector) {
  if (selector.bits == 0) return {};
  return fmt::format(".{}{:0{}x}", selector.bits == 8 ? 'b' : 'h', selector.digits,
                     unsigned{selector.count});
}

std::string spellQualifiers(const Variable& variable) {
  std::string text = fmt::format(".{}", name(variable.space));
  if (variable.bank) text += fmt::format("[{}]", unsigned{*variable.bank});
  std::string attributes = variable.managed ? ".managed" : "";
  if (const auto& id = variable.unifiedId) {
    attributes +=
        fmt::format("{}.unified({}, {})", attributes.empty() ? "" : ", ", (*id)[0], (*id)[1]);
  }
  if (!attributes.empty()) text += fmt::format(" .attribute({})", attributes);
  if (variable.alignmentWritten) text += fmt::format(" .align {}", variable.alignment);
  if (variable.vectorWidth > 1) text += fmt::format(" .v{}", unsigned{variable.vectorWidth});
  text += fmt::format(" .{}", name(variable.type));
  if (variable.isPointer) text += " .ptr";
  if (variable.pointeeSpace != StateSpace::Generic)
    text += fmt::format(" .{}", name(variable.pointeeSpace));
  if (variable.pointeeAlignment != 0) text += fmt::format(" .align {}", variable.pointeeAlignment);
  return text;
}

}  // namespace

std::string spellMnemonic(const Instruction& instruction, const Body& body) {
  if (instruction.irregularity >= body.irregularities.size())
    return toString(instruction.operation);
  return body.irregularities[instruction.irregularity].mnemonic;
}

Speller::Speller(const Module& module, const Function* function)
    : module_(module), function_(function) {
  if (!function) return;
  const auto add = [&](const Variable& variable) {
    if (variable.space == StateSpace::Reg && variable.rangeCount != 0)
      registers_.push_back(&variable);
  };
  // Only early PTX has registers outside functions.
  if (module.version.major <= 3) {
    for (const Variable& variable : module.variables) {
      if (variable.range.offset < function->range.offset) add(variable);
    }
  }
  for (const auto* variables :
       {&function->returns, &function->params, &function->body().variables}) {
    std::ranges::for_each(*variables, add);
  }
}

const Variable& Speller::variable(VariableScope scope, uint32_t id) const {
  return function_ ? module_.variable(*function_, scope, id) : module_.variables[id];
}

const Variable& Speller::declarationOf(RegisterId id) const {
  return *std::ranges::upper_bound(registers_, id, {}, &Variable::firstRegister)[-1];
}

std::string Speller::registerName(RegisterId id, bool withComponent) const {
  const Variable& declaration = declarationOf(id);
  const uint32_t index = id - declaration.firstRegister;
  std::string text = declaration.name;
  if (declaration.rangeCount) text += std::to_string(index / declaration.vectorWidth);
  if (declaration.vectorWidth > 1 && withComponent)
    text += kComponents[index % declaration.vectorWidth];
  return text;
}

std::string Speller::spellAll(const std::vector<Operand>& operands) const {
  std::string text;
  for (const Operand& operand : operands) text += (text.empty() ? "" : ", ") + spell(operand);
  return text;
}

// A whole vector register prints as its name.
std::string Speller::spellVector(const Operand& vector) const {
  const std::vector<Operand>& elements = vector.elements;
  bool isWhole = elements.size() > 1;
  for (size_t i = 0; isWhole && i < elements.size(); ++i) {
    const Operand& element = elements[i];
    isWhole =
        !element.summed && !element.negated && element.selector.bits == 0 &&
        element.kind == elements[0].kind &&
        (element.kind == Kind::Special ? element.id == elements[0].id && element.component == i
                                       : element.id == elements[0].id + i);
  }
  if (isWhole && elements[0].kind == Kind::Special && elements.size() == 4 &&
      isVector(elements[0].specialRegister())) {
    return std::string(name(elements[0].specialRegister()));
  }
  if (isWhole && elements[0].kind == Kind::Register) {
    const Variable& declaration = declarationOf(elements[0].id);
    if (declaration.vectorWidth == elements.size() &&
        (elements[0].id - declaration.firstRegister) % elements.size() == 0) {
      return registerName(elements[0].id, false);
    }
  }
  return fmt::format("{{{}}}", spellAll(elements));
}

std::string Speller::spellBase(OperandKind kind, const Operand& operand) const {
  if (kind == Kind::Immediate) return spellNumber(operand.value, operand.notation, 64);
  // Without optimisation, ptxas compiles [a+0] and [a] differently.
  const std::string offset = spellOffset(operand.offset(), operand.summed);
  if (kind == Kind::Register) {
    return registerName(operand.id, true) + spellSelector(operand.selector) + offset;
  }
  if (kind == Kind::Special) return spellSpecial(operand) + offset;
  const Variable& named = variable(operand.scope, operand.id);
  if (!operand.indexed && !operand.subscripted) return named.name + offset;
  const int64_t index = operand.offset() / bytesOf(named.type);
  if (operand.subscripted) return fmt::format("{}[{}]", named.name, index);
  return fmt::format("{}[{}{}]", named.name, spell(operand.elements[0]), spellOffset(index));
}

std::string Speller::spell(const Guard& guard) const {
  if (!guard) return {};
  return fmt::format("@{}{} ", guard.negated ? "!" : "",
                     guard.isSpecial ? name(SpecialRegister::IsExplicitCluster)
                                     : registerName(guard.predicate, true));
}

std::string Speller::spell(const Operand& operand) const {
  switch (operand.kind) {
    case Kind::Register:
    case Kind::Special:
      if (!operand.negated) return spellBase(operand.kind, operand);
      return (operand.declaredType == Type::Pred ? "!" : "-") + spellBase(operand.kind, operand);
    case Kind::Immediate:
      return spellNumber(operand.value, operand.notation,
                         operand.type == Type::None ? 64 : bitsOf(operand.type));
    case Kind::Variable:
      return spellBase(operand.kind, operand);
    case Kind::Function:
      return module_.functions[operand.id].name;
    case Kind::Label:
      return function_->body().labels[operand.value].name;
    case Kind::Address:
      if (operand.indexed || operand.subscripted) return spellBase(operand.base, operand);
      return fmt::format("[{}{}{}]{}", spellBase(operand.base, operand),
                         operand.elements.empty() ? "" : ", ", spellAll(operand.elements),
                         operand.unified ? ".unified" : "");
    case Kind::Vector:
      return spellVector(operand);
    case Kind::Pair:
      return spell(operand.elements[0]) + "|" + spell(operand.elements[1]);
    case Kind::List:
      return fmt::format("({})", spellAll(operand.elements));
    case Kind::BranchTargets:
      return function_->body().branchTargets[operand.id].name;
    case Kind::CallTargets:
      return function_->body().callTargets[operand.id].name;
    case Kind::Prototype:
      return function_->body().prototypes[operand.id].name;
    case Kind::Sink:
      break;
  }
  return "_";
}

std::string Speller::spell(const Instruction& instruction) const {
  std::string text = spell(instruction.guard) + spellMnemonic(instruction, function_->body());
  const char* separator = " ";
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Kind::List && operand.elements.empty()) continue;
    text += std::exchange(separator, ", ") + spell(operand);
  }
  return text;
}

std::string Speller::spell(const Relocation& relocation) const {
  const bool isFunction = relocation.kind == Kind::Function;
  std::string text = isFunction ? module_.functions[relocation.id].name
                                : variable(relocation.scope, relocation.id).name;
  const bool isImplied = module_.version < PtxVersion{3, 1} && !isFunction &&
                         variable(relocation.scope, relocation.id).space == StateSpace::Global;
  if (relocation.generic && !isImplied) text = fmt::format("generic({})", text);
  text += spellOffset(relocation.addend);
  if (relocation.maskedByte < 0) return text;
  return fmt::format("0x{:X}({})", uint64_t{0xFF} << 8 * relocation.maskedByte, text);
}

void Speller::appendInitializer(const Variable& variable, size_t level, uint64_t offset,
                                std::string& out) const {
  const std::vector<uint64_t>& dimensions = variable.dimensions;
  const Type type = variable.type;
  if (level < dimensions.size() + (variable.vectorWidth > 1)) {
    uint64_t stride = bytesOf(type) * (level < dimensions.size() ? variable.vectorWidth : 1);
    for (size_t inner = level + 1; inner < dimensions.size(); ++inner) stride *= dimensions[inner];
    const uint64_t extent = level < dimensions.size() ? dimensions[level] : variable.vectorWidth;
    out += '{';
    for (uint64_t i = 0; i < extent && offset < variable.initializer.size();
         ++i, offset += stride) {
      if (i > 0) out += ", ";
      appendInitializer(variable, level + 1, offset, out);
    }
    out += '}';
    return;
  }
  const auto relocation =
      std::ranges::lower_bound(variable.relocations, offset, {}, &Relocation::offset);
  if (relocation != variable.relocations.end() && relocation->offset == offset) {
    out += spell(*relocation);
    return;
  }
  uint64_t bits = 0;
  for (unsigned i = std::min(bytesOf(type), 8U); i-- > 0;)
    bits = bits << 8 | variable.initializer[offset + i];

  out += spellNumber(bits,
                     type == Type::F32   ? Notation::Float32
                     : type == Type::F64 ? Notation::Float64
                     : isSigned(type)    ? Notation::Negative
                                         : Notation::Decimal,
                     bitsOf(type));
}

std::string Speller::spell(const Variable& variable) const {
  std::string text = spellQualifiers(variable) + " " + variable.name;
  if (variable.rangeCount) text += fmt::format("<{}>", *variable.rangeCount);
  for (const uint64_t extent : variable.dimensions)
    text += extent == 0 ? "[]" : fmt::format("[{}]", extent);
  if (!variable.hasInitializer) return text;
  text += " = ";
  if (kindOf(variable.type) != TypeKind::Opaque) {
    appendInitializer(variable, 0, 0, text);
    return text;
  }
  std::string fields;
  for (const auto& [field, value] : variable.fields) {
    fields += fmt::format("{}{} = {}", fields.empty() ? "" : ", ", field, value);
  }
  return fmt::format("{}{{{}}}", text, fields);
}

}  // namespace heddle::isa
