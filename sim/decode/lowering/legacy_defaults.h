#pragma once

#include "isa/ir.h"

namespace heddle::sim::decode {

// Spells out the .ftz and .approx that a module for sm_1x leaves implied.
isa::Operation withLegacyDefaults(isa::Operation operation, const isa::Module& module);

}  // namespace heddle::sim::decode
