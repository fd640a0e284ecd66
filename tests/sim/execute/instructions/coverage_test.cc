#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "isa/rules/rules.h"
#include "isa/text.h"
#include "sim/execute/bind.h"
#include "sim/execute/instructions/memory/thread_access.h"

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
    return ThreadAccess::addressWidth(operation.space());
  if (rule.pattern->role != isa::Role::Value) return 2 + values;
  return values + (rule.has(isa::Trait::Paired) ? 1 : 0);
}

// With the operands that the overload requires.
std::optional<Binding> bind(const isa::Operation& operation, const isa::Overload& overload) {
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
  return bindInstruction(
      {operation, destinations, sources, widths, {&zero, 1}, VectorLevel::Portable, written});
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
      EXPECT_NE(bind(mnemonic.operation, overload).has_value(), isRefused(mnemonic.operation))
          << spelling;
      ++count;
    }
  }
  RecordProperty("forms", static_cast<int>(count));
  EXPECT_GT(count, 10000U);
}

// For each opcode, the modifiers that may leave its handler as it is, and why.
const std::pair<std::string_view, std::string_view> kUnread[] = {
    // These say what holds without them too, or are another name for the same.
    {"add sub mul mma wmma.mma", "rn"},
    {"atom red ld st ldmatrix stmatrix wmma.load.a wmma.load.b wmma.load.c wmma.store.d",
     "shared shared::cta"},
    {"ld st", "weak param param::entry param::func"},
    {"set setp", "lt le gt ge lo ls hi hs"},
    {"tex", "base"},
    {"mma", "sp sp::ordered_metadata"},
    // An exact conversion has nothing to round or flush. convert_test.cc has an oracle for the
    // rest.
    {"cvt", "rn rz rm rp ftz"},
    // Loads bring fragments into one layout.
    {"wmma.mma", "row col"},
    // The width of the address tells its state space.
    {"mapa getctarank", "shared::cluster"},
    // Memory is coherent, and the decoder and the timing model see to the order of accesses.
    {"atom red ld st", "relaxed acquire release acq_rel volatile cta cluster gpu sys"},
    // A kernel starts only when the one before it has ended.
    {"griddepcontrol", "launch_dependents wait"},
    // The manual calls these hints.
    {"ld st atom red suld sust prefetch",
     "ca cg cs lu cv wb wt L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "
     "L1::no_allocate L2::evict_normal L2::evict_first L2::evict_last L2::cache_hint L2::64B "
     "L2::128B L2::256B"},
    {"prefetch applypriority discard", "global const param"},
    {"setmaxnreg", "inc dec"},
};

bool mayBeUnread(Opcode opcode, isa::Modifier modifier) {
  return std::ranges::any_of(kUnread, [&](const auto& entry) {
    return std::ranges::count(isa::split(entry.first, ' '), name(opcode)) != 0 &&
           std::ranges::count(isa::split(entry.second, ' '), name(modifier)) != 0;
  });
}

// Finds modifiers that make no difference to a handler, by changing one word of a mnemonic at a
// time.
class ModifierAudit {
 public:
  std::map<std::string, std::string> unread;  // by opcode and modifier, with an example
  size_t compared = 0;

  void examine(Opcode opcode, const isa::Form& form) {
    Words words(form.slots.size());
    for (size_t i = 0; i < words.size(); ++i) {
      const isa::Slot& slot = form.slots[i];
      const bool continuesGroup = slot.group != 0 && i > 0 && form.slots[i - 1].group == slot.group;
      if (continuesGroup ? words[i - 1] != nullptr : slot.group == 0 || random_() % 2 == 0) {
        words[i] = &slot.choices[random_() % slot.choices.size()].word;
      }
    }
    const std::optional<Bound> first = bindWords(opcode, words);
    for (size_t i = 0; first && i < words.size(); ++i) {
      using enum isa::Word::Kind;
      if (!words[i] || words[i]->kind == Type || words[i]->kind > Modifier) continue;
      Words others = words;
      for (const isa::Choice& choice : form.slots[i].choices) {
        others[i] = &choice.word;
        if (others[i] != words[i]) compare(*first, bindWords(opcode, others));
      }
      if (form.slots[i].group == 0) continue;
      for (size_t j = 0; j < words.size(); ++j) {
        if (form.slots[j].group == form.slots[i].group) others[j] = nullptr;
      }
      compare(*first, bindWords(opcode, others));
    }
  }

 private:
  using Words = std::vector<const isa::Word*>;
  struct Bound {
    isa::Operation operation;
    Binding binding;
  };

  // Forms of later GPUs count too, since a module's target refuses nothing.
  static std::optional<Bound> bindWords(Opcode opcode, const Words& words) {
    std::string text(name(opcode));
    for (const isa::Word* word : words) text += word ? "." + toString(*word) : "";
    for (const uint16_t sm : {90, 100, 120}) {
      const isa::Mnemonic mnemonic = isa::resolveMnemonic(text, {.sm = sm, .suffix = 'a'});
      for (const isa::Overload& overload : mnemonic.overloads) {
        if (mnemonic.fault || overload.unmet || isLowered(mnemonic.operation)) continue;
        const std::optional<Binding> binding = bind(mnemonic.operation, overload);
        if (binding) return Bound{mnemonic.operation, *binding};
      }
    }
    return std::nullopt;
  }

  void compare(const Bound& a, const std::optional<Bound>& b) {
    if (!b) return;
    ++compared;
    if (a.binding.handler != b->binding.handler || a.binding.detail != b->binding.detail) return;
    const Opcode opcode = a.operation.opcode;
    a.operation.modifiers.forEach([&](isa::Modifier modifier) {
      if (b->operation.has(modifier) || mayBeUnread(opcode, modifier)) return;
      unread[std::string(name(opcode)) + " " + std::string(name(modifier))] =
          toString(a.operation) + " runs as " + toString(b->operation);
    });
  }

  std::mt19937 random_{1};
};

// Copies, barriers and fences are left out: their modifiers say how they are ordered.
TEST(Coverage, EveryModifierReachesAHandlerOrHasAReasonNotTo) {
  ModifierAudit audit;
  for (size_t index = 0; index < isa::kOpcodeCount; ++index) {
    const auto opcode = static_cast<Opcode>(index);
    const std::string_view first = isa::split(name(opcode), '.')[0];
    const auto ordering = isa::split("cp tensormap mbarrier bar barrier membar fence wgmma", ' ');
    if (std::ranges::count(ordering, first) != 0 || name(opcode).ends_with(".async")) continue;
    for (const isa::Form& form : formsOf(opcode)) {
      for (int round = 0; round < 60; ++round) audit.examine(opcode, form);
    }
  }
  for (const auto& [word, example] : audit.unread) ADD_FAILURE() << word << ": " << example;
  RecordProperty("pairs", static_cast<int>(audit.compared));
  EXPECT_GT(audit.compared, 10000U);
}

}  // namespace
}  // namespace heddle::sim
