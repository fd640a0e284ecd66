#include "frontend/check/instruction.h"

#include <fmt/core.h>

#include "isa/text.h"

namespace heddle::frontend {
namespace {

using isa::DiagnosticCode;
using isa::Opcode;
using isa::Operand;
using isa::OperandKind;
using syntax::Kind;
using syntax::Node;

// %tid is a whole vector, and %pm3_64 is component 3 of %pm_64.
std::optional<Operand> findSpecialRegister(std::string_view text) {
  for (size_t i = 0; i < isa::kSpecialRegisterCount; ++i) {
    const auto reg = static_cast<isa::SpecialRegister>(i);
    const isa::SpecialRegisterInfo& info = infoOf(reg);
    Operand special{
        .kind = OperandKind::Special, .declaredType = info.type, .id = static_cast<uint32_t>(i)};
    if (info.components > 1 && !isVector(reg)) {
      const bool isWide = reg == isa::SpecialRegister::Pm64;
      std::string_view rest = text;
      if (!isa::consume(rest, isWide ? "%pm" : info.name)) continue;
      const bool isPadded = rest.starts_with('0') && rest != "0" && rest != "0_64";
      const std::optional<uint32_t> number = isa::consumeNumber(rest);
      if (!number || isPadded || *number >= info.components || rest != (isWide ? "_64" : ""))
        continue;
      special.component = *number;
      return special;
    }
    if (text != info.name) continue;
    if (!isVector(reg)) return special;
    Operand vector{.kind = OperandKind::Vector};
    vector.elements.reserve(info.components);
    for (; special.component < info.components; ++special.component) {
      vector.elements.push_back(special);
    }
    return vector;
  }
  return std::nullopt;
}

// Reads a video instruction's byte or half-word selector, such as .b0, .h10 or .b3210.
std::optional<isa::Selector> findSelector(std::string_view text) {
  isa::Selector selector;
  selector.bits = isa::consume(text, ".b") ? 8 : isa::consume(text, ".h") ? 16 : 0;
  if (selector.bits == 0 || text.empty() || text.size() > 4) return std::nullopt;
  for (const char digit : text) {
    if (digit < '0' || digit > '7') return std::nullopt;
    selector.digits = selector.digits << 4 | (digit - '0');
    ++selector.count;
  }
  return selector;
}

size_t componentOf(std::string_view member) {
  if (member.size() != 2) return std::string_view::npos;
  return std::min(std::string_view("xyzw").find(member[1]),
                  std::string_view("rgba").find(member[1]));
}

// GPU Ocelot calls a function outside the module by the name of a .callprototype.
uint32_t declareExtern(CheckState& state, uint32_t prototype) {
  const isa::Signature& signature = state.emit.body().prototypes[prototype];
  if (const isa::Function* known = state.module.findFunction(signature.name))
    return known - state.module.functions.data();
  isa::Function function;
  static_cast<isa::Signature&>(function) = signature;
  function.linkage = isa::Linkage::Extern;
  return state.addFunction(std::move(function), false);
}

bool takesAddressAsValue(Opcode opcode) {
  return opcode == Opcode::Mov || opcode == Opcode::Cvta || opcode == Opcode::Mapa ||
         opcode == Opcode::Getctarank;
}

}  // namespace

Failure InstructionChecker::invalid(const Node& node, std::string message) {
  return state_.fail(DiagnosticCode::InvalidOperand, node.range, std::move(message));
}

const isa::Mnemonic& InstructionChecker::mnemonicOf(const Node& node) {
  if (node.value >= mnemonics_.size()) mnemonics_.resize(node.value + 1);
  std::unique_ptr<isa::Mnemonic>& known = mnemonics_[node.value];
  if (!known) {
    known =
        std::make_unique<isa::Mnemonic>(isa::resolveMnemonic(state_.text(node), state_.dialect));
  }
  return *known;
}

Result<> InstructionChecker::check(const Node& instruction) {
  syntax::Siblings parts = childrenOf(instruction);
  Result<isa::Guard> guard = isa::Guard{};
  if (instruction.firstChild().kind == Kind::Guard) {
    guard = checkGuard(instruction.firstChild());
    parts = parts.withoutFirst();
  }
  const Node& mnemonicNode = *parts.begin();
  const isa::Mnemonic& mnemonic = mnemonicOf(mnemonicNode);
  operands_.clear();
  operandNodes_.clear();
  const bool isRefused = mnemonic.fault && mnemonic.irregularOverloads.empty();
  if (isRefused) [[unlikely]] {
    report(*mnemonic.fault, mnemonicNode);
    // The operands of an unknown opcode are not checked, since any name might be a label.
    if (mnemonic.fault->code == DiagnosticCode::InvalidOpcode) return Failure{};
  }
  opcode_ = mnemonic.operation.opcode;
  const size_t labelUses = state_.labelUses.size();
  TRY(resolveOperands(parts.withoutFirst()));
  if (isRefused) return Failure{};

  const isa::Surroundings around = state_.surroundings();
  const isa::Overload* overload =
      mnemonic.fault ? nullptr : matchOperands(mnemonic, operands_, around, fault_);
  if (!overload) [[unlikely]] {
    const isa::Fault& fault = mnemonic.fault ? *mnemonic.fault : fault_;
    if (!isIrregular(mnemonic, operands_, around)) return report(fault, mnemonicNode);
    TRY(guard);
    state_.emit.addIrregularInstruction(mnemonic, *guard, operands_, instruction.range,
                                        fault.message);
    return Done{};
  }
  TRY(guard);
  const uint32_t index = state_.emit.addInstruction(mnemonic.operation, *overload, *guard,
                                                    operands_, instruction.range, around);
  if (state_.labelUses.size() > labelUses) state_.labelUses.back().owner = index;
  return Done{};
}

Result<isa::Guard> InstructionChecker::checkGuard(const Node& node) {
  if (!state_.symbols.find(node.value).symbol) [[unlikely]] {
    if (const std::optional<Operand> special = findSpecialRegister(state_.text(node))) {
      if (special->declaredType != isa::Type::Pred) return notAGuard(node);
      TRY(state_.require("7.8 sm90", node, fmt::format("'{}'", state_.text(node))));
      return isa::Guard{.negated = node.has(syntax::kNegated), .isSpecial = true};
    }
  }
  TRY_ASSIGN(const Symbols::Found found, state_.lookUp(node));
  const Symbol& symbol = *found.symbol;
  if (symbol.kind == Symbol::Kind::Register && symbol.type == isa::Type::Pred) {
    return isa::Guard{symbol.id + found.index, node.has(syntax::kNegated)};
  }
  notAGuard(node);
  return state_.note(symbol.range, "declared here");
}

Failure InstructionChecker::notAGuard(const Node& node) {
  return state_.fail(
      DiagnosticCode::NotAPredicate, node.range,
      fmt::format("'{}' is not a predicate, so it cannot guard an instruction", state_.text(node)));
}

Result<> InstructionChecker::resolveOperands(syntax::Siblings nodes) {
  bool valid = true;
  for (const Node& node : nodes) {
    operandNodes_.push_back(&node);
    Operand& operand = operands_.emplace_back();
    if (opcode_ == Opcode::Bra && node.kind == Kind::Name && operands_.size() == 1) {
      operand.kind = OperandKind::Label;
      state_.labelUses.push_back({static_cast<syntax::NameId>(node.value), node.range, isa::kNoId});
    } else {
      valid = resolve(node, operand) && valid;
    }
  }
  if (!valid) return Failure{};
  if (opcode_ != Opcode::Call) return Done{};
  // In the IR a call always has (results), callee, (arguments), so add the lists that were left
  // out.
  for (const size_t list : {0, 2}) {
    if (list > operands_.size()) break;
    if (list < operands_.size() && operands_[list].kind == OperandKind::List) continue;
    operands_.insert(operands_.begin() + list, {.kind = OperandKind::List});
    operandNodes_.insert(operandNodes_.begin() + list, nullptr);
  }
  if (state_.dialect.allowsCallByPrototypeName() && operands_.size() > 1 &&
      operands_[1].kind == OperandKind::Prototype) {
    operands_[1] = {.kind = OperandKind::Function, .id = declareExtern(state_, operands_[1].id)};
  }
  return Done{};
}

Failure InstructionChecker::report(const isa::Fault& fault, const Node& mnemonic) {
  const Node* node = fault.operand >= 0 ? operandNodes_[fault.operand] : nullptr;
  if (!node) {
    isa::SourceRange range = mnemonic.range;
    // The word's offset holds in the source only if the mnemonic has the same length there.
    if (fault.inMnemonic.length > 0 && range.length == state_.text(mnemonic).size()) {
      range = {range.offset + fault.inMnemonic.offset, fault.inMnemonic.length};
    }
    state_.report(fault, range);
  } else {
    const bool hasElements =
        node->kind == Kind::Braces || node->kind == Kind::List || node->kind == Kind::Pair;
    if (fault.element >= 0 && hasElements && childrenOf(*node).at(fault.element)) {
      node = childrenOf(*node).at(fault.element);
    }
    state_.report(fault, node->range);
  }

  if (fault.code == DiagnosticCode::PrototypeMismatch) {
    node = operandNodes_[operandNodes_.size() == 4 ? 3 : 1];
  } else if (fault.code != DiagnosticCode::InvalidDataType &&
             fault.code != DiagnosticCode::NotAPredicate) {
    return {};
  }
  while (node && node->kind != Kind::Name && node->size > 1) node = &node->firstChild();
  if (!node || node->kind != Kind::Name) return {};
  const Symbol* symbol = state_.symbols.find(node->value).symbol;
  if (!symbol) return {};
  return state_.note(symbol->range, fmt::format("'{}' is declared here", state_.text(*node)));
}

Result<> InstructionChecker::resolve(const Node& node, Operand& operand) {
  switch (node.kind) {
    case Kind::Name:
      return resolveName(node, operand);
    case Kind::Address:
      return resolveAddress(node, operand);
    case Kind::Member:
      return resolveMember(node, operand);
    case Kind::Offset:
      return resolveOffset(node, operand);
    case Kind::Index:
      return resolveIndex(node, operand);
    case Kind::Braces:
      operand.kind = OperandKind::Vector;
      return resolveAll(childrenOf(node), operand);
    case Kind::Pair:
      operand.kind = OperandKind::Pair;
      return resolveAll(childrenOf(node), operand);
    case Kind::List:
      operand.kind = OperandKind::List;
      return resolveAll(childrenOf(node), operand);
    case Kind::Unary:
      if (const Node& inner = node.firstChild();
          inner.kind == Kind::Member ||
          (inner.kind == Kind::Name && state_.text(inner) != "WARP_SZ")) {
        return resolveNegated(node, operand);
      }
      break;
    default:
      break;
  }
  TRY_ASSIGN(const Constant constant, evaluate(state_, node));
  operand.kind = OperandKind::Immediate;
  operand.value = constant.bits;
  operand.notation = constant.notation;
  return Done{};
}

Result<> InstructionChecker::resolveAll(syntax::Siblings nodes, Operand& operand) {
  bool valid = true;
  operand.elements.reserve(nodes.count());
  for (const Node& node : nodes) valid = resolve(node, operand.elements.emplace_back()) && valid;
  if (!valid) return Failure{};
  return Done{};
}

Result<> InstructionChecker::resolveName(const Node& node, Operand& operand) {
  const auto [symbol, index] = state_.symbols.find(node.value);
  if (!symbol) return resolveUndeclared(node, operand);
  operand.id = symbol->id;
  switch (symbol->kind) {
    case Symbol::Kind::Register:
      operand.kind = OperandKind::Register;
      operand.declaredType = symbol->type;
      operand.id += index * symbol->vectorWidth;
      if (symbol->vectorWidth > 1) {
        std::vector<Operand> elements(symbol->vectorWidth, operand);
        for (size_t i = 0; i < elements.size(); ++i) elements[i].id += i;
        operand = {.kind = OperandKind::Vector, .elements = std::move(elements)};
      }
      break;
    case Symbol::Kind::Variable:
      operand.kind = OperandKind::Variable;
      operand.scope = symbol->scope;
      if (operand.scope == isa::VariableScope::Module &&
          state_.module.variables[operand.id].space == isa::StateSpace::Shared) {
        state_.footprints.noteSharedVariable(operand.id);
      }
      break;
    case Symbol::Kind::Function:
      operand.kind = OperandKind::Function;
      operand.id = state_.functionId(*symbol);
      // A kernel is never a callee, and its id may go to another function once it is forgotten.
      if (!state_.module.functions[operand.id].isKernel) state_.footprints.noteFunction(operand.id);
      break;
    case Symbol::Kind::BranchTargets:
      operand.kind = OperandKind::BranchTargets;
      break;
    case Symbol::Kind::CallTargets:
      operand.kind = OperandKind::CallTargets;
      break;
    case Symbol::Kind::Prototype:
      operand.kind = OperandKind::Prototype;
      break;
    case Symbol::Kind::Label:
      return invalid(
          node, fmt::format("'{}' is a label, which only a branch can use", state_.text(node)));
    case Symbol::Kind::Broken:
      return Failure{};
  }
  return Done{};
}

Result<> InstructionChecker::resolveUndeclared(const Node& node, Operand& operand) {
  const std::string_view text = state_.text(node);
  if (text == "_") return Done{};
  if (text == "WARP_SZ") {
    operand.kind = OperandKind::Immediate;
    TRY_ASSIGN(operand.value, evaluateInteger(state_, node, text));
    return Done{};
  }
  if (std::optional<Operand> special = findSpecialRegister(text)) {
    operand = std::move(*special);
    return Done{};
  }
  if (opcode_ != Opcode::Call || operandNodes_.back() != &node || text.starts_with('%')) {
    return state_.undeclared(node);
  }
  if (state_.mayHaveLostDeclaration(text)) return Failure{};
  return state_.fail(DiagnosticCode::NoPrototype, node.range,
                     fmt::format("'{}' is not declared before this call", text),
                     state_.symbols.nearestName(node.value, false));
}

Result<> InstructionChecker::resolveNegated(const Node& node, Operand& operand) {
  TRY(resolve(node.firstChild(), operand));
  const bool isPredicate = operand.declaredType == isa::Type::Pred;
  if (operand.kind != OperandKind::Register &&
      (operand.kind != OperandKind::Special || !isPredicate)) {
    return invalid(node, "only a register can be negated");
  }
  if (node.op == syntax::Operator::Not && !isPredicate) {
    return state_.fail(DiagnosticCode::NotAPredicate, node.range,
                       "'!' applies only to a predicate");
  }
  if (node.op != syntax::Operator::Not && isPredicate) {
    return invalid(node, "a predicate is negated with '!'");
  }
  operand.negated = true;
  return Done{};
}

Result<> InstructionChecker::resolveMember(const Node& node, Operand& operand) {
  TRY(resolve(node.firstChild(), operand));
  const std::string_view member = state_.text(node);
  if (operand.kind == OperandKind::Vector) {
    const size_t component = componentOf(member);
    if (component >= operand.elements.size()) {
      return state_.fail(
          DiagnosticCode::InvalidVectorType, node.range,
          fmt::format("a vector of {} has no '{}'", operand.elements.size(), member));
    }
    operand = Operand(std::move(operand.elements[component]));
    return Done{};
  }
  if (operand.kind == OperandKind::Address && member == ".unified" && opcode_ == Opcode::Ld) {
    operand.unified = true;
    return Done{};
  }
  if (const auto selector = findSelector(member);
      selector && operand.kind == OperandKind::Register) {
    operand.selector = *selector;
    return Done{};
  }
  if (componentOf(member) == std::string_view::npos) {
    return invalid(node, fmt::format("'{}' does not apply to this operand", member));
  }
  return state_.fail(DiagnosticCode::InvalidVectorType, node.range,
                     fmt::format("this is not a vector register, so it has no '{}'", member));
}

Result<> InstructionChecker::resolveOffset(const Node& node, Operand& operand) {
  const Node& base = node.firstChild();
  TRY(resolve(base, operand));
  if (operand.kind != OperandKind::Register && operand.kind != OperandKind::Variable &&
      operand.kind != OperandKind::Special) {
    return invalid(base, "only a register or a variable can take an offset");
  }
  if (base.kind == Kind::Member && !state_.dialect.allowsVectorElementAsBase()) {
    return invalid(base, "an element cannot take an offset");
  }
  if (node.op == syntax::Operator::Subtract && !state_.dialect.allowsSubtractedOffset()) {
    return state_.fail(DiagnosticCode::SyntaxError, base.nextSibling().range,
                       "a negative offset is written with '+-', as in [a+-4]");
  }
  TRY_ASSIGN(operand.value, evaluateInteger(state_, base.nextSibling(), "an offset"));
  operand.summed = true;
  return Done{};
}

// PTX ISA, "Arrays as Operands". For ptxas the index counts scalars, even in an array of vectors.
Result<> InstructionChecker::resolveIndex(const Node& node, Operand& operand) {
  const Node& array = node.firstChild();
  Operand index;
  TRY(resolve(array, operand));
  TRY(resolve(array.nextSibling(), index));
  const isa::Variable* variable = operand.kind == OperandKind::Variable
                                      ? &state_.surroundings().variable(operand.scope, operand.id)
                                      : nullptr;
  if (!variable || variable->dimensions.empty()) {
    return state_.fail(DiagnosticCode::InvalidArray, array.range,
                       "this is not an array, so it cannot be indexed");
  }
  const bool inRegister = index.kind == OperandKind::Register && !index.negated &&
                          (isInteger(index.declaredType) || isBits(index.declaredType));
  if (!inRegister && (index.kind != OperandKind::Immediate || isFloatNotation(index.notation))) {
    return invalid(array.nextSibling(), "an index is an integer constant or register");
  }
  operand.value = index.value * bytesOf(variable->type);
  operand.subscripted = !inRegister;
  if (inRegister) {
    operand.indexed = true;
    operand.elements.push_back({.kind = OperandKind::Register,
                                .type = typeOf(isa::TypeKind::Signed, bitsOf(index.declaredType)),
                                .declaredType = index.declaredType,
                                .id = index.id});
  }
  if (!takesAddressAsValue(opcode_))
    operand.base = std::exchange(operand.kind, OperandKind::Address);
  return Done{};
}

Result<> InstructionChecker::resolveAddress(const Node& node, Operand& operand) {
  const Node& base = node.firstChild();
  TRY(resolve(base, operand));
  const bool isAbsolute =
      operand.kind == OperandKind::Immediate && !isFloatNotation(operand.notation);
  if ((operand.kind != OperandKind::Register && operand.kind != OperandKind::Variable &&
       !isAbsolute) ||
      operand.negated || operand.indexed || operand.subscripted || operand.selector.bits != 0) {
    return invalid(base, "an address is a register, a variable or an integer, plus an offset");
  }
  if (base.kind == Kind::Member && !state_.dialect.allowsVectorElementAsBase()) {
    return invalid(base, "an address cannot be a vector's element: 'mov' it to a register first");
  }
  operand.base = std::exchange(operand.kind, OperandKind::Address);
  if (node.size == base.size + 1) return Done{};
  return resolveAll(childrenOf(node).withoutFirst(), operand);
}

}  // namespace heddle::frontend
