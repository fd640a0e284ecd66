#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "frontend/lexer/generator/spec.h"

namespace heddle::frontend {

// Tables may not outgrow these.
inline constexpr uint32_t kMaxStates = 32'768;
inline constexpr size_t kMaxSteps = size_t{1} << 23;

// The minimal DFA that matches one token of a spec, starting in state 0. After the spec's rules it
// has an implicit one that takes any single byte as an error. So every state that directly follows
// the start accepts, and lexing always makes progress.
struct Dfa {
  static constexpr uint32_t kDead = UINT32_MAX;  // The target of a missing transition.

  uint32_t classes = 0;  // Bytes that no rule tells apart share a class.
  std::array<uint16_t, 256> classOf{};
  std::vector<uint32_t> transitions;  // [state][class]
  std::vector<uint32_t> mark;         // By state: what it accepts, or kMarkNothing.
  std::vector<uint32_t> rule;         // By state: a rule that it is part of, for messages.
  std::vector<bool> ruleWins;         // By rule: whether any text makes it the winner.

  uint32_t states() const { return mark.size(); }
  uint32_t next(uint32_t state, uint32_t byteClass) const {
    return transitions[state * classes + byteClass];
  }
  bool accepts(uint32_t state) const { return state != kDead && mark[state] != kMarkNothing; }
  // Returns a flag for each state: whether it is flagged in `goals`, or leads to one that is.
  std::vector<uint8_t> reaching(std::vector<uint8_t> goals) const;
};

// Throws InputError, naming a rule, if the DFA would be too large.
Dfa buildDfa(const Spec& spec);

}  // namespace heddle::frontend
