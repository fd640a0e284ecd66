#include <gtest/gtest.h>

#include "isa/rules/rules.h"

namespace heddle::isa {
namespace {

const Dialect kHopper{.sm = 90, .suffix = 'a'};

// The words of a form, with each optional slot empty, apart from one choice in one slot's group.
std::vector<Word> wordsWith(const Form& form, const Slot& chosen, const Choice& choice) {
  std::vector<Word> words;
  for (const Slot& slot : form.slots) {
    if (slot.group != 0 && slot.group != chosen.group) continue;
    words.push_back(&slot == &chosen ? choice.word : slot.choices[0].word);
    if (words.back().kind == Word::Kind::Shape && words.back().shape.n == 0)
      words.back().shape.n = 8;
  }
  return words;
}

TEST(Table, EveryChoiceOfEveryRowSurvivesPrinting) {
  for (size_t i = 0; i < kOpcodeCount; ++i) {
    const auto opcode = static_cast<Opcode>(i);
    ASSERT_FALSE(formsOf(opcode).empty());
    for (const Form& form : formsOf(opcode)) {
      const Dialect dialect{.version =
                                form.needs.removedIn.major ? PtxVersion{1, 0} : kNewestVersion};
      for (const Slot& slot : form.slots) {
        for (const Choice& choice : slot.choices) {
          const Operation operation = operationOf(opcode, wordsWith(form, slot, choice));
          const Mnemonic mnemonic = resolveMnemonic(toString(operation), dialect);
          ASSERT_FALSE(mnemonic.overloads.empty()) << mnemonic.text;
          if (!mnemonic.fault) {
            ASSERT_EQ(mnemonic.operation, operation) << mnemonic.text;
          }
        }
      }
    }
  }
}

TEST(Table, OrderMattersOnlyAmongTypesSpacesAndLayouts) {
  const auto operation = [](std::string_view text) {
    return resolveMnemonic(text, kHopper).operation;
  };
  EXPECT_EQ(operation("cvt.s32.sat.f32.rzi"), operation("cvt.rzi.sat.s32.f32"));
  EXPECT_EQ(toString(operation("ld.f32.nc.v4.global")), "ld.global.nc.v4.f32");
  const Operation copy = operation("cp.async.ca.shared::cta.global");
  EXPECT_EQ(copy.spaces, (std::array{StateSpace::Shared, StateSpace::Global}));
  const Operation mma = operation("mma.sync.aligned.m8n8k4.col.row.f32.f16.f16.f32");
  EXPECT_EQ(mma.layouts, (std::array{Modifier::Col, Modifier::Row}));
  EXPECT_EQ(mma.shape, (MatrixShape{8, 8, 4}));
  EXPECT_TRUE(resolveMnemonic("cp.async.ca.global.shared", kHopper).fault);
}

TEST(Needs, AFamilyFeatureReachesLaterMembersWithASuffix) {
  const auto has = [](std::string_view needs, uint16_t sm, char suffix) {
    return Needs::parse(needs).metBy({.sm = sm, .suffix = suffix});
  };
  EXPECT_TRUE(has("sm100f", 103, 'a'));
  EXPECT_TRUE(has("sm110f", 101, 'f'));
  EXPECT_FALSE(has("sm100f", 100, 0));
  EXPECT_FALSE(has("sm100f", 120, 'f'));
  EXPECT_FALSE(has("sm90a", 100, 'a'));
  EXPECT_TRUE(has("sm90", 100, 'a'));
}

}  // namespace
}  // namespace heddle::isa
