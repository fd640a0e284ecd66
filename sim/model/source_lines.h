#pragma once

#include <string>
#include <vector>

#include "isa/ir.h"

namespace heddle::sim {

// nvcc writes the bytes of a path that are not ASCII, and backslashes, as C does in a string.
std::string pathOf(const isa::SourceName& file);

// For each instruction. What is inlined from the toolkit counts for the user's line that calls it.
std::vector<isa::DebugLocation> sourceLines(const isa::Module& module, const isa::Body& body);

}  // namespace heddle::sim
