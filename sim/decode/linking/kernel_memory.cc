#include "sim/decode/linking/kernel_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {

using isa::StateSpace;

KernelMemory::KernelMemory(const Context& context, const CallGraph& calls,
                           ModuleVariables& variables)
    : variables_(variables) {
  for (const CallGraph::Component& component : calls.components()) {
    namedBy.emplace_back();
    if (component.summary) {
      for (const isa::Variable* variable : component.summary->variables) use(*variable);
    }
    for (const uint32_t function : component.functions) {
      variables.loadFunction(context.module.functions[function]);
      scan(context, function);
    }
  }
  layOut(context, {calls.components().back().functions[0], kNone});
}

void KernelMemory::scan(const Context& context, uint32_t index) {
  const isa::Function& function = context.module.functions[index];
  PtxLocation place{index, 0};
  for (const isa::Instruction& instruction : function.body().instructions) {
    usesAlloca |= instruction.operation.opcode == isa::Opcode::Alloca;
    usesMapa |= instruction.operation.opcode == isa::Opcode::Mapa;
    forEachVariable(context.module, function, instruction,
                    [&](const isa::Variable& variable, isa::VariableScope scope) {
                      const bool inFrame =
                          scope != isa::VariableScope::Module &&
                          (variable.space == StateSpace::Local ||
                           (variable.space == StateSpace::Param && !function.isKernel));
                      if (inFrame) {
                        frameAlignment = std::max(frameAlignment, variable.alignment);
                      } else if (variable.space != StateSpace::Param) {
                        note(context, place, variable);
                      }
                    });
    ++place.instruction;
  }
}

void KernelMemory::note(const Context& context, PtxLocation place, const isa::Variable& variable) {
  if (variable.space == StateSpace::Shared || variable.space == StateSpace::Local) {
    use(variable);
  } else if (const isa::Variable* missing = variables_.findUndefined(variable)) {
    context.refuse(place,
                   fmt::format("it uses '{}', which this module does not define", missing->name));
  }
}

void KernelMemory::use(const isa::Variable& variable) {
  namedBy.back().push_back(&variable);
  if (!offsets_.try_emplace(&variable).second) return;
  used_.push_back(&variable);
  if (variable.space == StateSpace::Shared)
    sharedAlignment = std::max(sharedAlignment, variable.alignment);
}

void KernelMemory::layOut(const Context& context, PtxLocation kernel) {
  std::ranges::stable_sort(used_, {}, [](const auto* variable) { return variable->range.offset; });
  // Every `.extern .shared` array starts at the launch's dynamic memory, after the static
  // variables.
  const auto isDynamic = [](const isa::Variable* variable) {
    return variable->space == StateSpace::Shared && variable->linkage == isa::Linkage::Extern;
  };
  uint64_t sharedEnd = context.config.shared.reservedPerBlock;
  uint64_t localEnd = 0;
  uint32_t dynamicAlignment = 16;
  for (const isa::Variable* variable : used_) {
    if (isDynamic(variable)) {
      dynamicAlignment = std::max(dynamicAlignment, variable->alignment);
      continue;
    }
    uint64_t& end = variable->space == StateSpace::Shared ? sharedEnd : localEnd;
    end = alignUp(end, variable->alignment);
    offsets_[variable] = end;
    end += std::min(variable->size, kWindowBytes);
    if (end >= kWindowBytes) {
      context.refuse(kernel, fmt::format("'{}' is too large for {} memory", variable->name,
                                         isa::name(variable->space)));
    }
  }
  dynamicSharedOffset = sharedEnd;
  if (std::ranges::any_of(used_, isDynamic)) {
    dynamicSharedOffset = alignUp(sharedEnd, dynamicAlignment);
  }
  for (const isa::Variable* variable : used_) {
    if (isDynamic(variable)) offsets_[variable] = dynamicSharedOffset;
  }
  staticSharedBytes = dynamicSharedOffset - context.config.shared.reservedPerBlock;
  firstFrame = alignUp(localEnd, frameAlignment);
}

uint64_t KernelMemory::addressOf(const isa::Variable& variable) const {
  const auto info = variables_.find(variable);
  if (!info) return offsets_.at(&variable);
  return info->address - (variable.space == StateSpace::Const ? constantBank() : 0);
}

}  // namespace heddle::sim::decode
