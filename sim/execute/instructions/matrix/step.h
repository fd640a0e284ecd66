#pragma once

#include "sim/execute/instructions/matrix/factors.h"

namespace heddle::sim {

// One step of a tensor core adds some floating-point products to a sum. It cuts every term off
// `fractionBits` below the largest exponent, adds them exactly, and then truncates the total, or
// rounds it if it is a half. docs/instructions.md has the sources of these figures.
struct Step {
  Step(Multiplication form, unsigned stepIndex)
      : isHalf(form.halfAddend && form.halfResult),
        isSparse(form.sparse),
        fractionBits(form.steps == Steps::Short ? 13 : 25),
        leastAddendExponent(isHalf ? kLeastHalfExponent : kLeastFloatExponent),
        leastTopExponent(isHalf ? -21 : -133),
        keptBits(form.steps == Steps::Short && !isHalf ? 13 : 23),
        index(stepIndex),
        count(form.stepCount()) {}

  // The steps of an instruction take equal shares of the Factors' rows.
  unsigned rowsOf(unsigned allRows) const { return allRows >> std::countr_zero(count); }

  bool isHalf;
  bool isSparse;
  int32_t fractionBits;
  int32_t leastAddendExponent;
  int32_t leastTopExponent;
  unsigned keptBits;  // of a float's fraction
  unsigned index;
  unsigned count;  // This is a power of two.
};

// The sums of two blocks are four rows of floats: each block's even columns, and then its odd ones.
inline constexpr unsigned kSumRows = 4;

// Takes the step for one result at a time. This defines it, and is right for any values.
void stepCarefully(Row* sums, const Row* const* addends, const Factors* a, const Factors& b,
                   Multiplication form, unsigned index);

}  // namespace heddle::sim
