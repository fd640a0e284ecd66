#pragma once

#include <string>
#include <vector>

// What a command asks of its output paths before it starts to work. Failures are InputErrors.
namespace heddle::sim {

// Each must be writable and, unless it is a device or a pipe, neither another output nor an input.
// Empty paths are skipped.
void checkOutputs(const std::vector<std::string>& outputs,
                  const std::vector<std::string>& inputs = {});

// A command reads more configs, headers and source files than it can list.
void refuseInputSuffix(const std::string& output);

}  // namespace heddle::sim
