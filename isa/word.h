#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "isa/operation.h"

namespace heddle::isa {

// One word after a mnemonic's opcode, such as the .global or the .f32 of ld.global.f32.
struct Word {
  // The order matters among the words of each of the first four kinds, and nowhere else.
  enum class Kind : uint8_t { Type, Space, Layout, Priority, Modifier, Vector, Repeat, Shape };
  static constexpr size_t kOrderedKinds = 4;

  Kind kind = Kind::Modifier;
  uint16_t value = 0;  // a Type, a Modifier or a count
  MatrixShape shape;

  bool operator==(const Word&) const = default;
};

// In both, the text has no leading dot.
std::optional<Word> findWord(std::string_view text);
std::string toString(const Word& word);

std::optional<Type> findType(std::string_view text);

// The words must fit a form of the opcode.
Operation operationOf(Opcode opcode, std::span<const Word> words);
std::vector<Word> wordsOf(const Operation& operation);

}  // namespace heddle::isa
