#pragma once

#include <string>
#include <vector>

#include "frontend/lexer/generator/spec.h"
#include "frontend/lexer/tables/tables.h"

namespace heddle::frontend {

struct CompiledSpec {
  Tables tables;
  std::vector<std::string> warnings;
};

// Builds the tables that the engines run. Throws InputError, naming a rule, if they would be too
// large.
CompiledSpec compileSpec(const Spec& spec);

}  // namespace heddle::frontend
