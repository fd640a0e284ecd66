#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/model/config.h"
#include "sim/model/program.h"

namespace heddle::sim {

struct IssueInfo;

// Where a kernel's instructions and its constant operands lie, as an SM's caches see them.
//
// A warp looks at those caches once for each run, which is the code from where it resumes to its
// next micro-op that does more than compute.
struct CodeLayout {
  struct Run {
    uint32_t firstLine = 0;  // These are lines of the instruction cache.
    uint32_t lastLine = 0;
    uint32_t firstConstant = 0;  // These index `constants`.
    uint32_t endConstant = 0;
  };
  std::vector<Run> runs;
  std::vector<uint32_t> constants;  // This has an address for each line of the constant cache.
  uint32_t lines = 0;
  bool constantsFit = true;  // The constant cache can hold all of the kernel's constant operands.

  std::span<const uint32_t> constantsOf(const Run& run) const {
    return std::span(constants).subspan(run.firstConstant, run.endConstant - run.firstConstant);
  }
};

// Fills in each IssueInfo's `run`. A run also starts at each micro-op that is marked in `isTarget`.
CodeLayout layOutCode(const Program& program, const GpuConfig& config,
                      const std::vector<bool>& isTarget, std::span<IssueInfo> plan);

}  // namespace heddle::sim
