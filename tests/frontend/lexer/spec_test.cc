// Reading a spec's YAML. What its regexes mean is in generator_test.cc.

#include "frontend/lexer/generator/spec.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/frontend/lexer/support.h"
#include "tests/scratch_folder.h"

namespace heddle::frontend {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Spec, MistakesNameThePlaceAndTheCause) {
  const std::string rule = "rules: [{token: a, regex: a}]\n";
  const std::pair<std::string, std::string> cases[] = {
      {"", "spec.yaml: error: a lexer spec is a mapping"},
      {"rules: []", "at least one rule"},
      {"rule: []", "1:1: error: unknown key 'rule'; did you mean 'rules'?"},
      {"rules: [a]", "rule 1: a rule looks like"},
      {"rules: [{token: a, regex: a", "not valid YAML"},
      {"rules: [{token: a}]", "rule 1 ('a') needs 'regex'"},
      {"rules: [{regex: a}]", "rule 1 needs 'token'"},
      {"rules: [{token: a, regex: [a-z]}]", "single quotes"},
      {"rules:\n- token: a\n  regex: #.*\n", "single quotes"},
      {"rules:\n- token: a\n  regex: != x\n", "single quotes"},
      {"rules: [{token: a, regex: a, regex: b}]", "'regex' is given twice"},
      {"rules: [{token: a, regex: a, skipp: true}]",
       "1:30: error: unknown key 'skipp'; did you mean 'skip'?"},
      {"rules: [{token: a, regex: a, skip: maybe}]", "true or false"},
      {"rules: [{token: a, regex: a, payload: x}]", "the choices are span, intern"},
      {"rules: [{token: a, regex: a, payload: inter}]", "did you mean 'intern'?"},
      {"rules: [{token: a, regex: a, keywords: if}]", "'keywords' needs a list"},
      {"rules:\n- token:\n  regex: a\n", "2:3: error: rule 1: 'token' is empty"},
      {"rules:\n- token: a\n  regex: [0-9]+\n", "single quotes"},
      {"rules:\n- token: a\n  regex: 'a\n- token: b\n  regex: b\n", "quote is never closed"},
      {"```yaml\n" + rule + "```\n", "Markdown fence"},
      {"rules: [{token: a, regex: a, payload: keyword}]", "needs a list of 'keywords'"},
      {"rules: [{token: a, regex: a, skip: true, payload: intern}]", "makes no token"},
      {"rules: [{token: a, regex: a, keywords: [a, a]}]", "given twice"},
      {"rules: [{token: \"a\\tb\", regex: a}]", "cannot hold tabs"},
      {rule + "---\n" + rule, "a second YAML document"},
      {",", "not valid YAML"},
      {rule + "---\n,", "not valid YAML"},
      {"format: 2\nnovel: 1\n" + rule,
       "format 2 needs a newer Heddle; this one reads up to format 1"},
      {"format: one\n" + rule, "needs a version number"},
      {"rules:\r- {token: a, regex: a}\r", "CR alone"},
      {"rules:\n\t- {token: a, regex: a}\n", "indented with a tab"},
      {"rules: [{token: a,\u00a0regex: a}]", "no-break spaces"},
      {"rules: " + repeated("[", 5000), "nested more than 32 deep"},
      {"rules: [&r {token: " + repeated("a", 50'000) + ", regex: a}" + repeated(", *r", 400) + "]",
       "with aliases expanded"},
      {rule + "structure: {terminators: [b]}", "2:27: error: no rule makes the token 'b'"},
      {rule + "structure: {blocks: [[a, a]]}", "already has a role"},
      {rule + "structure: {brackets: [a]}", "an opening and a closing token"},
  };
  for (const auto& row : cases)
    EXPECT_THAT(test::refusal([&] { tablesOf(row.first); }), HasSubstr(row.second)) << row.first;
}

TEST(Spec, ReadsFilesAsPeopleSaveThem) {
  const Tables tables = tablesOf(
      "\xEF\xBB\xBF# é\r\nformat: 1\r\nrules:\r\n  - {token: null, regex: null}\r\n  - token: "
      "true\r\n    "
      "regex: 1\r\n");
  EXPECT_EQ(describeTokens(tables, "null1"), "null:null true:1");
}

TEST(Spec, RulesShareEntriesThroughMergeKeys) {
  const Spec spec = parseSpec(
      "rules:\n"
      "  - &name {token: name, regex: '[a-z]+', payload: intern, keywords: [if, null]}\n"
      "  - {<<: *name, regex: '_+'}\n"
      "  - {token: upper, regex: '[A-Z]+', <<: [*name, {error: true, payload: span}]}\n",
      "s");
  ASSERT_EQ(spec.kinds.size(), 3u);
  EXPECT_EQ(spec.rules[1].mark, spec.rules[0].mark);
  EXPECT_EQ(spec.kinds[2].name, "upper");
  EXPECT_EQ(spec.kinds[2].payload, spec.kinds[1].payload);
  EXPECT_TRUE(spec.kinds[2].isError);
  EXPECT_THAT(spec.kinds[2].keywords, ElementsAre("if", "null"));
}

TEST(Spec, WordsThatMeanSomethingToYamlAreText) {
  const std::vector<std::string> words = {"null", "Null", "NULL", "~",   "true", "no",
                                          "<<",   "=",    "010",  "1.0", ".inf"};
  std::string inBrackets = "  keywords: [";
  std::string inLines = "  keywords:\n";
  for (const std::string& word : words) {
    inBrackets += word + ", ";
    inLines += "  - " + word + "  # é\n";
    const std::string spec =
        fmt::format("rules:\n- token: {0}\n  regex: {0}\nstructure: {{terminators: [{0}]}}", word);
    EXPECT_EQ(describeTokens(tablesOf(spec), word), fmt::format("{0}:{0}", word));
  }
  for (const std::string& list : {inBrackets + "]", inLines})
    EXPECT_EQ(parseSpec("rules:\n- token: a\n  regex: a\n" + list, "s").kinds[1].keywords, words);
}

TEST(Spec, EveryByteOfARegexCounts) {
  const std::pair<std::string, std::string> cases[] = {
      {"|\n    a\n", "a\n"}, {"|+\n    a\n\n", "a\n\n"},       {"|-\n    a \n", "a "},
      {">\n    a\n", "a\n"}, {"|-\n    a\n    \tb", "a\n\tb"}, {"\"a\\0\\tb\"", "a\0\tb"s},
      {"'a #b'\n", "a #b"},
  };
  for (const auto& [written, text] : cases) {
    const Tables tables = tablesOf("rules:\n- token: t\n  regex: " + written);
    EXPECT_EQ(describeTokens(tables, text), "t:" + text) << written;
  }
}

TEST(Spec, AFlagHasAllOfYamlsSpellings) {
  const auto skips = [](const std::string& word) {
    return parseSpec("rules: [{token: a, regex: a, skip: " + word + "}]", "s").rules[0].mark ==
           kMarkSkipped;
  };
  for (const char* word : {"true", "True", "YES", "on", "y", "'true'"}) EXPECT_TRUE(skips(word));
  for (const char* word : {"false", "No", "OFF", "N"}) EXPECT_FALSE(skips(word));
}

TEST(Spec, MayBeJsonIndentedWithTabs) {
  const Tables tables = tablesOf(
      "{\"rules\": [\n\t{\"token\": \"close\", \"regex\": \"\\\\]|\\\\}\"},\n"
      "\t{\"token\": \"a\", \"regex\": \"a\"}\n]}\n");
  EXPECT_EQ(describeTokens(tables, "a}"), "a:a close:}");
}

TEST(Spec, MayHaveTwoHundredThousandKeywords) {
  std::string yaml = "rules: [{token: a, regex: a, keywords: &words [";
  for (int i = 0; i < 200'000; ++i) yaml += "k" + std::to_string(i) + ", ";
  EXPECT_EQ(parseSpec(yaml + "]}]", "s").kinds[1].keywords.size(), 200'000u);
}

}  // namespace
}  // namespace heddle::frontend
