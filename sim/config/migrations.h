#pragma once

#include <string>
#include <vector>

#include "sim/model/config.h"

// What a config that was saved whole by an earlier release needs to mean the same GPU today.
namespace heddle::sim {

// If the text is a shipped hash with its count of slices written out, the same hash for any count.
// Any other text is returned as it is.
std::string withGeometryByName(const std::string& sliceOf);

// Values for keys that such a config lacks, where they follow from the keys that it has.
struct ImpliedValue {
  std::string key;
  uint64_t value;
};
std::vector<ImpliedValue> impliedValues(const GpuConfig& saved);

}  // namespace heddle::sim
