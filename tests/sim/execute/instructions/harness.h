#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "sim/execute/bind.h"

// Runs one instruction on a lone warp, without a decoder or a device.
namespace heddle::sim::testing {

using Values = std::vector<uint64_t>;
using Random = std::mt19937_64;

std::vector<VectorLevel> hostLevels();
isa::Operation operationOf(const std::string& mnemonic);

class Bench {
 public:
  Operand addRow();
  Operand addConstant(uint32_t value);
  Operand addPredicate();
  Row& row(Operand operand) { return registers().row(operand); }
  LaneMask& predicate(Operand operand) { return predicates_[operand.index()]; }

  // False if the instruction is refused.
  bool bind(const isa::Operation& operation, const std::vector<Operand>& destinations,
            const std::vector<Operand>& sources, VectorLevel level,
            std::span<const isa::Operand> written = {});
  void run(LaneMask lanes = kAllLanes);

 private:
  WarpRegisters registers() { return {{rows_.data(), constantRows_.data()}, predicates_.data()}; }

  std::vector<Row> rows_;
  std::vector<Row> constantRows_;
  std::vector<Constant> constants_;
  std::vector<LaneMask> predicates_{kAllLanes};
  std::vector<Operand> operands_;
  Uop uop_;
};

// The values that one operand takes. A predicate has one bit.
struct Input {
  unsigned bits = 32;
  Values edges;
  std::function<uint64_t(Random&)> draw;
  bool isImmediate = false;
  bool isNegated = false;
};

Input integers(unsigned bits);
// Shift counts and bit positions, on both sides of every width.
Input counts();
Input predicates(bool negated = false);
Input immediate(uint32_t value);
Input oneOf(unsigned bits, Values values);

// Combinations of the inputs' edges, and then random values; enough to fill whole warps.
std::vector<Values> casesOf(const std::vector<Input>& inputs, Random& random);
std::string inHex(const Values& values);

struct Instruction {
  std::string mnemonic;
  std::vector<unsigned> resultBits;
  std::vector<Input> inputs;
  std::vector<isa::Operand> written = {};
};

// Tries combinations of the inputs' edges and seeded random values. Each vector level must give the
// same bits, also for some of the lanes only and with a destination that is a source.
// `isRight` judges one thread's results.
void expectResults(const Instruction& instruction,
                   const std::function<bool(const Values& in, const Values& out)>& isRight);
// Bits of the reference beyond a result's width do not count.
void expectValues(const Instruction& instruction,
                  const std::function<Values(const Values&)>& reference);
void expectValue(const Instruction& instruction,
                 const std::function<uint64_t(const Values&)>& reference);

inline uint64_t lowBits(uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1);
}

__extension__ using Wide = __int128;
inline Wide extended(uint64_t value, unsigned bits, bool isSigned) {
  const Wide low = lowBits(value, bits);
  return isSigned && (value >> (bits - 1) & 1) != 0 ? low - (Wide{1} << bits) : low;
}
inline Wide clamped(Wide value, unsigned bits, bool isSigned) {
  const Wide least = isSigned ? -(Wide{1} << (bits - 1)) : 0;
  const Wide most = least + (Wide{1} << bits) - 1;
  return value < least ? least : (value > most ? most : value);
}

struct IntegerType {
  std::string name;
  unsigned bits;
  bool isSigned;
  Wide of(uint64_t value) const { return extended(value, bits, isSigned); }
};
// The signed and the unsigned type of each width.
std::vector<IntegerType> integerTypes(std::initializer_list<unsigned> widths);

}  // namespace heddle::sim::testing
