#include "frontend/emit/emit.h"

#include <iterator>
#include <utility>

namespace heddle::frontend {
namespace {

using Kind = isa::Statement::Kind;

size_t registersIn(const isa::Variable& variable) {
  if (variable.space != isa::StateSpace::Reg) return 0;
  return size_t{variable.rangeCount.value_or(1)} * variable.vectorWidth;
}

}  // namespace

isa::StatementList& Emitter::list() {
  if (inBody_) return body_;
  return module_;
}

template <typename T>
uint32_t Emitter::append(std::vector<T>& items, T item, Kind kind) {
  addStatement(kind, items.size());
  items.push_back(std::move(item));
  return items.size() - 1;
}

void Emitter::numberParameters(isa::Function& function) const {
  isa::RegisterId next = moduleRegisters_.size();
  for (std::vector<isa::Variable>* variables : {&function.returns, &function.params}) {
    for (isa::Variable& variable : *variables) {
      if (variable.space == isa::StateSpace::Reg) variable.firstRegister = next;
      next += registersIn(variable);
    }
  }
}

void Emitter::beginBody(const isa::Function& function) {
  inBody_ = true;
  debugLocation_ = {};
  std::vector<isa::Type>& types = body_.registerTypes = moduleRegisters_;
  for (const std::vector<isa::Variable>* variables : {&function.returns, &function.params}) {
    for (const isa::Variable& variable : *variables) {
      types.insert(types.end(), registersIn(variable), variable.type);
    }
  }
}

isa::Body Emitter::endBody() {
  inBody_ = false;
  return std::exchange(body_, {});
}

void Emitter::addStatement(Kind kind, size_t index) {
  if (everything_) list().statements.push_back({kind, static_cast<uint32_t>(index)});
}

uint32_t Emitter::addVariable(isa::Variable variable) {
  if (variable.space == isa::StateSpace::Reg) {
    std::vector<isa::Type>& types = inBody_ ? body_.registerTypes : moduleRegisters_;
    variable.firstRegister = types.size();
    types.insert(types.end(), registersIn(variable), variable.type);
  }
  return append(inBody_ ? body_.variables : module_.variables, std::move(variable), Kind::Variable);
}

uint32_t Emitter::addLabel(std::string_view name) {
  if (!everything_) return 0;
  return append(body_.labels, {std::string(name), static_cast<uint32_t>(body_.instructions.size())},
                Kind::Label);
}

uint32_t Emitter::addBranchTargets(isa::TargetList list) {
  return append(body_.branchTargets, std::move(list), Kind::BranchTargets);
}

uint32_t Emitter::addCallTargets(isa::TargetList list) {
  return append(body_.callTargets, std::move(list), Kind::CallTargets);
}

uint32_t Emitter::addPrototype(isa::Signature prototype) {
  return append(body_.prototypes, std::move(prototype), Kind::CallPrototype);
}

void Emitter::addPragma(std::vector<std::string> texts) {
  append(list().pragmas, std::move(texts), Kind::Pragma);
}

void Emitter::addComment(std::string_view text, bool trailing) {
  if (!everything_) return;
  isa::Comment comment{std::string(text.substr(0, text.find_last_not_of(" \t\r") + 1)), trailing};
  std::erase(comment.text, '\r');
  if (inSection_) {
    isa::Section& section = module_.sections.back();
    section.comments.emplace_back(section.entries.size(), std::move(comment));
  } else {
    append(list().comments, std::move(comment), Kind::Comment);
  }
}

void Emitter::attachComment(size_t age, uint32_t parameter, bool trailing) {
  if (!everything_) return;
  isa::Comment& comment = list().comments.rbegin()[age];
  comment.parameter = parameter;
  comment.trailing = trailing;
}

void Emitter::addLineMarker(isa::LineMarker marker) {
  append(list().lineMarkers, std::move(marker), Kind::LineMarker);
}

void Emitter::addVerbatim(std::string text) {
  if (everything_) append(list().verbatim, std::move(text), Kind::Dwarf);
}

void Emitter::addLineInfo(isa::LineInfo info) {
  debugLocation_ = info.location;
  if (everything_) append(body_.lineInfos, std::move(info), Kind::LineInfo);
}

void Emitter::addFile(isa::SourceName file) {
  module_.statements.push_back({Kind::File, static_cast<uint32_t>(module_.files.size())});
  module_.files.push_back(std::move(file));
}

uint32_t Emitter::addInstruction(const isa::Operation& operation, const isa::Overload& overload,
                                 isa::Guard guard, std::span<isa::Operand> operands,
                                 isa::SourceRange range, const isa::Surroundings& around) {
  if (!everything_) return isa::kNoId;
  bindOperands(overload, operands, around);
  std::vector<isa::Operand> kept(std::move_iterator(operands.begin()),
                                 std::move_iterator(operands.end()));
  return append(body_.instructions, {operation, guard, std::move(kept), range, debugLocation_},
                Kind::Instruction);
}

void Emitter::addIrregularInstruction(const isa::Mnemonic& mnemonic, isa::Guard guard,
                                      std::span<isa::Operand> operands, isa::SourceRange range,
                                      std::string reason) {
  if (!everything_) return;
  const auto id = static_cast<uint32_t>(body_.irregularities.size());
  body_.irregularities.push_back({mnemonic.text, std::move(reason)});
  append(body_.instructions,
         {mnemonic.operation, guard, {operands.begin(), operands.end()}, range, debugLocation_, id},
         Kind::Instruction);
}

void Emitter::resolveBranch(uint32_t instruction, uint32_t label) {
  if (instruction == isa::kNoId) return;
  isa::Operand& target = body_.instructions[instruction].operands[0];
  target.id = body_.labels[label].instruction;
  target.value = label;
}

void Emitter::beginSection(std::string_view name) {
  inSection_ = true;
  append(module_.sections, {.name = std::string(name)}, Kind::Section);
}

void Emitter::addSectionEntry(isa::SectionEntry entry, std::string_view symbol,
                              std::string_view subtracted) {
  if (!everything_) return;
  isa::Section& section = module_.sections.back();
  const auto add = [&](std::string_view name) -> uint32_t {
    if (name.empty()) return isa::kNoId;
    section.symbols.emplace_back(name);
    return section.symbols.size() - 1;
  };
  entry.symbol = add(symbol);
  entry.subtracted = add(subtracted);
  section.entries.push_back(entry);
}

}  // namespace heddle::frontend
