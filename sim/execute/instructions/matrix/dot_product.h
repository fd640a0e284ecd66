#pragma once

#include "sim/execute/instructions/matrix/factors.h"

// A tensor core's arithmetic.
namespace heddle::sim {

// Multiplies two blocks of A, or its only one, by a block of B. A tile of results takes two rows
// unless it holds halves, and so does a tile of addends. No result may be in an addend's row.
void multiplyBlocks(Row* results, const Row* const* addends, const Factors* a, const Factors& b,
                    Multiplication form, VectorLevel level);

}  // namespace heddle::sim
