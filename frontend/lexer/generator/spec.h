#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frontend/lexer/generator/regex.h"
#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

struct Rule {
  std::string place;  // "file:line:column"
  std::string label;  // "rule 3 ('number')"
  Regex regex;
  std::vector<std::string> doubts;  // about what the regex is meant to say
  uint32_t mark = kMarkSkipped;

  // Throws InputError: the place, the label and then `problem`.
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
