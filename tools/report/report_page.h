// The page that `heddle report` and `heddle run --report` write.
#pragma once

#include <string>

namespace heddle::sim {

struct Report {
  std::string page;    // self-contained HTML
  std::string bounds;  // its opening sentences as plain text, for the longest kernels
};

// Reads a --stats file, or standard input for "-". Damage or a newer format is an InputError.
Report makeReport(const std::string& statsPath, const std::string& title);

}  // namespace heddle::sim
