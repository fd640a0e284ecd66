// PTX ISA, "Initializers": flattens nested braces to bytes and relocations.

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "frontend/check/check_state.h"
#include "isa/text.h"

namespace heddle::frontend {
namespace {

using isa::DiagnosticCode;
using isa::Relocation;
using isa::StateSpace;
using isa::Type;
using syntax::Kind;
using syntax::Node;

struct FieldRule {
  std::string_view name;
  std::string_view words;  // empty if it takes a number
  bool onTextures;
  bool onSamplers;
  bool onSurfaces;
};

// "Texture Sampler and Surface Types"
constexpr std::string_view kAddressModes = "wrap mirror clamp_ogl clamp_to_edge clamp_to_border";
constexpr FieldRule kFields[] = {
    {"width", "", true, false, true},
    {"height", "", true, false, true},
    {"depth", "", true, false, true},
    {"channel_data_type", "", true, false, true},
    {"channel_order", "", true, false, true},
    {"array_size", "", true, false, true},
    {"memory_layout", "", false, false, true},
    {"normalized_coords", "", true, false, false},
    {"num_mipmap_levels", "", true, false, false},
    {"num_samples", "", true, false, false},
    {"force_unnormalized_coords", "", false, true, false},
    {"filter_mode", "nearest linear", true, true, false},
    {"addr_mode_0", kAddressModes, true, true, false},
    {"addr_mode_1", kAddressModes, true, true, false},
    {"addr_mode_2", kAddressModes, true, true, false},
};

bool isFieldWord(std::string_view word) {
  return std::ranges::any_of(kFields, [&](const FieldRule& rule) {
    return std::ranges::count(isa::split(rule.words, ' '), word) != 0;
  });
}

class InitializerChecker {
 public:
  InitializerChecker(CheckState& state, isa::Variable& variable)
      : state_(state), variable_(variable), extents_(variable.dimensions) {
    if (variable.vectorWidth > 1) extents_.push_back(variable.vectorWidth);
  }

  Result<> check(const Node& initializer) {
    const Type type = variable_.type;
    if (variable_.space != StateSpace::Global && variable_.space != StateSpace::Const) {
      return invalid(initializer, "only .global and .const variables can be initialised");
    }
    if (variable_.linkage == isa::Linkage::Extern) {
      return invalid(initializer, "an .extern variable is initialised where it is defined");
    }
    if (type == Type::F16 || type == Type::F16x2) {
      return invalid(initializer, fmt::format("a .{} cannot be initialised", name(type)));
    }
    variable_.hasInitializer = true;
    if (kindOf(type) == isa::TypeKind::Opaque) return checkFields(initializer.firstChild());
    return checkLevel(initializer.firstChild(), 0, 0);
  }

 private:
  Failure invalid(const Node& node, std::string message) {
    return state_.fail(DiagnosticCode::InvalidInitializer, node.range, std::move(message));
  }

  Failure wrongSize(const Node& node, std::string message) {
    return state_.fail(DiagnosticCode::InitializerSizeMismatch, node.range, std::move(message));
  }

  Result<> checkLevel(const Node& node, size_t level, uint64_t offset) {
    if (level == extents_.size()) {
      if (node.kind == Kind::Braces) return wrongSize(node, "one value belongs here, not a list");
      return checkValue(
          node, state_.dialect.padsShortInitializerRows() ? offset : variable_.initializer.size());
    }
    if (node.kind != Kind::Braces) return wrongSize(node, "a list in braces belongs here");
    uint64_t stride = bytesOf(variable_.type);
    for (size_t inner = level + 1; inner < extents_.size(); ++inner) stride *= extents_[inner];

    uint64_t count = 0;
    for (const Node& item : childrenOf(node)) count += item.kind == Kind::Bytes ? item.count : 1;
    const bool isVector = level == variable_.dimensions.size();
    const uint64_t extent = extents_[level];
    if (extent == 0 ? count == 0 : isVector ? count != extent : count > extent) {
      if (extent == 0) return wrongSize(node, "an open array needs at least one value");
      return wrongSize(
          node, fmt::format("this list has {}, but the {} has {}", isa::counted(count, "value"),
                            isVector ? "vector" : "dimension", extent));
    }
    if (extent == 0) {
      if (count > INT64_MAX / stride) {
        return state_.fail(DiagnosticCode::InvalidArray, node.range,
                           fmt::format("'{}' is too large to address", variable_.name));
      }
      variable_.dimensions[0] = count;
      variable_.size = count * stride;
    }

    bool valid = true;
    for (const Node& item : childrenOf(node)) {
      if (item.kind != Kind::Bytes) {
        valid = checkLevel(item, level + 1, offset) && valid;
        offset += stride;
        continue;
      }
      for (unsigned i = 0; i < item.count; ++i, offset += stride) {
        const Node byte{
            .kind = Kind::Integer, .range = item.range, .value = item.value >> 8 * i & 0xFF};
        TRY(checkLevel(byte, level + 1, offset));
      }
    }
    if (!valid) return Failure{};
    return Done{};
  }

  Result<> store(const Node& node, uint64_t offset, uint64_t bits) {
    const unsigned size = bytesOf(variable_.type);
    std::vector<uint8_t>& bytes = variable_.initializer;
    if (bytes.size() < offset) {
      TRY(state_.spend(state_.paddingBytes, offset - bytes.size(), node));
      bytes.resize(offset);
    }
    for (unsigned i = 0; i < size; ++i) bytes.push_back(i < 8 ? bits >> 8 * i : 0);
    return Done{};
  }

  bool namesAnAddress(const Node& node) const {
    if (node.kind == Kind::Binary || node.kind == Kind::Chain) {
      return namesAnAddress(node.firstChild());
    }
    if (node.kind == Kind::Apply) return node.firstChild().kind == Kind::Name;
    return node.kind == Kind::Name && state_.text(node) != "WARP_SZ";
  }

  Result<> checkValue(const Node& node, uint64_t offset) {
    const Type type = variable_.type;
    if (node.kind == Kind::Apply && node.firstChild().kind == Kind::Integer) {
      return checkMasked(node, offset);
    }
    if (namesAnAddress(node)) {
      if (isFloat(type) || (bitsOf(type) != 32 && bitsOf(type) != 64)) {
        return invalid(node, fmt::format("a .{} cannot hold an address", name(type)));
      }
      return addRelocation(node, offset, -1);
    }
    TRY_ASSIGN(const Constant constant, evaluate(state_, node));
    const bool isReal = isFloatNotation(constant.notation);
    if (isReal ? isInteger(type) : isFloat(type) && !state_.dialect.allowsIntegerAsFloat()) {
      return invalid(node,
                     fmt::format("{} cannot initialise a .{}",
                                 isReal ? "a floating-point number" : "an integer", name(type)));
    }
    const Type stored = !isReal ? type : bitsOf(type) == 32 ? Type::F32 : Type::F64;
    return store(node, offset, convertConstant(constant.bits, constant.notation, stored));
  }

  // mask '(' (address | expression) ')'
  Result<> checkMasked(const Node& node, uint64_t offset) {
    const Node& mask = node.firstChild();
    const Node& inner = mask.nextSibling();
    const int byte = std::countr_zero(mask.value) / 8;
    if (mask.value == 0 || mask.value != uint64_t{0xFF} << 8 * byte) {
      return invalid(mask, "a mask is one whole byte, from 0xff to 0xff00000000000000");
    }
    if (isFloat(variable_.type)) return invalid(node, "a mask gives an integer");
    if (namesAnAddress(inner)) {
      TRY(state_.require("7.1", mask, "a mask"));
      return addRelocation(inner, offset, byte);
    }
    TRY(state_.require("7.3", mask, "a mask on a constant"));
    TRY_ASSIGN(const uint64_t bits, evaluateInteger(state_, inner, "a masked value"));
    return store(node, offset, bits >> 8 * byte & 0xFF);
  }

  Result<> addRelocation(const Node& node, uint64_t offset, int maskedByte) {
    if (!isUnsigned(variable_.type) && !state_.dialect.allowsAddressInAnyIntegerType()) {
      return invalid(
          node, fmt::format("an address needs an unsigned type, not .{}", name(variable_.type)));
    }
    TRY_ASSIGN(Relocation relocation, resolveAddress(node));
    relocation.offset = offset;
    relocation.size = bytesOf(variable_.type);
    relocation.maskedByte = static_cast<int8_t>(maskedByte);
    variable_.relocations.push_back(relocation);
    return store(node, offset, 0);
  }

  // address := (name | 'generic(' name ')') (('+' | '-') expression)*
  Result<Relocation> resolveAddress(const Node& node) {
    if (node.kind == Kind::Name) return resolveSymbol(node);
    const Node& first = node.firstChild();
    if (node.kind == Kind::Apply) {
      if (state_.text(first) != "generic" || first.nextSibling().kind != Kind::Name) {
        return invalid(node, "the only operators on an address are generic(name) and a mask");
      }
      TRY_ASSIGN(Relocation relocation, resolveSymbol(first.nextSibling()));
      if (relocation.kind == isa::OperandKind::Function)
        return invalid(node, "a function has no generic address");
      relocation.generic = true;
      return relocation;
    }
    TRY_ASSIGN(Relocation relocation, resolveAddress(first));
    if (node.kind == Kind::Binary) {
      TRY(addOffset(relocation, node, first.nextSibling()));
      return relocation;
    }
    for (const Node& step : childrenOf(node).withoutFirst()) {
      TRY(addOffset(relocation, step, step.firstChild()));
    }
    return relocation;
  }

  Result<> addOffset(Relocation& relocation, const Node& node, const Node& right) {
    const bool subtracts = node.op == syntax::Operator::Subtract;
    const bool maySubtract = node.kind == Kind::Step || node.firstChild().kind == Kind::Binary ||
                             state_.dialect.allowsSubtractedOffset();
    if (subtracts ? !maySubtract : node.op != syntax::Operator::Add) {
      return invalid(node, "an address takes only an offset, as in a+4 or a+-4");
    }
    if (relocation.kind == isa::OperandKind::Function)
      return invalid(node, "a function takes no offset");
    TRY_ASSIGN(const uint64_t offset, evaluateInteger(state_, right, "an offset"));
    relocation.addend = static_cast<int64_t>(relocation.addend + (subtracts ? 0 - offset : offset));
    return Done{};
  }

  Result<Relocation> resolveSymbol(const Node& name) {
    TRY_ASSIGN(const Symbols::Found found, state_.lookUp(name));
    const Symbol& symbol = *found.symbol;
    Relocation relocation{.scope = symbol.scope, .id = symbol.id};
    if (symbol.kind == Symbol::Kind::Function) {
      relocation.kind = isa::OperandKind::Function;
      relocation.id = state_.functionId(symbol);
      return relocation;
    }
    StateSpace space = StateSpace::Reg;
    if (symbol.kind == Symbol::Kind::Variable) {
      space = symbol.scope == isa::VariableScope::Module
                  ? state_.module.variables[symbol.id].space
                  : state_.surroundings().variable(symbol.scope, symbol.id).space;
    }
    if (space != StateSpace::Global && space != StateSpace::Const) {
      invalid(name, "an initialiser can name only functions, and variables in .global or .const");
      return state_.note(symbol.range, "declared here");
    }
    relocation.generic =
        space == StateSpace::Global && state_.dialect.initializesWithGenericAddresses();
    return relocation;
  }

  Result<> checkFields(const Node& list) {
    if (list.kind != Kind::Braces) return invalid(list, "expected '{ field = value, ... }'");
    for (const Node& field : childrenOf(list)) {
      if (field.kind != Kind::Field) return invalid(field, "expected 'field = value'");
      TRY_ASSIGN(std::string value, checkField(field));
      variable_.fields.push_back({std::string(state_.text(field)), std::move(value)});
    }
    return Done{};
  }

  Result<std::string> checkField(const Node& field) {
    const Type type = variable_.type;
    const Node& value = field.firstChild();
    isa::NearMiss near(state_.text(field));
    for (const FieldRule& rule : kFields) {
      if (!(type == Type::TexRef    ? rule.onTextures
            : type == Type::SurfRef ? rule.onSurfaces
                                    : rule.onSamplers)) {
        continue;
      }
      near.consider(rule.name);
      if (rule.name != state_.text(field)) continue;
      // ptxas accepts any field's word, such as `nearest`, as the value of any other field.
      if (value.kind == Kind::Name && isFieldWord(state_.text(value)))
        return std::string(state_.text(value));
      if (rule.words.empty() || value.kind != Kind::Name) {
        TRY_ASSIGN(const uint64_t number, evaluateInteger(state_, value, "this field"));
        return std::to_string(number);
      }
      const std::vector<std::string_view> words = isa::split(rule.words, ' ');
      return invalid(value, fmt::format("'{}' is {}", rule.name,
                                        isa::listOfChoices({words.begin(), words.end()})));
    }
    return state_.fail(DiagnosticCode::InvalidInitializer,
                       {field.range.offset, static_cast<uint32_t>(state_.text(field).size())},
                       fmt::format("a .{} has no field '{}'", name(type), state_.text(field)),
                       near.best());
  }

  CheckState& state_;
  isa::Variable& variable_;
  std::vector<uint64_t> extents_;
};

}  // namespace

Result<> checkInitializer(CheckState& state, const Node& initializer, isa::Variable& variable) {
  return InitializerChecker(state, variable).check(initializer);
}

}  // namespace heddle::frontend
