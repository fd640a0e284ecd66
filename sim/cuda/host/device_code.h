#pragma once

#include <string>
#include <vector>

#include "sim/cuda/binary/cubin.h"
#include "sim/cuda/binary/ptx_linker.h"

namespace heddle::sim::cuda {

// What decides the choice among the versions of some code, and how a driver compiles PTX.
struct CodeRequest {
  uint32_t architecture = 0;
  bool prefersPtx = false;   // to a cubin for an earlier minor version
  std::string ptxasOptions;  // for PTX that has not been compiled yet
  // For a unit of a program that nvlink has made machine code of: that code's target.
  std::string linkedInto;
};

// PTX that stands in for what the GPU would do.
struct Substitution {
  std::string ptx;             // such as "compute_120"
  std::string machineCode;     // that the GPU would load, such as "sm_90"; empty if there is none
  std::string matchingConfig;  // an option of `heddle run` that gives a GPU for the PTX

  // Tells the run, for its summary and statistics. `name` is the file's.
  void note(const std::string& name) const;
};

// What the simulator can use of some device code.
struct DeviceCode {
  std::vector<PtxUnit> ptx;  // several are linked
  bool isUnchecked = false;  // some of it came as text, which ptxas may never have seen
  CompiledKernels compiled;
  std::vector<Substitution> substitutions;
  std::vector<std::string> otherTargets;  // for a message, if there is no PTX

  // Adds a fat binary, a cubin, or PTX as text or packed. Throws InputError if it is damaged.
  void add(ByteSpan image, const CodeRequest& request);
  // Refuses the code if there is no PTX, or if it would compute something else than the GPU does.
  // Otherwise it tells the run of any substitutions.
  void requireRunnable(const std::string& name) const;
};

// An image that comes without its size.
ByteSpan imageAt(const void* start);

// Lets a cubin that the program had compiled stand for the PTX it came from. Unlike the PTX that
// the cubin keeps, this has the source lines.
void noteSourceOfCubin(ByteSpan cubin, std::string ptx);

// The name of the program or library that holds the address, for messages.
std::string fileHolding(const void* address);

}  // namespace heddle::sim::cuda
