#pragma once

#include <optional>

#include "sim/execute/instructions/binding.h"
#include "sim/execute/instructions/matrix/fragment.h"

// The forms of a tensor core's product.
namespace heddle::sim {

// How Hopper sums the floating-point products of an instruction. docs/instructions.md has the
// arithmetic of a step, and its sources.
enum class Steps : uint8_t {
  One,
  Fours,        // wmma on tf32
  Short,        // wgmma on fp8: one step that keeps fewer bits
  ThroughHalf,  // mma on fp8: two steps on f16 from zero, and then C is added
};

struct Multiplication {
  using IsDetail = void;
  isa::Type a : 6;
  bool halfAddend : 1;
  bool halfResult : 1;
  isa::Type b : 6;
  bool satfinite : 1;
  bool exclusive : 1;  // single bits meet in xor, and otherwise in and
  uint8_t aBlocks : 3;
  uint8_t aLength : 2;  // in tiles, as stored
  bool sparse : 1;
  Steps steps : 2;
  uint8_t bBlocks : 6;
  bool swapped : 1;  // computes the transpose, with A as B and B as A
  // The host has code of its own for one dense step of 16 products of f16 or bf16, on floats.
  bool isCommonest : 1;

  unsigned bLength() const { return sparse ? 2 * aLength : aLength; }
  unsigned stepCount() const {
    return steps == Steps::Fours ? aLength : (steps == Steps::ThroughHalf ? 2 : 1);
  }
  Tiling aTiling() const { return {aBlocks, aLength, true}; }
  Tiling bTiling() const { return {bBlocks, bLength(), false}; }
  Tiling resultTiling() const { return {aBlocks, bBlocks, true}; }
  unsigned addendRows() const { return resultTiling().count() * (halfAddend ? 1 : 2); }
  unsigned resultRows() const { return resultTiling().count() * (halfResult ? 1 : 2); }
};

// For a product of m by k and k by n elements. Nothing if no tensor core up to sm_90 has it.
std::optional<Multiplication> multiplicationOf(const BindRequest& request, isa::MatrixShape shape,
                                               isa::Type d, isa::Type a, isa::Type b, isa::Type c);

}  // namespace heddle::sim
