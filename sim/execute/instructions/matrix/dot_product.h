#pragma once

#include "sim/execute/instructions/matrix/factors.h"

// A tensor core's arithmetic, on blocks of 8 by 8 results.
namespace heddle::sim {

// Computes one tile of results, which takes two rows unless it holds halves; so does the addend.
void multiplyBlock(Row* results, const Factors& a, const Factors& b, const Row& addend,
                   const Row& secondAddend, Multiplication form);

}  // namespace heddle::sim
