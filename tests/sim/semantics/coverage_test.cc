#include <gtest/gtest.h>

#include <set>

#include "isa/rules.h"
#include "sim/exec/memory_access.h"
#include "sim/semantics/semantics.h"

namespace heddle::sim {
namespace {

using isa::Opcode;

constexpr isa::Dialect kHopper{.sm = 90, .suffix = 'a'};

// Every choice of words, but one size of wgmma stands for all.
void addSpellings(std::set<std::string>& spellings, const std::string& start,
                  std::span<const isa::Slot> slots) {
  if (slots.empty()) {
    spellings.insert(start);
    return;
  }
  if (slots[0].group != 0) addSpellings(spellings, start, slots.subspan(1));
  for (const isa::Choice& choice : slots[0].choices) {
    const isa::MatrixShape shape = choice.word.shape;
    if (shape.m != 64 || shape.n == 224)
      addSpellings(spellings, start + "." + toString(choice.word), slots.subspan(1));
  }
}

unsigned widthOf(const isa::OperandRule& rule, const isa::Operation& operation) {
  const unsigned values = std::max<unsigned>(rule.count, 1) * ((bitsOf(rule.type) + 31) / 32);
  if (rule.pattern->role == isa::Role::Address)
    return MemoryAccess::addressWidth(operation.space());
  if (rule.pattern->role != isa::Role::Value) return 2 + values;
  return values + (rule.has(isa::Trait::Paired) ? 1 : 0);
}

// With the operands that the overload requires.
bool binds(const isa::Operation& operation, const isa::Overload& overload) {
  std::vector<Operand> destinations;
  std::vector<Operand> sources;
  std::vector<uint8_t> widths;
  for (const isa::OperandRule& rule : overload.operands) {
    if (rule.has(isa::Trait::Optional)) continue;
    const bool isValue = rule.pattern->role == isa::Role::Value;
    const isa::Access access = isValue ? rule.pattern->access : isa::Access::Read;
    widths.push_back(widthOf(rule, operation));
    if (access != isa::Access::Read) destinations.resize(destinations.size() + widths.back());
    if (access != isa::Access::Write)
      sources.resize(sources.size() + widths.back(), Operand::constant(0));
  }
  const Opcode opcode = operation.opcode;
  if (operation.has(isa::Modifier::Cc)) destinations.emplace_back();
  if (opcode == Opcode::Addc || opcode == Opcode::Subc || opcode == Opcode::Madc)
    sources.emplace_back();
  const std::vector<isa::Operand> written(widths.size());
  const Constant zero;
  return bindComputation(
             {operation, destinations, sources, widths, {&zero, 1}, VectorLevel::Portable, written})
      .has_value();
}

// docs/instructions.md lists these.
bool isRefused(const isa::Operation& operation) {
  using enum isa::Modifier;
  if (operation.modifiers.hasAny({Dim2dms, A2dms})) return true;
  return operation.has(Grad) && operation.types[1] == isa::Type::S32;
}

// The decoder expresses these in other instructions, and lowered_test.cc runs them.
bool isLowered(const isa::Operation& operation) {
  using enum Opcode;
  const unsigned bits = bitsOf(operation.type());
  switch (operation.opcode) {
    case Not:
      return true;
    case Neg:
      return !isFloat(operation.type());
    case Shr:
      return bits == 16;
    case And:
    case Or:
    case Xor:
    case Selp:
      return bits == 64;
    default:
      return operation.opcode == Mov;
  }
}

TEST(Coverage, EveryFormUpToHopperHasAHandler) {
  using enum Opcode;
  const std::pair<Opcode, Opcode> ranges[] = {{Add, Mov},     {Prmt, Prmt},
                                              {Cvt, CvtPack}, {Tex, Tld4},
                                              {Suld, Sured},  {WmmaLoadA, WgmmaMmaAsync},
                                              {Vadd, Vset4}};
  std::set<std::string> spellings;
  for (const auto& [first, last] : ranges) {
    for (auto index = static_cast<unsigned>(first); index <= static_cast<unsigned>(last); ++index) {
      const auto opcode = static_cast<Opcode>(index);
      for (const isa::Form& form : formsOf(opcode))
        addSpellings(spellings, std::string(name(opcode)), form.slots);
    }
  }
  size_t count = 0;
  for (const std::string& spelling : spellings) {
    const isa::Mnemonic mnemonic = isa::resolveMnemonic(spelling, kHopper);
    if (mnemonic.fault || isLowered(mnemonic.operation)) continue;
    for (const isa::Overload& overload : mnemonic.overloads) {
      if (overload.unmet) continue;
      EXPECT_NE(binds(mnemonic.operation, overload), isRefused(mnemonic.operation)) << spelling;
      ++count;
    }
  }
  RecordProperty("forms", static_cast<int>(count));
  EXPECT_GT(count, 10000U);
}

}  // namespace
}  // namespace heddle::sim
