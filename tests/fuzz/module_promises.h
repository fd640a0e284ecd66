#pragma once

#include "frontend/parse.h"
#include "isa/printer.h"
#include "isa/rules/verifier.h"
#include "tests/fuzz/fuzzer.h"

namespace heddle::fuzz {

// Takes PTX or a packed module through check, emit, verify and print. Null if it has mistakes.
inline std::shared_ptr<isa::Module> parseWithCare(const std::string& contents) {
  const frontend::ParseResult parsed = frontend::parse(contents, "input");
  const std::string mistakes = render(parsed.diagnostics, *parsed.source);
  const frontend::ParseResult checked = frontend::check(contents, "input");
  require(render(checked.diagnostics, *checked.source) == mistakes, "check finds what parse finds",
          mistakes);
  if (!parsed.module) return nullptr;

  const std::string flaws = render(verify(*parsed.module), *parsed.source);
  require(flaws.empty(), "the verifier accepts what check accepts", flaws);
  print(*parsed.module, isa::PrintStyle::Annotated);
  return parsed.module;
}

}  // namespace heddle::fuzz
