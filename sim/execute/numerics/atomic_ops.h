#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/operation.h"

namespace heddle::sim {

// Applies one lane's operation to `location`, which may be unaligned on the host. Operands are
// 32-bit words laid out as a micro-op's rows: a 16-bit element takes a word of its own. Only `cas`
// reads `c`. `old` is always written, so it needs room for kMaxAtomicWords.
using AtomicFunction = void (*)(std::byte* location, const uint32_t* b, const uint32_t* c,
                                uint32_t* old);
inline constexpr unsigned kMaxAtomicWords = 8;

// For atom, red and the other reductions, by the operation's modifier, type and vector width.
// `space` is where the address turned out to lie. Null if there is no such operation.
AtomicFunction atomicFunctionFor(const isa::Operation& operation, isa::StateSpace space);

}  // namespace heddle::sim
