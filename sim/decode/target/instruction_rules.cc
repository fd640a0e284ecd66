#include "sim/decode/target/instruction_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "isa/error.h"

namespace heddle::sim::decode {
namespace {

using isa::Type;

constexpr std::string_view kTypeClasses[] = {"int", "float", "half", "i8", "i16", "i32", "i64"};
// The names that may follow `uop.` in a pattern.
// clang-format off
constexpr std::string_view kDecoderRules[] = {
    "move", "special", "clock", "uniform", "constant",
    "enter", "global_base", "global_base_again", "shared_window", "shared_base", "relocation",
    "shift_left", "shift_add", "shift_add64", "add_three", "add_flag", "extreme_of_three",
    "slow_call", "return_address", "spill_load", "spill_store",
    "built_in_call", "fragment_address", "shared_fence",
    "check_lanes", "split_collective", "gathered", "converge_start", "converge",
    "aggregate", "aggregate_reduce", "aggregate_shuffles", "aggregate_results"};
// clang-format on
// The words that may go before the pattern of another rule.
constexpr std::string_view kAdditions[] = {"slow", "beside", "again", "by_constant", "reciprocal"};

// Empty pieces are kept, so that a stray dot is an error.
std::vector<std::string_view> piecesOf(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

bool namesType(std::string_view word, Type type) {
  const bool integer = isa::isInteger(type) || isa::isBits(type);
  if (word == isa::name(type)) return true;
  if (word == "int") return integer;
  if (word == "float") return isa::isFloat(type);
  if (word == "half") return isa::isFloat(type) && isa::bitsOf(type) == 16 * isa::elementsOf(type);
  return integer && word.starts_with('i') && word.substr(1) == isa::name(type).substr(1);
}

// Whether the word is a shape, a vector width or a repeat count, such as m16n8k8, v4 or x2.
bool isCountWord(std::string_view word) {
  return word.size() > 1 && word.find_first_of("mvx") == 0 &&
         word.find_first_not_of("0123456789nk", 1) == std::string_view::npos;
}

bool beginsOpcode(std::string_view word) {
  return std::ranges::any_of(isa::kOpcodeNames, [&](std::string_view opcode) {
    return opcode.substr(0, opcode.find('.')) == word;
  });
}

std::unordered_set<std::string_view> vocabulary() {
  std::unordered_set<std::string_view> words;
  words.insert(std::begin(kTypeClasses), std::end(kTypeClasses));
  // The first modifier and the first type are None.
  words.insert(std::begin(isa::kModifierNames) + 1, std::end(isa::kModifierNames));
  for (size_t i = 1; i < isa::kTypeCount; ++i) words.insert(isa::kTypeInfo[i].name);
  for (const std::string_view opcode : isa::kOpcodeNames) {
    for (const std::string_view word : piecesOf(opcode, '.')) words.insert(word);
  }
  return words;
}

}  // namespace

InstructionRules::InstructionRules(const GpuConfig& config) {
  static const auto& known = *new auto(vocabulary());
  for (const InstructionRule& rule : config.instructions) {
    const auto check = [&](bool holds, std::string_view word, std::string_view problem) {
      if (holds) return;
      throw InputError(fmt::format("config key 'instructions': '{}' in the pattern '{}' is {}",
                                   word, rule.pattern, problem));
    };
    const std::string_view pattern = rule.pattern;
    const std::string_view first = pattern.substr(0, pattern.find('.'));
    const std::string_view rest = pattern.substr(std::min(first.size() + 1, pattern.size()));
    if (first == "uop") {
      check(std::ranges::count(kDecoderRules, rest) != 0, rest,
            "not a micro-op that the decoder makes");
      byPattern_[rest] = &rule;
    } else if (std::ranges::count(kAdditions, first) != 0) {
      check(std::ranges::count(config.instructions, rest, &InstructionRule::pattern) != 0, rest,
            "not the pattern of another rule");
      byPattern_[pattern] = &rule;
    } else {
      std::vector<Choices> words;
      for (const std::string_view piece : piecesOf(pattern, '.')) {
        for (const std::string_view word : words.emplace_back(piecesOf(piece, '|'))) {
          check(known.contains(word) || isCountWord(word), word, "no PTX opcode, modifier or type");
        }
      }
      for (const std::string_view opcode : words.front()) {
        check(beginsOpcode(opcode), opcode, "not the first word of a PTX opcode");
        byFirstWord_[opcode].push_back({{words.begin() + 1, words.end()}, &rule});
      }
    }
  }
}

const InstructionRule* InstructionRules::find(const isa::Operation& operation) const {
  Choices words = piecesOf(isa::name(operation.opcode), '.');
  const auto patterns = byFirstWord_.find(words.front());
  if (patterns == byFirstWord_.end()) return nullptr;

  const isa::MatrixShape shape = operation.shape;
  const std::string counts[] = {
      fmt::format("v{}", operation.vectorWidth), fmt::format("x{}", operation.repeat),
      fmt::format("m{}n{}", shape.m, shape.n) + (shape.k ? fmt::format("k{}", shape.k) : "")};
  words.erase(words.begin());
  words.insert(words.end(), std::begin(counts), std::end(counts));
  operation.modifiers.forEach([&](isa::Modifier modifier) {
    const std::string_view name = isa::name(modifier);
    words.push_back(name);
    // This lets `shared` match `shared::cta` too.
    words.push_back(name.substr(0, name.find("::")));
  });

  // Types must match in their written order, and other words in any order.
  const auto matches = [&](const Pattern& pattern) {
    auto nextType = operation.types.begin();
    return std::ranges::all_of(pattern.words, [&](const Choices& choices) {
      if (std::ranges::find_first_of(choices, words) != choices.end()) return true;
      nextType = std::find_if(nextType, operation.types.end(), [&](Type type) {
        return std::ranges::any_of(choices, [&](auto word) { return namesType(word, type); });
      });
      if (nextType == operation.types.end()) return false;
      ++nextType;
      return true;
    });
  };
  const Pattern* winner = nullptr;
  for (const Pattern& pattern : patterns->second) {
    if ((!winner || pattern.words.size() >= winner->words.size()) && matches(pattern)) {
      winner = &pattern;
    }
  }
  return winner ? winner->rule : nullptr;
}

const InstructionRule* InstructionRules::findAddition(std::string_view kind,
                                                      const InstructionRule* rule) const {
  if (!rule) return nullptr;
  const auto found = byPattern_.find(fmt::format("{}.{}", kind, rule->pattern));
  return found == byPattern_.end() ? nullptr : found->second;
}

const InstructionRule* InstructionRules::named(std::string_view name) const {
  const auto found = byPattern_.find(name);
  return found == byPattern_.end() ? nullptr : found->second;
}

}  // namespace heddle::sim::decode
