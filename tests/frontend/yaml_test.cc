#include "frontend/yaml/yaml.h"

#include <gmock/gmock.h>

#include "tests/scratch_folder.h"

namespace heddle {
namespace {

using test::refusal;
using testing::HasSubstr;

// `text` is ASCII.
std::string inUtf16(const std::string& text, bool isBigEndian) {
  std::string bytes = isBigEndian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : text) bytes += isBigEndian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST(Yaml, ReadsAFileHoweverItWasSaved) {
  const std::string clean = toYaml(parseYaml("a: 1\nb:\n  c: [x, y]\n  d: one two\n", "f"));
  for (const char* text : {
           "a: 1\r\nb:\r\n  c: [x, y]\r\n  d: one two\r\n",
           "\ufeffa: 1\nb:\n  c: [x, y]\n  d: one two",
           "---\n# größe\na:\t1\t# tab\n\t\nb:\n  c: [x,\n  \ty]\n  d: 'one two'\n...\n",
           "a: 1\r\nb:\r\n  c:\r\n  - x\r\n  - y\r\n  d: >-\r\n    one\r\n    two\r\n",
           R"({"a": 1, "b": {"c": ["x", "y"], "d": "one two"}})",
       }) {
    EXPECT_EQ(toYaml(parseYaml(text, "f")), clean) << text;
  }
}

TEST(Yaml, ReadsUtf16AsNotepadSavesIt) {
  for (const bool isBigEndian : {false, true}) {
    const auto read = [&](const std::string& text) {
      return parseYaml(inUtf16(text, isBigEndian), "f");
    };
    EXPECT_EQ(toYaml(read("a: [x]\r\nb: 1\r\n")), "a: [x]\nb: 1\n");
    EXPECT_THAT(refusal([&] { read("a: 'x\r\nb: 1\r\n"); }), HasSubstr("never closed"));
    EXPECT_THAT(refusal([&] { read("a:\r\n\tb: 1\r\n"); }),
                HasSubstr("f:2:1: error: this line is indented with a tab"));
  }
}

TEST(Yaml, TakesTabsInsideBracketsWhateverTheQuotedTextHolds) {
  EXPECT_EQ(parseYaml("{\n\t\"a\": \"]}\",\n\t\"b\": 1\n}\n", "f").find("b")->scalar(), "1");
  EXPECT_EQ(parseYaml("[n\n\t- 1]", "f").list()[0].scalar(), "n - 1");
}

TEST(Yaml, NullIsAWordOnlyAmongPatterns) {
  const std::string text = "a: null  # word\nb:\nnullable: ~\n";
  EXPECT_EQ(parseYaml(text, "f").find("a")->kind, YamlNode::Kind::Empty);
  const YamlNode root = parseYaml(text, "f", true, YamlContent::Patterns);
  EXPECT_EQ(root.find("a")->scalar(), "null");
  EXPECT_EQ(root.find("b")->kind, YamlNode::Kind::Empty);
  EXPECT_EQ(root.find("nullable")->scalar(), "~");
}

TEST(Yaml, ReadsEverySpellingOfAFormat) {
  const auto check = [](const std::string& version) {
    return refusal([&] { parseYaml("format: " + version, "f").checkFormat(1); });
  };
  for (const char* one : {"1", "'1'", "01", "+1", "1.0", "1e0", "0x1"})
    EXPECT_EQ(check(one), "(accepted)");
  for (const char* wrong : {"0", "-1", "1.5", "1 2", "one", "''", "inf", "nan"})
    EXPECT_THAT(check(wrong), HasSubstr("needs a version number")) << wrong;
  EXPECT_THAT(check("2"), HasSubstr("format 2 needs a newer Heddle"));
}

TEST(Yaml, MergedEntriesYieldToOwnAndEarlierOnes) {
  const YamlNode root = parseYaml(
      "a: &a {p: 1, q: 1}\nb: &b {<<: *a, q: 2, r: 2}\nc: {p: 3, <<: [*b, {r: 4, s: 4}]}", "f");
  EXPECT_EQ(toYaml(*root.find("c")), "p: 3\nq: 2\nr: 2\ns: 4\n");
}

TEST(Yaml, RefusesWithThePlace) {
  std::string aliases = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 20; ++i) {
    const std::string before = "*a" + std::to_string(i - 1) + ", ";
    aliases += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    for (int copy = 0; copy < 8; ++copy) aliases += before;
    aliases += "]\n";
  }
  const std::pair<std::string, const char*> kCases[] = {
      {"a: 1\nb: 2\na: 3\n", "f:3:1: error: 'a' is given twice, first on line 1"},
      {"a:\n\tb: 1\n", "f:2:1: error: this line is indented with a tab"},
      {"a:\n  b: 1\n\tc: 2\n", "f:3:1: error: this line is indented with a tab"},
      {"a:\n- x\n \t- y\n", "f:3:1: error: this line is indented with a tab"},
      {"# old\ra: 1\r", "lines end in CR alone"},
      {"a:\u00a01\nb: 2\n", "no-break spaces"},
      {"a:\n\u00a0 b: 2\n", "f:2:1: error: this line is indented with no-break spaces"},
      {"a:\n  b: 1\n   c: 2\n", "f:3:5: error: not valid YAML: illegal map value; check"},
      {"a: 1\nb: 'x\nc: 2\n", "f:2:1: error: not valid YAML: the next quote is never closed"},
      {"a: \"x\r\nb: 2\r\n\r\n", "f:1:1: error: not valid YAML: the next quote is never closed"},
      {"a: {count: 1,024}", "f:1:5: error: a comma ends 'count' before '024'"},
      {"a: {clock: 1,98 GHz}", "a comma ends 'clock' before '98 GHz'"},
      {"a: [1, 2\n", "not valid YAML"},
      {"a: 1\n---\nb: 2\n", "f:3:1: error: a second YAML document"},
      {"a: 1\n---\n---\nb: 2\n", "f:4:1: error: a second YAML document"},
      {",", "f:1:1: error: not valid YAML"},
      {"```yaml\na: 1\n```\n", "Markdown fence"},
      {R"(a: "x\0y")", "NUL"},
      {"a: {<<: 1}", "f:1:5: error: '<<' needs entries"},
      {"[a]: 1\n", "a key must be a name"},
      {"a: &x [*x]\n", "an alias is inside"},
      {std::string(1000, '[') + std::string(1000, ']'), "nested more than 32 deep"},
      {aliases, "more than 500000 values"},
      {"\n[" + std::string(kMaxYamlValues + 1, ','), "f:2:1: error: there are more than 500000"},
      {"['#'" + std::string(kMaxYamlValues + 1, ','), "f:1:1: error: there are more than 500000"},
      {std::string(kMaxYamlValues + 1, '['), "f:1:1: error: there are more than 500000"},
      {std::string(kMaxYamlBytes + 1, ' '), "at most 4 MiB"},
  };
  for (const auto& row : kCases) {
    EXPECT_THAT(refusal([&] { parseYaml(row.first, "f"); }), HasSubstr(row.second));
  }
}

}  // namespace
}  // namespace heddle
