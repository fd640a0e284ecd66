#pragma once

#include <ostream>

#include "isa/ir.h"
#include "sim/model/config.h"

namespace heddle::sim {

enum class ListingFormat : uint8_t { Text, Json };

// Prints what `heddle dump --stage uops` shows: each kernel's estimated registers and its timed
// micro-ops, which correspond to its machine code. Throws InputError at the first kernel that
// cannot run, after it has listed those before.
void listUops(const isa::Module& module, const GpuConfig& config, ListingFormat format,
              std::ostream& out);

}  // namespace heddle::sim
