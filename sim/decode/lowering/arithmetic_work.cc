#include "sim/decode/lowering/arithmetic_work.h"

#include <algorithm>

#include "sim/model/flop.h"

namespace heddle::sim::decode {
namespace {

uint64_t tensorCycles(const GpuConfig& config, const InstructionRule* rule) {
  if (rule == nullptr) return 0;
  uint64_t cycles = 0;
  for (const uint16_t op : rule->machineOps) {
    for (const MachineOp::Use& use : config.machineOps[op].busy)
      cycles += config.sm.units[use.unit] == "tensor" ? use.cycles : 0;
  }
  return cycles;
}

}  // namespace

Flop arithmeticWork(const Context& context, const isa::Operation& operation) {
  Flop flop = flopOf(operation);
  if (flop.tensor == 0) return flop;
  const InstructionRule* rule = context.rules.find(operation);
  flop.tensorCycles = tensorCycles(context.config, rule) +
                      tensorCycles(context.config, context.rules.findAddition("beside", rule));
  // A config gives a wgmma's time for four result registers of each thread. Those are 32 bytes of
  // each row of the result: eight columns of f32, or 16 of f16.
  if (operation.opcode == isa::Opcode::WgmmaMmaAsync)
    flop.tensorCycles *=
        std::max<unsigned>(operation.shape.n * isa::bytesOf(operation.type()) / 32, 1);
  return flop;
}

}  // namespace heddle::sim::decode
