#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "frontend/lexer/tables/encoding.h"

namespace heddle::frontend {

// A DFA that writes one output for each symbol that it reads. It starts in state 0.
//
// Few states are possible just after any one symbol. Numbered per symbol they are its "slots", and
// a stretch of input is summarised by the slot that it ends in for each slot that it may start in.
struct Transducer {
  uint32_t states = 0;
  uint32_t symbols = 0;
  uint32_t width = 0;              // The most slots that any symbol has.
  std::vector<uint16_t> symbolOf;  // By byte. Empty if the input is another transducer's output.
  std::vector<uint32_t> steps;     // [symbol][state]
  std::vector<uint16_t> stateOf;   // [symbol][slot]. Spare slots repeat the first.
  std::vector<uint16_t> slotOf;    // [symbol][state]

  // The symbol beyond either end of the text. It leads from every state to state 0.
  uint32_t edge() const { return symbols - 1; }
  uint32_t step(uint32_t symbol, uint32_t state) const { return steps[symbol * states + state]; }
  uint32_t stateAt(uint32_t symbol, uint32_t slot) const { return stateOf[symbol * width + slot]; }
  uint32_t slotAt(uint32_t symbol, uint32_t state) const { return slotOf[symbol * states + state]; }
  // The slot after `symbol`, given a slot after `previous`.
  uint32_t nextSlot(uint32_t previous, uint32_t slot, uint32_t symbol) const {
    return slotAt(symbol, nextOf(step(symbol, stateAt(previous, slot))));
  }
};

struct KindInfo {
  std::string name;
  uint8_t payload = 0;  // A PayloadKind.
  uint8_t role = 0;
  bool isError = false;
  std::vector<std::string> keywords;
};

inline constexpr uint32_t kUnboundedLookahead = UINT32_MAX;

// A compiled spec: all that any engine needs.
struct Tables {
  std::vector<KindInfo> kinds;
  // How many bytes past a symbol can decide whether it continues the current token.
  uint32_t lookahead = 0;
  // Reads bytes right to left and writes `forward`'s symbols. Absent without lookahead.
  Transducer backward;
  // Reads left to right and writes marks.
  Transducer forward;
  // By forward state: whether the unfinished token may yet need its whole text, for a payload.
  std::vector<uint8_t> needsText;

  bool hasLookahead() const { return lookahead != 0; }
  bool hasPayloads() const { return needsText[0] != 0; }
};

}  // namespace heddle::frontend
