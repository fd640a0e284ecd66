#include "sim/decode/optimizing/evaluate.h"

#include <algorithm>

namespace heddle::sim::decode {
namespace {

using isa::Modifier;

uint64_t signExtended(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

// Does what `prmt` does. Each hex digit of the selector picks one of eight bytes with its low three
// bits, and with its top bit asks for that byte's sign in all eight bits.
uint32_t permuted(uint64_t bytes, uint32_t selector) {
  uint32_t result = 0;
  for (unsigned i = 0; i < 4; ++i, selector >>= 4) {
    uint32_t byte = bytes >> 8 * (selector & 7) & 0xff;
    if (selector & 8) byte = byte & 0x80 ? 0xff : 0;
    result |= byte << 8 * i;
  }
  return result;
}

}  // namespace

std::optional<uint64_t> evaluate(Form form, std::span<const uint32_t> words) {
  const auto word = [&](size_t i) { return uint64_t{words[i]}; };
  const auto signedWord = [&](size_t i) { return signExtended(words[i], 32); };
  const auto pair = [&](size_t i) { return word(i + 1) << 32 | word(i); };
  const auto left = [](uint64_t value, uint32_t by) { return by < 64 ? value << by : 0; };
  const auto right = [](uint64_t value, uint32_t by) { return by < 64 ? value >> by : 0; };
  const auto rightSigned = [](uint64_t value, uint32_t by) -> uint64_t {
    return static_cast<int64_t>(value) >> std::min(by, 63U);
  };
  switch (form) {
    case Form::Add:
      return word(0) + word(1);
    case Form::Sub:
      return word(0) - word(1);
    case Form::Mul:
    case Form::MulWideU:
      return word(0) * word(1);
    case Form::Mad:
      return word(0) * word(1) + word(2);
    case Form::And:
      return word(0) & word(1);
    case Form::Or:
      return word(0) | word(1);
    case Form::Xor:
      return word(0) ^ word(1);
    case Form::Shl:
      return left(word(0), words[1]);
    case Form::ShrU:
      return right(word(0), words[1]);
    case Form::ShrS:
      return rightSigned(signedWord(0), words[1]);
    case Form::Prmt:
      return permuted(pair(0), words[2]);
    case Form::SignExtend8:
      return signExtended(word(0), 8);
    case Form::SignExtend16:
      return signExtended(word(0), 16);
    case Form::Add64:
      return pair(0) + pair(2);
    case Form::Sub64:
      return pair(0) - pair(2);
    case Form::Mul64:
      return pair(0) * pair(2);
    case Form::Mad64:
      return pair(0) * pair(2) + pair(4);
    case Form::Shl64:
      return left(pair(0), words[2]);
    case Form::ShrU64:
      return right(pair(0), words[2]);
    case Form::ShrS64:
      return rightSigned(pair(0), words[2]);
    case Form::MulWideS:
      return signedWord(0) * signedWord(1);
    case Form::MadWideU:
      return word(0) * word(1) + pair(2);
    case Form::MadWideS:
      return signedWord(0) * signedWord(1) + pair(2);
    default:
      return std::nullopt;
  }
}

std::optional<bool> evaluateComparison(const isa::Operation& setp,
                                       std::span<const uint32_t> words) {
  const unsigned bits = isa::bitsOf(setp.type());
  if (isa::isFloat(setp.type())) return std::nullopt;
  // Shifting a value to the top of 64 bits drops the bits above its type. Flipping the sign bit
  // then maps signed order to unsigned order, so one comparison serves every type.
  const auto key = [&](size_t i) {
    const uint64_t value = bits == 64 ? uint64_t{words[2 * i + 1]} << 32 | words[2 * i] : words[i];
    return value << (64 - bits) ^ (isa::isSigned(setp.type()) ? uint64_t{1} << 63 : 0);
  };
  using enum Modifier;
  switch (setp.modifiers.firstOf({Eq, Ne, Lt, Le, Gt, Ge})) {
    case Eq:
      return key(0) == key(1);
    case Ne:
      return key(0) != key(1);
    case Lt:
      return key(0) < key(1);
    case Le:
      return key(0) <= key(1);
    case Gt:
      return key(0) > key(1);
    case Ge:
      return key(0) >= key(1);
    default:
      return std::nullopt;
  }
}

}  // namespace heddle::sim::decode
