#pragma once

#include <algorithm>
#include <optional>

#include "sim/model/program.h"
#include "sim/results/model/statistics.h"

namespace heddle::sim {

// The decoder only imitates ptxas. A cubin shows where it is far off: in the amount of code, or in
// the local memory, which means spills or arrays that only one of the two keeps in registers.
inline std::optional<results::CubinComparison> compareWithCubin(const Program& program) {
  // A cubin's code also has padding and the routines for rare operands, and its frame has the
  // registers that callees save.
  constexpr uint64_t kOtherCodeBytes = 4096;
  constexpr uint64_t kOtherFrameBytes = 64;
  if (!program.compiled) return std::nullopt;
  const uint64_t code = program.compiled->codeBytes;
  const uint64_t ownCode = program.codeBytes;
  const uint64_t ownFrame = program.localBytes + program.spillBytes;
  // A stack that grows has no size to compare.
  const uint64_t frame = program.growsStack ? ownFrame : program.compiled->frameBytes;
  const auto exceeds = [](uint64_t one, uint64_t other, uint64_t allowance) {
    return one > other + other / 2 + allowance;
  };
  const bool differs =
      exceeds(code, ownCode, kOtherCodeBytes) || exceeds(ownCode, code, kOtherCodeBytes / 4) ||
      exceeds(frame, ownFrame, kOtherFrameBytes) || exceeds(ownFrame, frame, kOtherFrameBytes / 4);
  return results::CubinComparison{code, frame, ownCode, ownFrame, differs};
}

}  // namespace heddle::sim
