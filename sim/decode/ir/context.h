#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "isa/ir.h"
#include "sim/decode/ir/routine.h"
#include "sim/model/config.h"
#include "sim/model/module_info.h"

namespace heddle::sim::decode {

// Why a kernel is decoded. For List, the program may have micro-ops that nothing can execute. For
// Measure, only its registers and memory sizes are wanted, so it may have no micro-ops at all.
enum class Purpose : uint8_t { Run, List, Measure };

// What the passes share while one kernel is decoded.
class Context {
 public:
  Context(const isa::Module& module, const KernelInfo& kernel, const GpuConfig& config,
          const InstructionRules& rules)
      : module(module), kernel(kernel), config(config), rules(rules), operations(rules) {}

  const isa::Module& module;
  const KernelInfo& kernel;
  const GpuConfig& config;
  const InstructionRules& rules;
  OperationTable operations;
  std::vector<PtxBlock> ptxBlocks;
  std::optional<CompiledKernel> compiled;  // if a cubin describes the kernel
  uint32_t constantBankBytes = 0;
  // No shared access is widened beyond this alignment, which ptxas may not know to be greater.
  uint32_t knownSharedAlignment = 0;

  // Equal constants get equal operands, so passes can compare them directly.
  Operand constant(Constant::Kind kind, uint32_t value);
  Operand immediate(uint32_t value) { return constant(Constant::Kind::Immediate, value); }
  Operands immediate64(uint64_t value);
  const std::vector<Constant>& constants() const { return constants_; }
  // These return the value of an immediate, and nothing for a register or a kernel parameter.
  std::optional<uint32_t> valueOf(Operand operand) const;
  std::optional<uint64_t> valueOf(Operand low, Operand high) const;

  // Returns null if the location is past the function's last instruction.
  const isa::Instruction* instructionAt(PtxLocation place) const;
  // Throws InputError: the kernel cannot run, because of the instruction at `place`.
  [[noreturn]] void refuse(PtxLocation place, std::string_view reason) const;

 private:
  std::vector<Constant> constants_;
  std::unordered_map<uint64_t, uint32_t> constantIndices_;
};

}  // namespace heddle::sim::decode
