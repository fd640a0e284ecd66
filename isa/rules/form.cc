#include "isa/rules/form.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <stdexcept>

#include "isa/table/arithmetic.h"
#include "isa/table/control.h"
#include "isa/table/matrix.h"
#include "isa/table/movement.h"
#include "isa/table/shorthands.h"
#include "isa/table/texture.h"
#include "isa/table/tolerated.h"
#include "isa/text.h"

namespace heddle::isa {
namespace {

using table::Row;

constexpr std::span<const Row> kFamilies[] = {table::kArithmeticRows, table::kMovementRows,
                                              table::kTextureRows, table::kControlRows,
                                              table::kMatrixRows};

constexpr bool everyOpcodeHasARow() {
  std::array<bool, kOpcodeCount> listed{};
  for (const std::span<const Row> family : kFamilies) {
    for (const Row& row : family) {
      for (const Opcode opcode : row.opcodes) listed[static_cast<size_t>(opcode)] = true;
    }
  }
  return std::ranges::find(listed, false) == listed.end();
}
static_assert(everyOpcodeHasARow(), "an opcode is missing from isa/table");

[[noreturn]] void badNotation(std::string_view text) {
  throw std::logic_error("the instruction table has a mistake at " + std::string(text));
}

std::string expand(std::string_view text) {
  std::string out;
  for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
    out += text.substr(0, at);
    text.remove_prefix(at + 1);
    const std::string_view name =
        text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz8"));
    const auto* found = std::ranges::find(table::kShorthands, name, &table::Shorthand::name);
    if (found == std::end(table::kShorthands)) badNotation(text);
    out += expand(found->text);
    text.remove_prefix(name.size());
  }
  return out.append(text);
}

std::string_view takeUntil(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

Needs readNeeds(std::string_view& text) {
  if (!consume(text, "(")) return {};
  const Needs needs = Needs::parse(takeUntil(text, ")"));
  consume(text, ")");
  return needs;
}

Word readWord(std::string_view text) {
  // wgmma's N is left 0, which stands for any multiple of 8.
  if (consume(text, "m64nNk")) {
    return {Word::Kind::Shape, 0, {64, 0, static_cast<uint16_t>(consumeNumber(text).value())}};
  }
  const std::optional<Word> word = findWord(text);
  if (!word) badNotation(text);
  return *word;
}

std::vector<Slot> readSlots(std::string_view text) {
  std::vector<Slot> slots;
  uint8_t groups = 0;
  uint8_t group = 0;
  while (!text.empty()) {
    if (consume(text, "{")) group = ++groups;
    Slot& slot = slots.emplace_back();
    slot.group = group;
    slot.followsOpcode = consume(text, "+");
    if (!slot.followsOpcode && !consume(text, ".")) badNotation(text);
    do {
      const Word word = readWord(takeUntil(text, ".+|{}("));
      slot.choices.push_back({word, readNeeds(text)});
    } while (consume(text, "|"));
    if (consume(text, "}")) group = 0;
  }
  return slots;
}

std::vector<ValueRange> readValues(std::string_view text) {
  std::vector<ValueRange> ranges;
  for (std::string_view range : split(text, '|')) {
    const int64_t sign = consume(range, "-") ? -1 : 1;
    const int64_t least = sign * consumeNumber(range).value();
    ranges.push_back({least, consume(range, "..") ? consumeNumber(range).value() : least});
  }
  return ranges;
}

void addTrait(OperandPattern& pattern, Trait trait) {
  pattern.traits |= 1U << static_cast<unsigned>(trait);
}

void readAttribute(OperandPattern& pattern, std::string_view word) {
  constexpr std::pair<std::string_view, Trait> kTraits[] = {
      {"opt", Trait::Optional},      {"wider", Trait::Wider},   {"sink", Trait::Sink},
      {"pair", Trait::Pair},         {"paired", Trait::Paired}, {"sreg", Trait::Special},
      {"symbol", Trait::Symbol},     {"bare", Trait::Bare},     {"discard", Trait::Discard},
      {"packed", Trait::Packed},     {"minus", Trait::Minus},   {"anyint", Trait::AnyInteger},
      {"part", Trait::Part},         {"halves", Trait::Halves}, {"bytes", Trait::Bytes},
      {"space1", Trait::SecondSpace}};
  constexpr std::pair<std::string_view, Role> kRoles[] = {
      {"tmem", Role::TensorMemory}, {"texture", Role::Texture}, {"surface", Role::Surface},
      {"tensor", Role::Tensor},     {"label", Role::Label},     {"targets", Role::BranchTargets},
      {"call", Role::Call}};
  for (const auto& [name, trait] : kTraits) {
    if (name == word) return addTrait(pattern, trait);
  }
  for (const auto& [name, role] : kRoles) {
    if (name != word) continue;
    pattern.role = role;
    return;
  }
  badNotation(word);
}

OperandPattern readOperand(std::string_view text) {
  OperandPattern pattern;
  std::vector<std::string_view> words = split(text, ' ');
  std::string_view core = words[0];
  if (consume(core, "=")) pattern.access = Access::Write;
  if (consume(core, "&")) pattern.access = Access::ReadWrite;
  if (consume(core, "%")) addTrait(pattern, Trait::RegisterOnly);
  if (consume(core, "#")) addTrait(pattern, Trait::ConstantOnly);
  if (consume(core, "[")) pattern.role = Role::Address;
  pattern.name = takeUntil(core, "]:*");
  consume(core, "]");
  pattern.type = consume(core, ":") ? takeUntil(core, "*") : "T0";
  if (consume(core, "*")) pattern.count = core;

  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "in") {
      pattern.values = readValues(words.at(++i));
    } else if (words[i] == "if") {
      for (const std::string_view name : split(words.at(++i), '|')) {
        pattern.presentWith.add(static_cast<Modifier>(readWord(name).value));
      }
    } else if (words[i].starts_with('(')) {
      pattern.needs = readNeeds(words[i]);
    } else {
      readAttribute(pattern, words[i]);
    }
  }
  return pattern;
}

Form readRow(const Row& row) {
  Form form{.slots = readSlots(expand(row.modifiers)), .needs = Needs::parse(expand(row.needs))};
  const std::string operands = expand(row.operands);
  for (const std::string_view operand : split(operands, ',')) {
    form.operands.push_back(readOperand(operand));
  }
  return form;
}

struct OpcodeForms {
  std::once_flag read;
  std::vector<Form> regular;
  std::vector<Form> irregular;
};

const OpcodeForms& allFormsOf(Opcode opcode) {
  static std::array<OpcodeForms, kOpcodeCount> byOpcode;
  OpcodeForms& forms = byOpcode[static_cast<size_t>(opcode)];
  const auto collect = [&](std::span<const Row> rows, std::vector<Form>& out) {
    for (const Row& row : rows) {
      if (std::ranges::count(row.opcodes, opcode) != 0) out.push_back(readRow(row));
    }
  };
  std::call_once(forms.read, [&] {
    for (const std::span<const Row> family : kFamilies) collect(family, forms.regular);
    collect(table::kIrregularRows, forms.irregular);
  });
  return forms;
}

}  // namespace

const std::vector<Form>& formsOf(Opcode opcode) { return allFormsOf(opcode).regular; }
const std::vector<Form>& irregularFormsOf(Opcode opcode) { return allFormsOf(opcode).irregular; }

}  // namespace heddle::isa
