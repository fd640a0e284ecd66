#pragma once

#include <cstddef>
#include <cstdint>

#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {

// Returns the number of tokens.
using Re2cLexer = size_t(const char* text, TokenKind* kinds, uint32_t* offsets, uint32_t* lengths);

// re2c's default output, and that of its options for speed.
Re2cLexer lexPtxWithRe2c;
Re2cLexer lexPtxWithRe2cBitVectors;
Re2cLexer lexPtxWithRe2cComputedGotos;

}  // namespace heddle::frontend
