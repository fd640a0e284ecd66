#pragma once

// The meaning of table entries, shared by the generator, the CPU engine and the kernels.

#include <cstdint>

#ifdef __CUDACC__
#define HEDDLE_HOST_DEVICE __host__ __device__
#else
#define HEDDLE_HOST_DEVICE
#endif

namespace heddle::frontend {

// A step of a transducer: the next state, and one output.
HEDDLE_HOST_DEVICE constexpr uint32_t makeStep(uint32_t next, uint32_t output) {
  return next | output << 16;
}
HEDDLE_HOST_DEVICE constexpr uint32_t nextOf(uint32_t step) { return step & 0xffff; }
HEDDLE_HOST_DEVICE constexpr uint32_t outputOf(uint32_t step) { return step >> 16; }

// The forward transducer's output, its mark, says what ended just before the symbol it read.
inline constexpr uint32_t kMarkNothing = 0;
inline constexpr uint32_t kMarkSkipped = 1;
inline constexpr uint32_t kMarkFirstKind = 2;  // A token: the mark is this plus its kind.

// Up to this many states fit in one machine word, which the fast paths rely on.
inline constexpr uint32_t kNarrowWidth = 8;

// A token kind's role in the structure is a combination of these.
inline constexpr uint8_t kOpens = 1;
inline constexpr uint8_t kCloses = 2;
inline constexpr uint8_t kEndsStatement =
    4;  // Alone a terminator; on a bracket, it makes it a block's.

}  // namespace heddle::frontend
