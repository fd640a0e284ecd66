#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "isa/opcode.h"

namespace heddle::isa::table {

class OpcodeList {
 public:
  constexpr OpcodeList(Opcode opcode) : OpcodeList({opcode}) {}
  constexpr OpcodeList(std::initializer_list<Opcode> opcodes) {
    for (const Opcode opcode : opcodes) opcodes_.at(size_++) = opcode;
  }
  constexpr const Opcode* begin() const { return opcodes_.data(); }
  constexpr const Opcode* end() const { return opcodes_.data() + size_; }

 private:
  std::array<Opcode, 6> opcodes_{};
  size_t size_ = 0;
};

// One syntax line of the manual. Checking, emitting, verifying and printing all follow from it.
// What an opcode does is not here: its traits are in its row of isa/opcode.h.
//
// Modifiers, in the order in which they print:
//   .a|b      one of these            {.a|b}    at most one       {.a.b}    both or neither
//   +a|b      one of these, which has to follow the opcode directly
//   .a(7.8 sm90)    this choice has needs of its own
//
// Operands, as `name:type*count attributes`:
//   a  read    =d  written    &d  both    %a  a register    #a  a constant    [a]  an address
//   type       T0 to T4 (T0 if left out), a type's name, or a name from rules/counts.cc
//   count      of a vector's elements: a number, or a name from rules/counts.cc
//   opt        may be left out                 if a|b    present exactly with such a modifier
//   in 1|4..8  a constant's values             (needs)   what this operand needs
//   wider      its register may be wider       sink      may be, or have elements that are, `_`
//   discard    a vector that may be `_` as a whole
//   pair       may be d|p                      paired    has to be d|p
//   sreg       may be a special register       symbol    may be a variable or a function
//   bare       may leave out its [ ]           packed    may be a vector of narrower pieces
//   anyint     an integer of any size          minus     may be negated
//   part, halves, bytes      may have a video selector
//   space1, tmem             an address in the mnemonic's second space, or in tensor memory
//   texture, surface, tensor an address with coordinates, which the type and count describe
//   label, targets, call     control flow
//
// Needs: "7.8 sm90", "8.6 sm100f sm110f" (any of those families), "before1.4".
// Anywhere, $name stands for its text in shorthands.h.
struct Row {
  OpcodeList opcodes;
  std::string_view modifiers;
  std::string_view operands;
  std::string_view needs;
};

struct Shorthand {
  std::string_view name;
  std::string_view text;
};

using enum Opcode;

}  // namespace heddle::isa::table
