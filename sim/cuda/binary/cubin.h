#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/cuda/binary/elf_file.h"
#include "sim/model/compiled_kernel.h"

// What a cubin holds besides machine code. Damaged parts read as missing.
namespace heddle::sim::cuda {

// What ptxas made of each of a cubin's functions, by name.
using CompiledKernels = std::unordered_map<std::string, CompiledKernel>;
CompiledKernels compiledKernelsIn(ByteSpan cubin);

// A cubin with line information keeps the PTX of each unit in it, for profilers to show. Lines of
// comments and debugging directives are blank there.
std::vector<std::string> ptxKeptIn(ByteSpan cubin);

// The architecture of the machine code, and that of the PTX which it was compiled from: 90 and 80
// for `-gencode arch=compute_80,code=sm_90`. The second is 0 if the cubin does not say.
uint32_t architectureOf(ByteSpan cubin);
uint32_t sourceArchitectureOf(ByteSpan cubin);

// The command line that ptxas had for each unit in the cubin. CUDA 12 records none before sm_100.
std::vector<std::string> ptxasOptionsIn(ByteSpan cubin);

}  // namespace heddle::sim::cuda
