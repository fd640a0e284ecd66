#pragma once

#include <cstdint>

namespace heddle::sim {

// What a cubin's metadata says of the machine code that ptxas made for a kernel.
struct CompiledKernel {
  uint32_t registers = 0;   // for each thread
  uint32_t frameBytes = 0;  // of local memory for each thread, with spills and its callees' frames
  uint32_t codeBytes = 0;   // without the functions that were compiled apart
};

}  // namespace heddle::sim
