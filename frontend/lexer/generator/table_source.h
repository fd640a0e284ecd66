#pragma once

#include <string>

#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

// C++ for a function `Tables NAME()` that returns these tables.
std::string tablesAsSource(const Tables& tables, const std::string& functionName);

}  // namespace heddle::frontend
