#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/model/launch.h"

namespace heddle::sim {

// What a PTX instruction has cost.
struct InstructionProfile {
  uint32_t ptxLine = 0;
  uint32_t sourceFile = 0;  // index in KernelListing::sourceFiles
  uint32_t sourceLine = 0;  // 0 without line information
  Counters counters;
  WarpStateCycles states;
};

// The text of a kernel and of all that it calls.
struct KernelListing {
  struct Instruction {
    std::string function;
    std::string text;
    std::vector<std::string> labels;
  };
  std::string name;
  std::string ptxFile;
  std::vector<std::string> sourceFiles;
  std::vector<Instruction> instructions;
};

// Sums a kernel's launches by PTX instruction. A micro-op that stands for several instructions is
// charged to the main one.
class KernelProfiler {
 public:
  explicit KernelProfiler(const Program& program);

  // Adds a launch of that program, and returns the parts of the profile that have changed.
  std::vector<std::span<const InstructionProfile>> add(const LaunchResult& result);

  const KernelListing& listing() const { return listing_; }
  // There is one entry for each instruction of the listing.
  const std::vector<InstructionProfile>& profile() const { return profile_; }

 private:
  void list(const Program& program, uint32_t function, bool withEnd);

  KernelListing listing_;
  std::vector<InstructionProfile> profile_;
  std::vector<Flop> flop_;
  std::map<uint32_t, size_t> firstOf_;  // the index of each function's first instruction
  std::vector<size_t> originOf_;        // the instruction that each micro-op is charged to
};

}  // namespace heddle::sim
