#pragma once

#include <memory>
#include <string>

#include "isa/ir.h"
#include "sim/config/config.h"

namespace heddle::sim {

enum class ListingFormat : uint8_t { Text, Json };

// What `heddle dump --stage uops` prints: every kernel's timed micro-ops, which compare with its
// machine code, and its estimated registers. Throws InputError.
std::string listUops(const std::shared_ptr<const isa::Module>& module, const GpuConfig& config,
                     ListingFormat format);

}  // namespace heddle::sim
