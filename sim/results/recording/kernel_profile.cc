#include "sim/results/recording/kernel_profile.h"

#include <algorithm>

#include "isa/printer.h"
#include "sim/model/flop.h"
#include "sim/model/source_lines.h"

namespace heddle::sim {

// Changes are tracked in stretches of this many instructions, to keep writes to the journal few.
constexpr size_t kStretch = 16;

KernelProfiler::KernelProfiler(const Program& program)
    : listing_{program.name, program.ptxFile, program.sourceFiles} {
  const auto& functions = program.module->functions;
  // A function's closing brace is listed too if micro-ops come from it, as when it has no last
  // `ret`.
  std::map<uint32_t, bool> reachesEnd;
  for (const PtxBlock& block : program.ptxBlocks) reachesEnd[block.function];
  for (const Origin& origin : program.origins) {
    reachesEnd[origin.function] |=
        origin.instruction >= functions[origin.function].body().instructions.size();
  }
  for (const auto& [function, withEnd] : reachesEnd) list(program, function, withEnd);
  for (const UopInfo& info : program.info) {
    const Origin& origin = program.origins[info.firstOrigin];
    const size_t count = functions[origin.function].body().instructions.size();
    originOf_.push_back(firstOf_[origin.function] + std::min<size_t>(origin.instruction, count));
  }
}

void KernelProfiler::list(const Program& program, uint32_t index, bool withEnd) {
  const isa::Module& module = *program.module;
  const isa::Function& function = module.functions[index];
  const size_t first = firstOf_[index] = profile_.size();
  const std::vector<isa::DebugLocation> lines = sourceLines(module, function.body());
  for (const isa::Instruction& instruction : function.body().instructions) {
    const isa::DebugLocation& location = lines[profile_.size() - first];
    listing_.instructions.push_back({function.name, print(instruction, function, module) + ";"});
    flop_.push_back(flopOf(instruction.operation));
    InstructionProfile& profile = profile_.emplace_back();
    profile.ptxLine = module.source->position(instruction.range.offset).line;
    const auto file = std::ranges::find(module.files, location.file, &isa::SourceName::index);
    if (file == module.files.end()) continue;
    profile.sourceFile = file - module.files.begin();
    profile.sourceLine = location.line;
  }
  if (withEnd) {
    const uint32_t line = profile_.size() > first
                              ? profile_.back().ptxLine
                              : module.source->position(function.range.offset).line;
    listing_.instructions.push_back({function.name, "}"});
    flop_.emplace_back();
    profile_.push_back({.ptxLine = line});
  }
  for (const isa::Label& label : function.body().labels) {
    if (first + label.instruction < profile_.size())
      listing_.instructions[first + label.instruction].labels.push_back(label.name);
  }
}

std::vector<std::span<const InstructionProfile>> KernelProfiler::add(const LaunchResult& result) {
  std::vector<bool> changed((profile_.size() + kStretch - 1) / kStretch);
  for (size_t i = 0; i < result.ptxBlocks.size(); ++i) {
    if (result.ptxBlocks[i].warps == 0) continue;
    const PtxBlock& block = result.launch.program->ptxBlocks[i];
    const size_t first = firstOf_[block.function] + block.firstInstruction;
    for (size_t at = first; at < first + block.instructionCount; ++at) {
      countExecutions(profile_[at].counters, result.ptxBlocks[i], 1, flop_[at]);
      changed[at / kStretch] = true;
    }
  }
  for (const UopProfile& uop : result.uops) {
    const size_t at = originOf_[uop.uop];
    profile_[at].counters += uop.counters;
    profile_[at].states += uop.states;
    changed[at / kStretch] = true;
  }
  std::vector<std::span<const InstructionProfile>> stretches;
  for (size_t i = 0; i < changed.size(); ++i) {
    if (!changed[i]) continue;
    const size_t first = i * kStretch;
    while (i + 1 < changed.size() && changed[i + 1]) ++i;
    stretches.emplace_back(&profile_[first], std::min((i + 1) * kStretch, profile_.size()) - first);
  }
  return stretches;
}

}  // namespace heddle::sim
