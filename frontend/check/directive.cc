#include "frontend/check/directive.h"

#include <fmt/core.h>

#include <algorithm>

namespace heddle::frontend {
namespace {

using isa::DiagnosticCode;
using syntax::Kind;
using syntax::Node;
using StatementKind = isa::Statement::Kind;

constexpr std::pair<std::string_view, std::string_view> kTargetOptions[] = {
    {"texmode_unified", "1.5"},
    {"texmode_independent", "1.5"},
    {"debug", "3.0"},
    {"map_f64_to_f32", ""}};

}  // namespace

Failure DirectiveChecker::invalid(const Node& node, std::string message) {
  return state_.fail(DiagnosticCode::InvalidDirective, node.range, std::move(message));
}

void DirectiveChecker::reportMissing(isa::SourceRange range) {
  if (stage_ == Stage::Version) {
    state_.fail(DiagnosticCode::MalformedVersion, range, "a module begins with '.version'");
  } else if (stage_ == Stage::Target && state_.dialect.allowsMissingTarget()) {
    state_.module.target.sm = state_.dialect.sm = 20;
    state_.dialect.suffix = 0;
    hasTarget_ = true;
  } else if (stage_ == Stage::Target) {
    state_.fail(DiagnosticCode::InvalidTarget, range, "'.target' has to follow '.version'");
  }
}

void DirectiveChecker::checkOpening(const Node& statement) {
  const Kind kind = statement.kind;
  if (kind == Kind::Comment || kind == Kind::LineMarker) return;
  const Stage stage = kind == Kind::Version       ? Stage::Version
                      : kind == Kind::Target      ? Stage::Target
                      : kind == Kind::AddressSize ? Stage::AddressSize
                                                  : Stage::Rest;
  // After a syntax error, the directive may have been there and not been readable.
  if (stage > stage_ && state_.diagnostics.empty()) reportMissing({statement.range.offset, 0});
  stage_ = std::max(stage_,
                    stage == Stage::Version ? Stage::Target : std::max(stage, Stage::AddressSize));
}

void DirectiveChecker::finish(isa::SourceRange end) {
  if (state_.diagnostics.empty()) reportMissing(end);
}

Result<> DirectiveChecker::checkVersion(const Node& node) {
  if (std::exchange(hasVersion_, true)) return invalid(node, "a module has only one '.version'");
  const std::optional<isa::PtxVersion> written = isa::parseVersion(state_.text(node));
  if (!written) {
    return state_.fail(DiagnosticCode::MalformedVersion, node.range,
                       "a version is two numbers with a dot between them, such as 8.0");
  }
  const isa::PtxVersion version = *written;
  if (version > isa::kNewestVersion) {
    return state_.fail(DiagnosticCode::NotSupported, node.range,
                       fmt::format("PTX {} is newer than {}, the last that Heddle reads",
                                   toString(version), toString(isa::kNewestVersion)));
  }
  if (!isKnownVersion(version)) {
    return state_.fail(DiagnosticCode::MalformedVersion, node.range,
                       fmt::format("there is no PTX {}", toString(version)));
  }
  // A late .version is ignored. It was already reported as missing at the first statement.
  if (stage_ == Stage::Rest) return Failure{};
  state_.module.version = state_.dialect.version = version;
  state_.emit.addStatement(StatementKind::Version);
  return Done{};
}

Result<> DirectiveChecker::checkTargetName(const Node& name, isa::Target& target) {
  const std::string_view text = state_.text(name);
  isa::NearMiss near(text);
  for (const auto& [option, needs] : kTargetOptions) {
    near.consider(option);
    if (option != text) continue;
    target.options.emplace_back(text);
    return state_.require(state_.dialect.allowsAnyTargetOption() ? "" : needs, name,
                          fmt::format("'{}'", text));
  }
  const isa::TargetInfo* found = isa::findTarget(text);
  if (!found) {
    for (const std::string& known : isa::targetNames()) near.consider(known);
    return state_.fail(DiagnosticCode::InvalidTarget, name.range,
                       fmt::format("'{}' is not a target or an option of one", text), near.best());
  }
  target.sm = found->sm;
  target.suffix = found->suffix;
  const isa::Needs needs{.ptx = found->since};
  if (!needs.metBy(state_.dialect)) {
    state_.report(*needs.check(state_.dialect, fmt::format("'{}'", text)), name.range);
    // Assume the version that the target needs, or each of its instructions would be reported too.
    state_.dialect.version = found->since;
  }
  return Done{};
}

Result<> DirectiveChecker::checkTarget(const Node& node) {
  const bool isFirst = !std::exchange(hasTarget_, true);
  if (!isFirst && stage_ == Stage::Rest && !state_.function && !state_.dialect.allowsLateTarget()) {
    return invalid(node, "'.target' stands right after '.version'");
  }
  isa::Target target;
  std::string written = ".target";
  for (const Node& name : childrenOf(node)) {
    TRY(checkTargetName(name, target));
    written += fmt::format("{} {}", &name == &node.firstChild() ? "" : ",", state_.text(name));
  }
  const auto has = [&](std::string_view option) {
    return std::ranges::count(target.options, option) > 0;
  };
  const char* conflict = nullptr;
  if (isFirst && (target.sm == 0 || (!isa::findTarget(state_.text(node.firstChild())) &&
                                     !state_.dialect.allowsTargetInAnyOrder()))) {
    conflict = "'.target' begins with an architecture, such as sm_90";
  }
  if (has("texmode_unified") &&
      (has("texmode_independent") || state_.dialect.independentTextures)) {
    conflict = "a module has one texturing mode";
  }
  if (has("map_f64_to_f32") && target.sm >= 13 && !state_.dialect.allowsMapF64OnAnyTarget()) {
    conflict = "'map_f64_to_f32' is only for targets before sm_13";
  }
  if (conflict) return state_.fail(DiagnosticCode::InvalidTarget, node.range, conflict);

  isa::Dialect& dialect = state_.dialect;
  if (target.sm != 0) std::tie(dialect.sm, dialect.suffix) = std::tie(target.sm, target.suffix);
  dialect.independentTextures = dialect.independentTextures || has("texmode_independent");
  dialect.mapsF64ToF32 = dialect.mapsF64ToF32 || has("map_f64_to_f32");
  if (isFirst) {
    state_.module.target = std::move(target);
    state_.emit.addStatement(StatementKind::Target);
  } else {
    state_.emit.addVerbatim(std::move(written));
  }
  return Done{};
}

Result<> DirectiveChecker::checkAddressSize(const Node& node) {
  if (std::exchange(stage_, Stage::Rest) == Stage::Rest) {
    return invalid(node, "'.address_size' stands once, right after '.target'");
  }
  TRY(state_.require("2.3", node, "'.address_size'"));
  const uint64_t bits = node.firstChild().value;
  if (bits != 32 && bits != 64) return invalid(node.firstChild(), "an address has 32 or 64 bits");
  state_.module.addressBits = state_.dialect.addressBits = bits;
  state_.emit.addStatement(StatementKind::AddressSize);
  return Done{};
}

Result<> DirectiveChecker::checkFile(const Node& node) {
  const syntax::Siblings parts = childrenOf(node);
  if (state_.function && !state_.dialect.allowsFileInFunction()) {
    return invalid(node, "'.file' cannot stand inside a function");
  }
  isa::SourceName file{static_cast<uint32_t>(parts.at(0)->value),
                       std::string(state_.text(*parts.at(1)))};
  if (const Node* timestamp = parts.at(2)) {
    TRY(state_.require("3.2", *timestamp, "a file's timestamp"));
    file.timestampAndSize = {timestamp->value, parts.at(3) ? parts.at(3)->value : 0};
  }
  if (!fileIndices_.insert(file.index).second) {
    return state_.fail(DiagnosticCode::DuplicateDeclaration, parts.at(0)->range,
                       fmt::format("file {} is already declared", file.index));
  }
  state_.emit.addFile(std::move(file));
  return Done{};
}

Result<> DirectiveChecker::checkLoc(const Node& node) {
  if (!state_.function) {
    if (state_.dialect.allowsLocOutsideFunction()) return Done{};
    return invalid(node, "'.loc' belongs in a function");
  }
  // The children are all leaves, so they can be indexed as an array.
  const Node* parts = &node.firstChild();
  const auto placeAt = [&](size_t first) {
    return isa::DebugLocation{static_cast<uint32_t>(parts[first].value),
                              static_cast<uint32_t>(parts[first + 1].value),
                              static_cast<uint32_t>(parts[first + 2].value)};
  };
  isa::LineInfo info{.location = placeAt(0)};
  if (constexpr uint32_t kWithInlining = 9; node.size == kWithInlining) {
    if (state_.dialect.version < isa::PtxVersion{7, 0}) {
      return state_.require("7.0", parts[3], "'inlined_at'");
    }
    info.functionName = state_.text(parts[3]);
    info.functionNameOffset = static_cast<int64_t>(parts[4].value);
    info.inlinedAt = placeAt(5);
  }
  state_.emit.addLineInfo(std::move(info));
  return Done{};
}

void DirectiveChecker::checkSectionLabel(const Node& node) {
  const auto [first, isNew] = sectionLabels_.try_emplace(node.value, node.range);
  if (isNew || state_.dialect.allowsRepeatedSectionLabel())
    return state_.emit.addSectionEntry({}, state_.text(node), {});
  state_.fail(DiagnosticCode::DuplicateLabel, node.range,
              fmt::format("'{}' is already defined", state_.text(node)));
  state_.note(first->second, "first defined here");
}

Result<> DirectiveChecker::checkSectionData(const Node& node) {
  const std::string_view word = state_.text(node);
  const isa::Type type = word == ".b8"    ? isa::Type::B8
                         : word == ".b16" ? isa::Type::B16
                         : word == ".b32" ? isa::Type::B32
                         : word == ".b64" ? isa::Type::B64
                                          : isa::Type::None;
  if (type == isa::Type::None) {
    return state_.fail(DiagnosticCode::InvalidDataType, node.range,
                       "a section holds .b8, .b16, .b32 and .b64 data");
  }
  for (const Node& value : childrenOf(node)) {
    isa::SectionEntry entry{.type = type, .startsLine = &value == &node.firstChild()};
    const Node* symbol = value.kind == Kind::Binary ? &value.firstChild() : &value;
    const Node* rest = value.kind == Kind::Binary ? &symbol->nextSibling() : nullptr;
    if (symbol->kind != Kind::Name) {
      TRY_ASSIGN(entry.addend, evaluateInteger(state_, value, "a section's data"));
      const unsigned bits = bitsOf(type);
      if (bits < 64 &&
          (entry.addend >= int64_t{1} << bits || entry.addend < -(int64_t{1} << (bits - 1)))) {
        return state_.fail(DiagnosticCode::InvalidConstant, value.range,
                           fmt::format("this does not fit in {} bits", bits));
      }
      state_.emit.addSectionEntry(entry, {}, {});
      continue;
    }
    if (bitsOf(type) < 32) {
      return state_.fail(DiagnosticCode::InvalidDataType, value.range,
                         "a label needs .b32 or .b64");
    }
    const bool subtracts = rest && rest->kind == Kind::Name;
    if (rest && !subtracts) entry.addend = static_cast<int64_t>(rest->value);
    state_.emit.addSectionEntry(entry, state_.text(*symbol), subtracts ? state_.text(*rest) : "");
  }
  return Done{};
}

isa::LineMarker DirectiveChecker::checkLineMarker(const Node& node) {
  const Node* file = childrenOf(node).find(Kind::String);
  isa::LineMarker marker{node.range.offset, static_cast<uint32_t>(node.firstChild().value),
                         file ? std::string(state_.text(*file)) : ""};
  state_.emit.addLineMarker(marker);
  return marker;
}

}  // namespace heddle::frontend
