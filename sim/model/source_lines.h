#pragma once

#include <string>
#include <vector>

#include "isa/ir.h"

namespace heddle::sim {

// Returns the path that a `.file` names. nvcc writes backslashes and bytes outside ASCII with C's
// escapes, which this undoes.
std::string pathOf(const isa::SourceName& file);

// Returns the source line of each instruction. Code that was inlined from the toolkit's headers is
// attributed to the user's line that calls it.
std::vector<isa::DebugLocation> sourceLines(const isa::Module& module, const isa::Body& body);

}  // namespace heddle::sim
