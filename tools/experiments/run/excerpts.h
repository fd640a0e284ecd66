// Quoting a program's output in the cause of a failure.
#pragma once

#include <string>

namespace heddle::experiments {

// Printable, and cut short if it is long.
std::string clipped(const std::string& line);

// The lines of a log that are worth quoting, each after a line break.
std::string excerptOf(const std::string& path);

}  // namespace heddle::experiments
