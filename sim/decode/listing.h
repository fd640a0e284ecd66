#pragma once

#include <ostream>

#include "isa/ir.h"
#include "sim/model/config.h"

namespace heddle::sim {

enum class ListingFormat : uint8_t { Text, Json };

// What `heddle dump --stage uops` prints: every kernel's timed micro-ops, which compare with its
// machine code, and its estimated registers. Throws InputError at the first kernel that cannot run,
// after it has listed those before.
void listUops(const isa::Module& module, const GpuConfig& config, ListingFormat format,
              std::ostream& out);

}  // namespace heddle::sim
