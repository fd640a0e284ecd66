#include <algorithm>

#include "frontend/lexer/cpu/cpu_engine.h"
#include "frontend/lexer/generator/compile.h"
#include "frontend/lexer/tables/name_table.h"
#include "tests/fuzz/fuzzer.h"

namespace heddle::fuzz {
namespace {

// Each line is a rule's regex.
std::string specOfLines(const std::string& lines) {
  std::string yaml = "rules:\n- {token: t, regex: '";
  for (const char c : lines) {
    yaml += c == '\n' ? "'}\n- {token: u, regex: '" : std::string(c == '\'' ? 2 : 1, c);
  }
  return yaml + "'}\n";
}

// With its counts multiplied out.
double lengthOf(const frontend::Regex& regex) {
  double length = 0;
  for (const frontend::Regex& part : regex.parts) length += lengthOf(part);
  const uint32_t copies = regex.most == frontend::Regex::kUnlimited ? regex.least : regex.most;
  return std::max(length, 1.0) * std::max(copies, 1U);
}

}  // namespace

// The input is a spec or bare regexes, and also the text to lex.
void tryInput(const std::string& input) {
  using namespace frontend;
  const bool isYaml = input.find("rules") != std::string::npos;
  const Spec spec = parseSpec(isYaml ? input : specOfLines(input), "input");
  // Tables near the limits take a minute to build here. The generator's own tests cover those.
  if (std::ranges::any_of(spec.rules, [](auto& rule) { return lengthOf(rule.regex) > 500; }))
    return;
  const Tables tables = compileSpec(spec).tables;

  NameTable names;
  NameTable namesInWindows;
  const Tokens tokens = lexText(*makeCpuEngine(tables), input, &names);
  uint32_t end = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    require(tokens.offset[i] >= end && tokens.length[i] != 0, "tokens follow one another");
    end = tokens.offset[i] + tokens.length[i];
  }
  require(end <= input.size(), "tokens lie in the text");
  require(tokens == lexText(*makeCpuEngine(tables, 64), input, &namesInWindows),
          "the size of a window changes no token");
}

}  // namespace heddle::fuzz
