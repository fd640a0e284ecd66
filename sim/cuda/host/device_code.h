#pragma once

#include <string>
#include <vector>

#include "sim/cuda/binary/cubin.h"

namespace heddle::sim::cuda {

// What the simulator can use of some device code.
struct DeviceCode {
  std::vector<std::string> ptx;  // several are linked
  bool isUnchecked = false;      // some of it came as text, which ptxas may never have seen
  RegisterCounts registers;
  std::vector<std::string> otherTargets;  // for a message, if there is no PTX

  // Adds a fat binary, a cubin, or PTX as text or packed. Throws InputError if it is damaged.
  void add(ByteSpan image, uint32_t architecture);
  // The message for a file that gave no PTX.
  std::string whyNoPtx(const std::string& name, uint32_t architecture) const;
};

// An image that comes without its size.
ByteSpan imageAt(const void* start);

// Lets a cubin that the program had compiled stand for the PTX it came from.
void noteSourceOfCubin(ByteSpan cubin, std::string ptx);

// The name of the program or library that holds the address, for messages.
std::string fileHolding(const void* address);

}  // namespace heddle::sim::cuda
