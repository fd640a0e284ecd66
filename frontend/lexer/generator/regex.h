#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::frontend {

using ByteSet = std::bitset<256>;

// The syntax tree of a regular expression over bytes.
struct Regex {
  enum class Form { Bytes, Sequence, Choice, Repeat };
  static constexpr uint32_t kUnlimited = UINT32_MAX;

  Form form = Form::Sequence;
  ByteSet bytes;             // Form::Bytes matches one byte of this set.
  std::vector<Regex> parts;  // A repeat has one.
  uint32_t least = 0;        // The bounds of a repeat's count.
  uint32_t most = 0;

  bool matchesEmpty() const;
};

// Throws InputError with the cause and the character at fault. Syntax that is valid here, but may
// have been meant in another tool's sense, adds to `warnings`.
Regex parseRegex(std::string_view pattern, std::vector<std::string>& warnings);

}  // namespace heddle::frontend
