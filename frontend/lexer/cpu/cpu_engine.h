#pragma once

#include <memory>

#include "frontend/lexer/cpu/vector_passes.h"
#include "frontend/lexer/engine.h"

namespace heddle::frontend {

inline constexpr size_t kDefaultCpuWindow = size_t{1} << 18;

// The engine runs on the calling thread. By default it uses the widest vectors that the processor
// has.
std::unique_ptr<Engine> makeCpuEngine(const Tables& tables, size_t windowBytes = kDefaultCpuWindow,
                                      const VectorPasses& passes = usableVectorPasses().front());

// Gives the same result as the parsing kernels, by the sequential stack algorithm.
Structure findStructureOnCpu(const Tables& tables, const Tokens& tokens);

}  // namespace heddle::frontend
