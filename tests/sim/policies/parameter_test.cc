#include <gmock/gmock.h>

#include "isa/error.h"
#include "sim/config/load.h"
#include "sim/timing/policies.h"

namespace heddle::sim {
namespace {

using testing::HasSubstr;

struct EveryType : DramPolicy {
  int offset = parameter("offset", -1, -8, 8);
  double weight = parameter("weight", 0.5, 0, 1);
  bool isEager = parameter("eager", false);
  std::string_view mode = parameter("mode", "near");
  uint64_t reach = sizeParameter("reach", 4096);

  EveryType() {
    if (mode == "never") throw std::invalid_argument("that mode serves nothing");
  }
  size_t choose(std::span<const DramCandidate> /*requests*/, uint64_t /*now*/) override {
    return 0;
  }
};
const PolicyRegistration<DramPolicy, EveryType> kEveryType{"every_type"};

TEST(PolicyParameters, AreShownWithTheirDefaultsAndLoadAgain) {
  const std::string shown =
      configToYaml(configFromYaml("extends: h100\ndram: {policy: {reach: 2MiB, name: every_type, "
                                  "offset: -2 * 3, eager: true}}"));
  EXPECT_THAT(shown, HasSubstr("policy: {name: every_type, offset: -6, weight: 0.5, eager: true, "
                               "mode: near, reach: 2 MiB}"));
  EXPECT_THAT(shown, HasSubstr("replacement: lru\n"));
  EXPECT_EQ(configToYaml(configFromYaml(shown)), shown);
}

TEST(PolicyParameters, MayBeSetBeforeOrAfterTheName) {
  const std::string whole =
      configToYaml(loadConfig("h100", {"l1.prefetcher={name: stride, degree: 4}"}));
  EXPECT_THAT(whole, HasSubstr("{name: stride, degree: 4, "));
  EXPECT_EQ(configToYaml(loadConfig("h100", {"l1.prefetcher=stride", "l1.prefetcher.degree=4"})),
            whole);
  EXPECT_EQ(
      configToYaml(loadConfig("h100", {"l1.prefetcher.degree=4", "l1.prefetcher.name=stride"})),
      whole);
}

TEST(PolicyParameters, MistakesAreNamedWithTheirPlace) {
  const std::pair<const char*, const char*> kCases[] = {
      {"ofset: 1",
       "c:5:5: error: dram.policy: the policy 'every_type' has no parameter 'ofset'; it has "
       "offset, "
       "weight, eager, mode, reach"},
      {"offset: 9", "c:5:5: error: dram.policy.offset is 9, but must be from -8 to 8"},
      {"offset: many", "c:5:5: error: dram.policy.offset: 'many' is not a number"},
      {"offset: [1]", "needs a single value"},
      {"weight: 0,5", "'0,5' is not a number such as 0.25"},
      {"weight: nan", "must be from 0 to 1"},
      {"eager: maybe", "neither true nor false"},
      {"reach: 4", "needs one of the units"},
      {"mode: never",
       "c:4:5: error: dram.policy: the policy 'every_type' failed: that mode serves"}};
  for (const auto& [line, message] : kCases) {
    const std::string text =
        std::string("extends: h100\ndram:\n  policy:\n    name: every_type\n    ") + line;
    EXPECT_THAT([&] { configFromYaml(text, "c"); },
                testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
  EXPECT_THAT([] { loadConfig("h100", {"l1.prefetcher.degree=2"}); },
              testing::ThrowsMessage<InputError>(HasSubstr("'none' has no parameter 'degree'")));
}

}  // namespace
}  // namespace heddle::sim
