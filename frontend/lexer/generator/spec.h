#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frontend/lexer/generator/regex.h"
#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

// One entry of a spec's `rules`.
struct Rule {
  std::string place;  // "file:line:column"
  std::string label;  // "rule 3 ('number')"
  Regex regex;
  // Warnings about parts of the regex that would mean something else to another tool.
  std::vector<std::string> doubts;
  // What a match becomes: skipped text, or kMarkFirstKind plus the index of its kind of token.
  uint32_t mark = kMarkSkipped;

  // Throws an InputError that gives the place, the label and then `problem`.
  [[noreturn]] void reject(const std::string& problem) const;
};

struct Spec {
  std::vector<Rule> rules;
  std::vector<KindInfo> kinds;
};

// Reads a spec's YAML text. `fileName` is for messages. Throws InputError.
Spec parseSpec(const std::string& yaml, const std::string& fileName);
Spec readSpecFile(const std::string& path);

}  // namespace heddle::frontend
