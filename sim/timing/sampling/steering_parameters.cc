#include "sim/timing/sampling/steering_parameters.h"

#include <algorithm>

#include "sim/decode/ir/ptx.h"
#include "sim/decode/linking/kernel_info.h"

namespace heddle::sim {
namespace {

using isa::Opcode;
using isa::OperandKind;

// What each of a kernel's values is computed from, whatever the order of its instructions. The
// nodes are its registers, its parameters, the carry flag, all of memory, and its choices of path
// and address.
class Dependences {
 public:
  explicit Dependences(const isa::Function& kernel)
      : firstParameter_(kernel.body().registerTypes.size()),
        carry_(firstParameter_ + kernel.params.size()),
        sources_(carry_ + 3) {
    for (const isa::Instruction& instruction : kernel.body().instructions) add(instruction);
  }

  uint32_t parameter(uint32_t index) const { return firstParameter_ + index; }
  uint32_t memory() const { return carry_ + 1; }

  // For each node, whether a choice depends on it.
  std::vector<bool> findSteering() const {
    std::vector<bool> steers(sources_.size());
    for (std::vector<uint32_t> pending{choices()}; !pending.empty();) {
      const uint32_t node = pending.back();
      pending.pop_back();
      if (steers[node]) continue;
      steers[node] = true;
      pending.insert(pending.end(), sources_[node].begin(), sources_[node].end());
    }
    return steers;
  }

 private:
  uint32_t choices() const { return carry_ + 2; }

  void add(const isa::Instruction& instruction) {
    const Opcode opcode = instruction.operation.opcode;
    std::vector<uint32_t> read;
    std::vector<uint32_t> written;
    const isa::Operand* address = nullptr;
    if (instruction.guard.predicate != isa::kNoId) read.push_back(instruction.guard.predicate);
    std::vector<uint32_t> steering = read;
    decode::forEachOperand(instruction.operands, [&](const isa::Operand& operand) {
      if (operand.kind == OperandKind::Register) {
        if (operand.isRead()) read.push_back(operand.id);
        if (operand.isWritten()) written.push_back(operand.id);
      } else if (operand.kind == OperandKind::Address) {
        address = &operand;
        if (operand.base == OperandKind::Register) steering.push_back(operand.id);
        // Coordinates become an address through a descriptor in memory.
        if (!operand.elements.empty()) steering.push_back(memory());
      }
    });
    if (opcode == Opcode::Call) steering.push_back(memory());
    if (traitsOf(opcode).readsCarry) read.push_back(carry_);
    if (instruction.operation.has(isa::Modifier::Cc)) written.push_back(carry_);

    const bool onlyComputes = address == nullptr && opcode != Opcode::Call && !written.empty();
    // What a plain access writes is only data. Any other operand, such as a size, may steer.
    const bool isPlainAccess = opcode == Opcode::Ld || opcode == Opcode::St ||
                               opcode == Opcode::Atom || opcode == Opcode::Red;
    if (!onlyComputes) {
      append(choices(), steering);
      if (!isPlainAccess) append(choices(), read);
    }
    if (address != nullptr) {
      const bool isParameter =
          address->base == OperandKind::Variable && address->scope == isa::VariableScope::Param;
      read.push_back(isParameter ? parameter(address->id) : memory());
    }
    for (const uint32_t node : written) append(node, read);
  }

  void append(uint32_t node, const std::vector<uint32_t>& sources) {
    sources_[node].insert(sources_[node].end(), sources.begin(), sources.end());
  }

  uint32_t firstParameter_;
  uint32_t carry_;
  std::vector<std::vector<uint32_t>> sources_;
};

}  // namespace

std::optional<std::vector<KernelParameter>> findSteeringParameters(const Program& program) {
  const isa::Function& kernel =
      *std::ranges::find(program.module->functions, program.name, &isa::Function::name);
  const Dependences dependences(kernel);
  const std::vector<bool> steers = dependences.findSteering();
  if (steers[dependences.memory()]) return std::nullopt;
  std::vector<KernelParameter> parameters = decode::describeKernel(kernel).parameters;
  std::vector<KernelParameter> steering;
  for (uint32_t i = 0; i < parameters.size(); ++i) {
    if (steers[dependences.parameter(i)]) steering.push_back(std::move(parameters[i]));
  }
  return steering;
}

}  // namespace heddle::sim
