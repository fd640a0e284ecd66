#include "sim/timing/sm/code_layout.h"

#include <algorithm>
#include <optional>

#include "sim/timing/sm/issue_plan.h"

namespace heddle::sim {
namespace {

// Longer stretches of arithmetic are cut, so that a warp's fetches overlap its work.
constexpr uint32_t kLongestRun = 64;
// The driver's own words, such as the launch's sizes, come before the kernel's parameters.
constexpr uint32_t kLaunchWords = kWindowBytes + kWindowBytes / 2;

std::optional<uint32_t> addressOf(const Constant& constant) {
  switch (constant.kind) {
    case Constant::Kind::Immediate:
      return std::nullopt;
    case Constant::Kind::ConstWord:
      return constant.value;
    case Constant::Kind::ParameterWord:
      return kWindowBytes + constant.value;
    default:
      return kLaunchWords;
  }
}

// Returns each micro-op's offset in the code, in instructions.
std::vector<uint32_t> cutIntoRuns(const Program& program, std::span<IssueInfo> plan) {
  std::vector<uint32_t> offsets{0};
  uint32_t length = 0;
  for (uint32_t i = 0; i < program.uops.size(); ++i) {
    const bool issues = plan[i].first == i && !program.info[i].isOnSlowPath;
    offsets.push_back(offsets.back() + (issues ? 1 : 0));
    // The SM gives a collective no other treatment than to execute it and resume.
    if (issues && plan[i].effect == Effect::Compute && ++length >= kLongestRun)
      plan[i].effect = Effect::Collective;
    if (plan[i].effect != Effect::Compute) length = 0;
  }
  return offsets;
}

}  // namespace

CodeLayout layOutCode(const Program& program, const GpuConfig& config,
                      const std::vector<bool>& isTarget, std::span<IssueInfo> plan) {
  const InstructionCacheConfig& cache = config.instructionCache;
  const auto size = static_cast<uint32_t>(program.uops.size());
  const std::vector<uint32_t> offsets = cutIntoRuns(program, plan);
  // The real code also has instructions that seldom run. A cubin says how many, within reason.
  constexpr double kMostStretch = 1.5;
  const double stretch =
      program.compiled
          ? std::clamp(1.0 * program.compiled->codeBytes / std::max(program.codeBytes, 1U), 1.0,
                       kMostStretch)
          : 1.0;
  const auto lineOf = [&](uint32_t uop) {
    return static_cast<uint32_t>(static_cast<Bytes>(offsets[uop] * stretch) *
                                 cache.instructionSize / cache.line);
  };
  CodeLayout layout{.lines = lineOf(size) + 1};
  std::vector<uint32_t> lines;
  const auto addLine = [&](uint32_t address) {
    const uint32_t line = address - address % config.constantCache.line;
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  };
  const auto addRun = [&](uint32_t first) {
    lines.clear();
    if (first == program.entry) addLine(kLaunchWords);
    uint32_t last = first;
    for (;; ++last) {
      const Uop& uop = program.uops[last];
      for (unsigned i = 0; i < uop.sourceCount; ++i) {
        if (!uop.source(i).isConstant()) continue;
        if (const auto address = addressOf(program.constants[uop.source(i).index()]))
          addLine(*address);
      }
      if (plan[last].effect != Effect::Compute || last + 1 == size) break;
    }
    const auto start = static_cast<uint32_t>(layout.constants.size());
    layout.constants.insert(layout.constants.end(), lines.begin(), lines.end());
    layout.runs.push_back(
        {lineOf(first), lineOf(last), start, static_cast<uint32_t>(layout.constants.size())});
  };

  // The micro-ops that are not issued belong to the run of the next one that is.
  uint32_t start = 0;
  bool startsRun = true;
  for (uint32_t i = 0; i < size; ++i) {
    startsRun |= isTarget[i];
    if (plan[i].first != i) continue;
    if (startsRun && layout.runs.size() <= UINT16_MAX) addRun(start);
    plan[i].run = layout.runs.size() - 1;
    startsRun = plan[i].effect != Effect::Compute;
    start = i + 1;
  }
  lines = layout.constants;
  std::ranges::sort(lines);
  const size_t distinct = std::unique(lines.begin(), lines.end()) - lines.begin();
  layout.constantsFit = distinct * config.constantCache.line <= config.constantCache.size;
  return layout;
}

}  // namespace heddle::sim
