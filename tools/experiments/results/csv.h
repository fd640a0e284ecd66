#pragma once

#include <string>
#include <vector>

namespace heddle::experiments {

// One record of RFC 4180, in UTF-8. Text that a spreadsheet would take for a formula gets a leading
// apostrophe.
std::string csvRow(const std::vector<std::string>& cells);

}  // namespace heddle::experiments
