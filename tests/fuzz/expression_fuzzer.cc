#include "frontend/expression/expression.h"
#include "frontend/expression/flat.h"
#include "tests/fuzz/fuzzer.h"

namespace heddle::fuzz {

void tryInput(const std::string& input) {
  const auto expression = frontend::Expression::parse(input);
  const std::vector<std::string> names = expression.variables();
  toString(flatten(expression, names));
  const frontend::CompiledExpression compiled(expression, names);

  for (const int64_t first :
       {int64_t{0}, int64_t{-7}, int64_t{4099}, INT64_MIN, INT64_MAX - 4096}) {
    frontend::Variables variables;
    std::vector<int64_t> values;
    values.reserve(names.size());
    for (const std::string& name : names) {
      values.push_back(variables[name] = first + values.size() % 4096);
    }
    const int64_t result = compiled(values);
    if (values.size() == 1) {
      compiled.evaluateEach(values);
      require(values[0] == result, "one value and many are evaluated alike");
    }
    isAccepted([&] { expression.evaluate(variables); });
  }
}

}  // namespace heddle::fuzz
