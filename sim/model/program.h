#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/operation.h"
#include "isa/special_register.h"
#include "sim/model/address_space.h"
#include "sim/model/compiled_kernel.h"
#include "sim/model/counters.h"
#include "sim/model/uop.h"

namespace heddle::isa {
struct Module;
}

namespace heddle::sim {

// A value that is the same in every thread of a launch. Each becomes one constant row.
struct Constant {
  enum class Kind : uint8_t {
    Immediate,      // `value` itself
    ParameterWord,  // the four bytes of the kernel's parameters at byte offset `value`
    ConstWord,      // the four bytes at the address `value` of the .const state space
    BlockSize,      // %ntid, along axis `value`
    GridSize,       // %nctaid, along axis `value`
  };
  Kind kind = Kind::Immediate;
  uint32_t value = 0;
  bool operator==(const Constant&) const = default;
};

// A PTX instruction that micro-ops came from.
struct Origin {
  uint32_t function = 0;     // index in the module
  uint32_t instruction = 0;  // index in the function
  uint32_t ptxLine = 0;
  uint32_t sourceFile = 0;  // index in Program::sourceFiles
  uint32_t sourceLine = 0;  // 0 without line information
};

// What timing and reports need to know of a micro-op, and execution does not.
struct UopInfo {
  // The machine has no instruction for this micro-op, which is fused into another or only keeps
  // counts. So it takes no time.
  static constexpr uint16_t kFree = 0xffff;
  uint16_t machineOp = kFree;  // index in GpuConfig::machineOps
  bool isOnSlowPath = false;   // It issues only when Intrinsic::SlowPath before it says so.
  uint32_t firstOrigin = 0;    // index in Program::origins; the first is the main one
  uint32_t originCount = 0;
  uint32_t operation = 0;  // index in Program::operations; only with Intrinsic::None
};

// A basic block of the PTX as it was written. One CountBlock micro-op counts its executions.
struct PtxBlock {
  uint32_t function = 0;
  uint32_t firstInstruction = 0;
  uint32_t instructionCount = 0;
  Flop flop;
};

// A function that an indirect call can reach.
struct CallTarget {
  uint64_t address = 0;  // what a pointer to the function holds
  uint32_t entry = 0;    // index of its first micro-op
};

// A kernel and every function that it calls, decoded for one GPU.
//
// When a warp diverges, the path at the lowest micro-op index runs, and paths merge where they
// meet. So the layout decides reconvergence: blocks are in topological order, a loop's blocks are
// adjacent, and a function comes before its callers.
struct Program {
  Program() = default;
  Program(Program&&) = default;  // micro-ops point into `operands`, so there are no copies
  Program& operator=(Program&&) = default;

  // The PTX operation that the micro-op executes. It must not be an intrinsic.
  const isa::Operation& operationOf(size_t uop) const { return operations[info[uop].operation]; }

  std::string name;
  std::shared_ptr<const isa::Module> module;
  std::string ptxFile;
  std::vector<std::string> sourceFiles;

  std::vector<Uop> uops;
  std::vector<UopInfo> info;               // one for each micro-op
  std::vector<isa::Operation> operations;  // each distinct one once
  std::vector<Operand> operands;
  std::vector<Constant> constants;
  std::vector<Origin> origins;
  std::vector<PtxBlock> ptxBlocks;
  std::vector<uint32_t> jumpTargets;
  std::vector<CallTarget> callTargets;
  uint32_t entry = 0;

  // How many rows and predicates the simulator keeps for each warp. They start with no particular
  // values, and are unrelated to the registers of the modelled GPU.
  uint32_t rowCount = 0;
  uint32_t predicateCount = 1;

  uint32_t estimatedRegisters = 0;  // for each thread, on the modelled machine
  uint32_t spillBytes = 0;          // for each thread; they lie after its local memory
  uint32_t codeBytes = 0;           // that its micro-ops would take as machine code
  std::optional<CompiledKernel> compiled;
  uint32_t barriers = 0;  // one more than the highest barrier number that it may use
  uint32_t parameterBytes = 0;
  uint32_t staticSharedBytes = 0;    // without the config's reserved bytes, which come first
  uint32_t dynamicSharedOffset = 0;  // the shared address at which dynamic memory starts
  uint32_t localBytes = 0;           // for each thread; frames grow upward from 0
  bool mayPollMemory = false;        // a loop may wait for what another block writes
  bool growsStack = false;           // recursion or alloca may go past localBytes
  Address constantBank = 0;          // the generic address of constant address 0
  uint32_t constantBankBytes = 0;
};

}  // namespace heddle::sim
