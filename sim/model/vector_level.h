#pragma once

#include <cstdint>

namespace heddle::sim {

// The host's vector instructions that handlers may use. Every level gives the same bits.
enum class VectorLevel : uint8_t { Portable, Avx2, Avx512 };

// The best level that this processor has.
VectorLevel hostVectorLevel();

}  // namespace heddle::sim
