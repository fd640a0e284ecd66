// PTX ISA, "Descriptions of .pragma Strings".

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "frontend/check/check_state.h"
#include "isa/text.h"

namespace heddle::frontend {
namespace {

struct PragmaRule {
  std::string_view name;
  std::string_view needs;
  bool takesNumber;
  bool onlyInKernels;
};

constexpr PragmaRule kBodyPragmas[] = {{"used_bytes_mask", "8.3 sm50", true, false},
                                       {"frequency", "9.0", true, false},
                                       {"enable_smem_spilling", "8.7", false, true}};

bool isNumber(std::string_view text) {
  const bool isHex = isa::consume(text, "0x") || isa::consume(text, "0X");
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char digit) {
    return (isHex ? std::isxdigit(digit) : std::isdigit(digit)) != 0;
  });
}

// Inside a function, ptxas only warns of a pragma that it does not know.
Result<> checkString(CheckState& state, const syntax::Node& node, PragmaPlace place) {
  const std::vector<std::string_view> words = isa::split(state.text(node), ' ');
  const std::string_view name = words.empty() ? "" : words[0];
  const auto invalid = [&](std::string_view reason) {
    return state.fail(isa::DiagnosticCode::InvalidDirective, node.range,
                      fmt::format("the pragma '{}' {}", name, reason));
  };
  const auto* rule = std::ranges::find(kBodyPragmas, name, &PragmaRule::name);
  if (rule == std::end(kBodyPragmas)) {
    if (place != PragmaPlace::Module || state.text(node) == "nounroll") return Done{};
    isa::NearMiss near(state.text(node));
    near.consider("nounroll");
    return state.fail(isa::DiagnosticCode::InvalidDirective, node.range,
                      "outside a function, the only pragma is \"nounroll\"",
                      near.best().empty() ? "" : "\"nounroll\"");
  }
  if (place != PragmaPlace::Body) return invalid("belongs in a function's body");
  if (rule->onlyInKernels && !state.function->isKernel) return invalid("applies only to an .entry");
  if (rule->takesNumber && (words.size() != 2 || !isNumber(words[1])))
    return invalid("takes one number");
  return state.require(rule->needs, node, fmt::format("the pragma '{}'", name));
}

}  // namespace

std::vector<std::string> checkPragma(CheckState& state, const syntax::Node& pragma,
                                     PragmaPlace place) {
  std::vector<std::string> texts;
  for (const syntax::Node& text : childrenOf(pragma)) {
    if (!state.dialect.allowsAnyPragma()) (void)checkString(state, text, place);
    texts.emplace_back(state.text(text));
  }
  return texts;
}

}  // namespace heddle::frontend
