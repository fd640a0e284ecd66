// The words before a declaration's names: PTX ISA, "State Spaces, Types, and Variables".

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frontend/check/check_state.h"
#include "isa/word.h"

namespace heddle::frontend {
namespace {

using isa::DiagnosticCode;
using isa::Linkage;
using isa::StateSpace;
using isa::Type;
using isa::Variable;
using syntax::Kind;
using syntax::Node;

constexpr std::pair<std::string_view, Linkage> kLinkages[] = {{".visible", Linkage::Visible},
                                                              {".extern", Linkage::Extern},
                                                              {".weak", Linkage::Weak},
                                                              {".common", Linkage::Common}};
constexpr StateSpace kSpaces[] = {StateSpace::Reg,    StateSpace::Param, StateSpace::Global,
                                  StateSpace::Shared, StateSpace::Local, StateSpace::Const,
                                  StateSpace::Tex};
constexpr Type kDeclarableTypes[] = {
    Type::B32, Type::B64, Type::B16,  Type::B8,    Type::Pred,   Type::F32,        Type::F64,
    Type::U32, Type::U64, Type::U16,  Type::U8,    Type::S32,    Type::S64,        Type::S16,
    Type::S8,  Type::F16, Type::B128, Type::F16x2, Type::TexRef, Type::SamplerRef, Type::SurfRef};

bool isOpaque(Type type) { return kindOf(type) == isa::TypeKind::Opaque; }
bool isParameter(Place place) { return place >= Place::KernelParameter; }

class QualifierChecker {
 public:
  QualifierChecker(CheckState& state, const Node& declaration, Place place)
      : state_(state), declaration_(declaration), place_(place) {}

  Result<Variable> check() {
    for (const Node& word : childrenOf(declaration_)) {
      if (word.kind == Kind::Word) TRY(checkWord(word));
    }
    if (!space_) {
      return invalid(declaration_.firstChild(),
                     "a declaration needs a state space, such as .reg or .global");
    }
    if (!type_) {
      return state_.fail(DiagnosticCode::InvalidDataType, space_->range,
                         "a declaration needs a type, such as .b32");
    }
    TRY(checkSpace());
    TRY(checkType());
    TRY(checkLinkageFits());
    if (!variable_.alignmentWritten) {
      variable_.alignment = bytesOf(variable_.type) * variable_.vectorWidth;
    }
    return std::move(variable_);
  }

 private:
  Failure invalid(const Node& node, std::string message) {
    return state_.fail(DiagnosticCode::InvalidDeclaration, node.range, std::move(message));
  }

  // Puts `word` in its slot, unless that is taken or a word that belongs `later` has been seen. The
  // order is linkage, state space, alignment and attributes, vector, type.
  Result<> claim(const Node*& slot, const Node& word, const Node* later) {
    const Node* other = slot ? slot : later;
    if (other) {
      return invalid(
          word, fmt::format("'{}' cannot follow '{}'", state_.text(word), state_.text(*other)));
    }
    slot = &word;
    return Done{};
  }

  Result<> checkWord(const Node& word) {
    const std::string_view text = state_.text(word);
    const std::string_view bare = text.substr(text.starts_with('.'));
    for (const StateSpace space : kSpaces) {
      if (bare == name(space)) return checkSpaceWord(word, space);
    }
    for (const Type type : kDeclarableTypes) {
      if (bare != name(type)) continue;
      variable_.type = type;
      return claim(type_, word, nullptr);
    }
    if (text == ".align") return checkAlignment(word);
    if (text == ".v2" || text == ".v4") {
      variable_.vectorWidth = text[2] - '0';
      return claim(vector_, word, type_);
    }
    if (isLinkage(text)) {
      TRY_ASSIGN(variable_.linkage, checkLinkage(state_, word, variable_.linkage));
      return claim(linkage_, word, space_);
    }
    if (text == ".attribute") return checkAttributes(word);
    if (text == ".ptr") {
      if (place_ != Place::KernelParameter || !type_) {
        return invalid(word, "'.ptr' follows the type of a kernel's parameter");
      }
      variable_.isPointer = true;
      return state_.require("2.2", word, "'.ptr'");
    }
    return unknownWord(word, bare);
  }

  Failure unknownWord(const Node& word, std::string_view bare) {
    const std::optional<isa::Word> known = isa::findWord(bare);
    if (known && known->kind == isa::Word::Kind::Vector) {
      return state_.fail(DiagnosticCode::InvalidVectorType, word.range,
                         "a vector has 2 or 4 elements");
    }
    if (known && known->kind == isa::Word::Kind::Type) {
      const unsigned bits = std::max(bitsOf(static_cast<Type>(known->value)), 8U);
      return state_.fail(DiagnosticCode::InvalidDataType, word.range,
                         fmt::format("'.{}' is a type for instructions, not for variables", bare),
                         bits <= 128 ? fmt::format(".b{}", bits) : "");
    }
    const bool isType = space_ && !type_;
    isa::NearMiss near(bare);
    for (const Type type : kDeclarableTypes) near.consider(name(type));
    for (const StateSpace space : kSpaces) near.consider(name(space));
    for (const auto& entry : kLinkages) near.consider(entry.first.substr(1));
    for (const std::string_view other : {"align", "attribute", "entry", "func", "version", "target",
                                         "address_size", "pragma", "section", "file", "loc"}) {
      near.consider(other);
    }
    return state_.fail(
        isType ? DiagnosticCode::InvalidDataType : DiagnosticCode::InvalidDirective, word.range,
        fmt::format("'.{}' is not a {}", bare, isType ? "type" : "directive that can stand here"),
        near.best().empty() ? "" : "." + near.best());
  }

  Result<> checkSpaceWord(const Node& word, StateSpace space) {
    if (variable_.isPointer) {
      if (space == StateSpace::Reg || space == StateSpace::Param || space == StateSpace::Tex ||
          variable_.pointeeSpace != StateSpace::Generic) {
        return invalid(word, "a pointer points into .global, .const, .local or .shared");
      }
      variable_.pointeeSpace = space;
      return Done{};
    }
    if (const Node* bank = childrenOf(word).find(Kind::Integer)) {
      TRY(state_.require("before2.2", word, "a constant bank"));
      if (bank->value > 10) return invalid(*bank, "constant banks go from 0 to 10");
      variable_.bank = bank->value;
    }
    variable_.space = space;
    return claim(space_, word, type_ ? type_ : vector_);
  }

  Result<> checkAlignment(const Node& word) {
    const Node* number = childrenOf(word).find(Kind::Integer);
    if (!number || !std::has_single_bit(number->value) || number->value > INT32_MAX) {
      return invalid(word, "an alignment is a power of two, below 2^31");
    }
    if (variable_.isPointer) {
      variable_.pointeeAlignment = number->value;
      return Done{};
    }
    variable_.alignment = number->value;
    variable_.alignmentWritten = true;
    const Node* again = nullptr;
    return claim(again, word, isParameter(place_) ? nullptr : type_ ? type_ : vector_);
  }

  Result<> checkAttributes(const Node& attributes) {
    attributes_ = nullptr;  // there may be several
    TRY(claim(attributes_, attributes, type_));
    for (const Node& word : childrenOf(attributes)) {
      if (word.kind != Kind::Word) continue;
      if (state_.text(word) == ".managed") {
        TRY(state_.require("4.0 sm30", word, "'.managed'"));
        variable_.managed = true;
      } else {
        TRY_ASSIGN(variable_.unifiedId, checkUnifiedId(state_, word));
      }
    }
    return Done{};
  }

  Result<> checkSpace() {
    const StateSpace space = variable_.space;
    if (attributes_ && space != StateSpace::Global) {
      return invalid(*attributes_, "only a .global variable can have attributes");
    }
    if (space == StateSpace::Tex && !state_.dialect.allowsTexSpace()) {
      return state_.fail(DiagnosticCode::NotSupported, space_->range,
                         "'.tex' belongs to early PTX: declare a '.global .texref'");
    }
    switch (place_) {
      case Place::KernelParameter:
        if (space == StateSpace::Param) break;
        return invalid(*space_, "a kernel's parameters are in .param");
      case Place::FunctionParameter:
        if (space == StateSpace::Param || space == StateSpace::Reg) break;
        return invalid(*space_, "a function's parameters are in .param or .reg");
      case Place::Module:
        if (space != StateSpace::Param && state_.dialect.allowsRegAndLocalInModule()) break;
        if (space != StateSpace::Reg && space != StateSpace::Param && space != StateSpace::Local) {
          break;
        }
        return invalid(*space_, fmt::format("a .{} variable belongs in a function", name(space)));
      case Place::Body:
        break;
    }
    return Done{};
  }

  Result<> checkType() {
    const Type type = variable_.type;
    const StateSpace space = variable_.space;
    const auto wrongType = [&](std::string message) {
      return state_.fail(DiagnosticCode::InvalidDataType, type_->range, std::move(message));
    };
    if (type == Type::Pred && space != StateSpace::Reg)
      return wrongType("a .pred has to be in .reg");
    if (space == StateSpace::Param && !state_.dialect.allowsAnyTypeInParamSpace() &&
        (type == Type::F16x2 || (isOpaque(type) && place_ != Place::KernelParameter))) {
      return wrongType(fmt::format("this .param cannot be a .{}", name(type)));
    }
    if (vector_ && space == StateSpace::Param && !state_.dialect.allowsAnyTypeInParamSpace()) {
      return state_.fail(DiagnosticCode::InvalidVectorType, vector_->range,
                         "a .param cannot be a vector");
    }
    if (type == Type::B128) TRY(state_.require("8.3 sm70", *type_, "'.b128'"));
    if (type == Type::F16x2) TRY(state_.require("4.2 sm53", *type_, "'.f16x2'"));
    if (isOpaque(type)) {
      const StateSpace home = isParameter(place_) ? StateSpace::Param : StateSpace::Global;
      if (space != home || place_ == Place::Body) {
        return wrongType(fmt::format("a .{} is a module's .global or a parameter", name(type)));
      }
      if (type == Type::SamplerRef && !state_.dialect.independentTextures &&
          !state_.dialect.allowsSamplerInUnifiedMode()) {
        return wrongType("a .samplerref needs texmode_independent in the .target");
      }
    }
    if (vector_ &&
        (type == Type::Pred || isOpaque(type) || bitsOf(type) * variable_.vectorWidth > 128)) {
      return state_.fail(DiagnosticCode::InvalidVectorType, vector_->range,
                         bitsOf(type) >= 64 && !isOpaque(type)
                             ? "a vector is at most 128 bits long"
                             : fmt::format("there are no vectors of .{}", name(type)));
    }
    return Done{};
  }

  Result<> checkLinkageFits() {
    if (!linkage_) return Done{};
    const StateSpace space = variable_.space;
    const bool isAllowedExtern =
        state_.dialect.allowsExternInFunction() && variable_.linkage == Linkage::Extern;
    if (isParameter(place_) || (place_ == Place::Body && !isAllowedExtern)) {
      return invalid(*linkage_, "only a module's variables have linkage");
    }
    if (variable_.linkage == Linkage::Common && space != StateSpace::Global) {
      return invalid(*linkage_, "only a .global variable can be .common");
    }
    return Done{};
  }

  CheckState& state_;
  const Node& declaration_;
  Place place_;
  Variable variable_;
  const Node* linkage_ = nullptr;
  const Node* space_ = nullptr;
  const Node* attributes_ = nullptr;
  const Node* vector_ = nullptr;
  const Node* type_ = nullptr;
};

}  // namespace

bool isLinkage(std::string_view word) {
  return std::ranges::any_of(kLinkages, [&](const auto& entry) { return entry.first == word; });
}

Result<Linkage> checkLinkage(CheckState& state, const Node& word, Linkage earlier) {
  if (earlier != Linkage::Internal) {
    return state.fail(DiagnosticCode::InvalidDeclaration, word.range,
                      "a declaration has only one linkage");
  }
  for (const auto& [text, linkage] : kLinkages) {
    if (text != state.text(word)) continue;
    if (linkage == Linkage::Weak) TRY(state.require("3.1", word, "'.weak'"));
    if (linkage == Linkage::Common) TRY(state.require("5.0 sm20", word, "'.common'"));
    return linkage;
  }
  return earlier;
}

Result<std::array<uint64_t, 2>> checkUnifiedId(CheckState& state, const Node& word) {
  const syntax::Siblings halves = childrenOf(word);
  if (state.text(word) != ".unified" || halves.count() != 2) {
    return state.fail(DiagnosticCode::InvalidDeclaration, word.range,
                      "the attributes are .managed, for a variable, and .unified(high, low)");
  }
  TRY(state.require("8.0 sm90", word, "'.unified'"));
  return std::array{halves.at(0)->value, halves.at(1)->value};
}

Result<Variable> checkQualifiers(CheckState& state, const Node& declaration, Place place) {
  return QualifierChecker(state, declaration, place).check();
}

}  // namespace heddle::frontend
