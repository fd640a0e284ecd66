#include "frontend/expression/expression.h"

#include <gmock/gmock.h>

#include <random>

#include "frontend/expression/flat.h"
#include "isa/error.h"

namespace heddle::frontend {
namespace {

std::string flat(const std::string& text) {
  const Expression expression = Expression::parse(text);
  return toString(flatten(expression, expression.variables()));
}

TEST(Expression, FlatteningNeverWraps) {
  for (const char* text : {"a * 0x7fffffffffffffff * 4", "a + 0x7fffffffffffffff + 1",
                           "a + 4294967296 * 4294967296"}) {
    EXPECT_THAT([&] { flat(text); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr("overflows 64 bits")));
  }
  const auto hash = Expression::parse("(a * 4000000007 mod 1000) * 4000000007");
  EXPECT_EQ(CompiledExpression(hash, {"a"})(3), 21 * 4000000007);
}

TEST(Expression, ALongSumIsNotNested) {
  std::string text = "a";
  for (int i = 0; i < 3000; ++i) text += " + a - 1";
  EXPECT_EQ(Expression::parse(text).evaluate({{"a", 3}}), 6003);
  EXPECT_THAT(flat(text), testing::HasSubstr("result = 3001 * a - 3000\n"));
}

// The values are Python's, for // and %.
TEST(Expression, DivisionsRoundAsNamed) {
  const std::pair<std::string, int64_t> cases[] = {
      {"7 floordiv 2", 3},   {"-7 floordiv 2", -4},
      {"7 floordiv -2", -4}, {"7 ceildiv 2", 4},
      {"-7 ceildiv 2", -3},  {"-7 mod 3", 2},
      {"7 mod -3", -2},      {"1 + 2 * 3 xor 0x10", 23},
      {"10 - 3 - 2", 5},     {"(n + 255) floordiv 256", 4},
      {"sm.count * n", 8000}};
  for (const auto& [text, value] : cases) {
    const Variables variables{{"n", 1000}, {"sm.count", 8}};
    EXPECT_EQ(Expression::parse(text).evaluate(variables), value) << text;
    EXPECT_EQ(CompiledExpression(Expression::parse(text), {}, variables)(0), value) << text;
  }
}

TEST(Expression, MistakesAreExplained) {
  const std::pair<std::string, std::string> cases[] = {
      {"n / 2", "write 'floordiv' or 'ceildiv'"},
      {"n // 2", "floordiv"},
      {"n % 2", "write 'mod'"},
      {"(n + 1", "expected ')'"},
      {"n 2", "expected an operator, but found '2' (column 3)"},
      {"", "expected a value"},
      {"1.5 * n", "'1.5' is not written as a whole number"},
      {"010", "octal or decimal"},
      {"sise", "did you mean 'size'?"},
      {"n mod (size - 2)", "divides by zero"},
      {"n * 0x7fffffffffffffff", "overflows"},
      {std::string(5000, '('), "nested too deeply"}};
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { Expression::parse(entry.first).evaluate({{"n", 4}, {"size", 2}}); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(entry.second)));
  }
}

TEST(FlatExpression, EqualDivisionsAreShared) {
  EXPECT_EQ(flat("a mod 8 + (2 * a + 1) floordiv 16 + (a - 7) ceildiv 8"),
            "%0 = a floordiv 8\nresult = a - 6 * %0\ncoefficients of [a, %0, 1] = [1, -6, 0]\n");
  EXPECT_EQ(flat("(4 * a + 6 * b + 5) floordiv 2 - b"),
            "result = 2 * a + 2 * b + 2\ncoefficients of [a, b, 1] = [2, 2, 2]\n");
}

std::string randomExpression(std::mt19937_64& random, int depth) {
  const auto constant = [&] { return std::to_string(static_cast<int>(random() % 300) - 40); };
  if (depth == 0) return random() % 3 == 0 ? constant() : random() % 2 == 0 ? "a" : "b";
  const char* operators[] = {"+", "-", "*", "floordiv", "ceildiv", "mod", "xor"};
  return "(" + randomExpression(random, depth - 1) + " " + operators[random() % 7] + " " +
         (random() % 2 == 0 ? constant() : randomExpression(random, random() % depth)) + ")";
}

TEST(CompiledExpression, AgreesWithTheTree) {
  std::mt19937_64 random(1);
  int compared = 0;
  for (int round = 0; round < 2000; ++round) {
    const Expression expression = Expression::parse(randomExpression(random, 1 + round % 6));
    const int64_t inputs[] = {static_cast<int64_t>(random()) >> 44,
                              static_cast<int64_t>(random()) >> 56};
    int64_t wanted = 0;
    try {
      wanted = expression.evaluate({{"a", inputs[0]}, {"b", inputs[1]}});
    } catch (const InputError&) {
      continue;  // it divides by zero
    }
    ASSERT_EQ(CompiledExpression(expression, {"a", "b"})(inputs), wanted) << expression.text();
    ++compared;
  }
  EXPECT_GT(compared, 1500);
}

TEST(CompiledExpression, DividesBatchesOfAnySizeLikeTheProcessor) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 600; ++round) {
    const int64_t divisor = static_cast<int64_t>(random() >> (30 + round % 33)) + 2;
    // Values below 2^31 take a shorter way, unless their batch has a larger one.
    const int64_t largest = round % 3 == 0 ? int64_t{1} << 33 : INT32_MAX;
    std::vector<int64_t> values{largest, std::max<int64_t>(largest / divisor * divisor - 1, 0)};
    for (int i = 0; i < round % 150; ++i)
      values.push_back(static_cast<int64_t>(random() % largest));
    std::vector<int64_t> wanted = values;
    for (int64_t& value : wanted) value /= divisor;
    CompiledExpression(Expression::parse("a floordiv " + std::to_string(divisor)), {"a"})
        .evaluateEach(values);
    ASSERT_EQ(values, wanted) << "floordiv " << divisor;
  }
}

TEST(CompiledExpression, DividesLikeTheProcessorOverTheWholeRange) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 300; ++round) {
    const int64_t divisor = static_cast<int64_t>(random() >> (2 + round % 62)) + 2;
    const CompiledExpression divide(Expression::parse("a floordiv " + std::to_string(divisor)),
                                    {"a"});
    const int64_t lastMultiple = INT64_MAX / divisor * divisor;
    for (const int64_t a : {INT64_MIN, -divisor, int64_t{-1}, divisor - 1, lastMultiple - 1,
                            lastMultiple, INT64_MAX}) {
      ASSERT_EQ(divide(a), a / divisor - (a % divisor < 0)) << a << " floordiv " << divisor;
    }
  }
}

}  // namespace
}  // namespace heddle::frontend
