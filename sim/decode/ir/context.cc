#include "sim/decode/ir/context.h"

#include <fmt/core.h>

#include "isa/error.h"

namespace heddle::sim::decode {

Operand Context::constant(Constant::Kind kind, uint32_t value) {
  const uint64_t key = uint64_t{static_cast<uint8_t>(kind)} << 32 | value;
  const auto [entry, added] = constantIndices_.try_emplace(key, constants_.size());
  if (added) constants_.push_back({kind, value});
  return Operand::constant(entry->second);
}

Operands Context::immediate64(uint64_t value) {
  return {immediate(static_cast<uint32_t>(value)), immediate(value >> 32)};
}

std::optional<uint32_t> Context::valueOf(Operand operand) const {
  if (!operand.isConstant()) return std::nullopt;
  const Constant& constant = constants_[operand.index()];
  if (constant.kind != Constant::Kind::Immediate) return std::nullopt;
  return constant.value;
}

std::optional<uint64_t> Context::valueOf(Operand low, Operand high) const {
  const auto lowValue = valueOf(low);
  const auto highValue = valueOf(high);
  if (!lowValue || !highValue) return std::nullopt;
  return uint64_t{*highValue} << 32 | *lowValue;
}

const isa::Instruction* Context::instructionAt(PtxLocation place) const {
  const auto& instructions = module.functions[place.function].body().instructions;
  return place.instruction < instructions.size() ? &instructions[place.instruction] : nullptr;
}

void Context::refuse(PtxLocation place, std::string_view reason) const {
  const isa::Instruction* instruction = instructionAt(place);
  const std::string where = instruction
                                ? module.describe(*instruction)
                                : module.source->describe(module.functions[place.function].range);
  throw InputError(fmt::format("{}: kernel '{}' cannot run: {}", where, kernel.name, reason));
}

}  // namespace heddle::sim::decode
