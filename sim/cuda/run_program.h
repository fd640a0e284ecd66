#pragma once

#include <string>
#include <vector>

#include "sim/results/run_options.h"

namespace heddle::sim {

struct ProgramEnd {
  int status = 0;        // the program's own, or 128 plus the signal
  int signal = 0;        // that ended it, if any
  int interruption = 0;  // a signal that asked it to stop, which it may have caught
};

// Where the CUDA libraries that programs are given lie. Throws InputError.
std::string cudaLibraryFolder();

// Runs a program whose CUDA calls go to the simulated GPU, and waits for it. SIGINT, SIGTERM and
// SIGHUP end the program, not the caller. Throws InputError if it cannot be started.
ProgramEnd runProgram(const RunOptions& options, const std::vector<std::string>& command);

}  // namespace heddle::sim
