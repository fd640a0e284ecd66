#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/operation.h"
#include "sim/model/config.h"

namespace heddle::sim::decode {

// A config's `instructions`, ready for look-up. docs/decoder.md describes the patterns.
class InstructionRules {
 public:
  // Throws InputError if a pattern has a word that no instruction has.
  explicit InstructionRules(const GpuConfig& config);

  // Returns the matching rule with the most words, and of two such the later. It is null if none
  // matches.
  const InstructionRule* find(const isa::Operation& operation) const;
  // Returns the rule `KIND.PATTERN` that adds to the rule `PATTERN`, or null.
  const InstructionRule* findAddition(std::string_view kind, const InstructionRule* rule) const;
  // Returns the rule `uop.NAME`, or null.
  const InstructionRule* named(std::string_view name) const;

 private:
  using Choices = std::vector<std::string_view>;
  struct Pattern {
    std::vector<Choices> words;  // after the first
    const InstructionRule* rule = nullptr;
  };

  std::unordered_map<std::string_view, std::vector<Pattern>> byFirstWord_;
  std::unordered_map<std::string_view, const InstructionRule*> byPattern_;
};

}  // namespace heddle::sim::decode
