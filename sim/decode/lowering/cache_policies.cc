#include "sim/decode/lowering/cache_policies.h"

#include <bit>

#include "sim/decode/ir/ptx.h"

namespace heddle::sim::decode {
namespace {

using isa::Modifier;
using isa::OperandKind;

// What `createpolicy.fractional` gives for the fraction 1. CUTLASS writes these as constants.
constexpr uint64_t kEvictFirstPolicy = 0x12f0'0000'0000'0000;
constexpr uint64_t kEvictLastPolicy = 0x14f0'0000'0000'0000;

Modifier priorityCreatedBy(const isa::Instruction& instruction) {
  const isa::Operand& last = instruction.operands.back();
  const bool isForAll =
      instruction.operands.size() == 1 ||
      (last.kind == OperandKind::Immediate && last.value == std::bit_cast<uint32_t>(1.0F));
  if (!instruction.operation.has(Modifier::Fractional) || !isForAll) return Modifier::None;
  // Only the primary priority can be `evict_last`, so it is looked for first.
  return instruction.operation.modifiers.firstOf(
      {Modifier::L2EvictLast, Modifier::L2EvictNormal, Modifier::L2EvictFirst});
}

}  // namespace

CachePolicies::CachePolicies(const isa::Body& body) : priorities_(body.registerTypes.size()) {
  std::vector<bool> isWritten(priorities_.size());
  for (const isa::Instruction& instruction : body.instructions) {
    const isa::Opcode opcode = instruction.operation.opcode;
    const Modifier priority = opcode == isa::Opcode::Createpolicy ? priorityCreatedBy(instruction)
                              : opcode == isa::Opcode::Mov ? priorityOf(instruction.operands[1])
                                                           : Modifier::None;
    forEachOperand(instruction.operands, [&](const isa::Operand& operand) {
      if (operand.kind != OperandKind::Register || !operand.isWritten()) return;
      const bool disagrees = isWritten[operand.id] && priorities_[operand.id] != priority;
      priorities_[operand.id] = disagrees ? Modifier::None : priority;
      isWritten[operand.id] = true;
    });
  }
}

Modifier CachePolicies::priorityOf(const isa::Operand& policy) const {
  if (policy.kind == OperandKind::Register) return priorities_[policy.id];
  if (policy.kind != OperandKind::Immediate) return Modifier::None;
  if (policy.value == kEvictFirstPolicy) return Modifier::L2EvictFirst;
  return policy.value == kEvictLastPolicy ? Modifier::L2EvictLast : Modifier::None;
}

isa::Instruction CachePolicies::resolve(isa::Instruction instruction) const {
  const Modifier priority = priorityOf(instruction.operands.back());
  if (priority != Modifier::None) instruction.operation.modifiers.add(priority);
  return instruction;
}

}  // namespace heddle::sim::decode
