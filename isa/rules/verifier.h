#pragma once

#include <vector>

#include "isa/diagnostic.h"
#include "isa/ir.h"

namespace heddle::isa {

// For IR that a pass or a program built: every id refers to something, and every instruction obeys
// the rules that check applies to text.
std::vector<Diagnostic> verify(const Module& module);

}  // namespace heddle::isa
