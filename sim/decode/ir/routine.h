#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/decode/ir/operation_table.h"
#include "sim/decode/ir/small_vector.h"
#include "sim/model/program.h"
#include "sim/model/uop.h"

// The decoder's intermediate representation. A Routine is one function's control-flow graph, a
// Block is a basic block, and a Node is an instruction. Its registers are virtual: each is a 32-bit
// row or a predicate, and both kinds draw their ids from one range. A constant operand is an index
// into the Context's pool.
namespace heddle::sim::decode {

using Operands = SmallVector<Operand>;
using BlockList = SmallVector<uint32_t>;

inline constexpr uint32_t kNone = ~uint32_t{0};
// The value of a register before its first write. Only phis and `oldValues` can hold it.
inline constexpr Operand kUndefined = Operand::row(0);
inline constexpr Operand kTrue = Operand::always();
inline constexpr Operand kFalse = Operand::predicate(0, true);

constexpr bool isRegister(Operand operand) { return !operand.isConstant() && operand.index() != 0; }
constexpr Operand negated(Operand predicate) {
  return Operand::predicate(predicate.index(), !predicate.isNegated());
}
// Returns `value` as a replacement for `use`, negated if the use was a negated predicate.
constexpr Operand substituted(Operand use, Operand value) {
  return use.isNegated() ? negated(value) : value;
}
// A register of the same kind with another id.
constexpr Operand renumbered(Operand operand, uint32_t id) {
  return operand.isPredicate() ? Operand::predicate(id, operand.isNegated()) : Operand::row(id);
}

inline Operands joined(Operands first, const Operands& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A PTX instruction, by its function's index in the module and its own index in that function.
struct PtxLocation {
  uint32_t function = 0;
  uint32_t instruction = 0;
  bool operator==(const PtxLocation&) const = default;
};

enum class NodeKind : uint8_t {
  Operation,
  Move,
  Phi,         // It has one use for each predecessor, in their order.
  Special,     // It reads the isa::SpecialRegister offsets[0], component offsets[1].
  CountBlock,  // It counts one execution of Program::ptxBlocks[offsets[0]].
  Intrinsic,   // offsets[1] holds the Intrinsic, and offsets[0] goes to its micro-op.
  Enter,       // It defines a callee's return address, frame address and parameters.
  Call,        // CallLayout describes its operands.
  Delay,       // It only takes time.
  // In SSA form, these read and write the pinned register offsets[0]. See enter_ssa.cc.
  ReadPinned,
  WritePinned,
  // Each block ends in one of these.
  Jump,
  Branch,       // It goes to the first successor where its guard holds, else to the second.
  BranchTable,  // It goes to the successor that its use selects.
  Return,       // It uses the return address, the frame address and the results.
  Exit,
};

// A Call uses the callee's frame address, the callee's address if it is indirect, and the
// arguments. It defines the results.
struct CallLayout {
  static constexpr size_t kCallee = 0;    // in offsets: the function's index, or kIndirect
  static constexpr size_t kReenters = 1;  // in offsets: 1 if it may reach the caller again
  static constexpr int32_t kIndirect = -1;
};

struct Node {
  NodeKind kind = NodeKind::Operation;
  bool isFree = false;     // It takes no time, since the machine has no instruction for it.
  bool isUniform = false;  // It runs once for the warp, on the uniform datapath.
  bool isSchedulingBarrier = false;  // The scheduler moves nothing across it.
  bool diverges = false;             // It is a branch that a warp's lanes may take differently.
  bool isOnSlowPath = false;         // It issues only for rare operands.
  uint8_t temporaries = 0;  // Its machine ops need this many registers for intermediate values.
  uint16_t machineOp = UopInfo::kFree;
  const OperationInfo* op = nullptr;
  const InstructionRule* timedAs = nullptr;  // If set, this replaces its operation's rule.
  Operand guard;
  Operands defs;
  Operands uses;
  // A guarded write leaves the other lanes as they were, so it also reads its destinations. This
  // holds that old value for each def, or is empty. Outside SSA form an entry is the def itself, or
  // kUndefined if the other lanes never read the register.
  Operands oldValues;
  std::array<int32_t, 2> offsets{};
  PtxLocation origin;
  SmallVector<PtxLocation> absorbed;  // the further PTX instructions that were fused into it

  bool isGuarded() const { return guard != kTrue; }
  bool isTerminator() const { return kind >= NodeKind::Jump; }
  Form form() const { return kind == NodeKind::Operation ? op->form : Form::Other; }
  bool is(isa::Opcode opcode) const {
    return kind == NodeKind::Operation && op->opcode() == opcode;
  }
  Behaviour behaviour() const;
  bool readsClock() const;
  bool isLoadOrStore() const { return is(isa::Opcode::Ld) || is(isa::Opcode::St); }
  // Whether it is a global or generic load, whose latency may be hundreds of cycles.
  bool loadsFromAfar() const { return behaviour() == Behaviour::Load && op->hasWideAddress(); }
  bool isAtomic() const {
    return kind == NodeKind::Operation && op->traits().family == isa::Family::Atomic;
  }
  bool isLoadStoreOrAtomic() const { return isLoadOrStore() || isAtomic(); }
  // `bar` and `barrier` are two spellings of a thread block's numbered barriers.
  bool isNumberedBarrier() const { return is(isa::Opcode::Bar) || is(isa::Opcode::Barrier); }
  // Whether it stands for a call of a function such as vprintf or malloc.
  bool callsBuiltIn() const {
    return kind == NodeKind::Intrinsic && offsets[1] >= static_cast<int32_t>(Intrinsic::Printf);
  }
  bool dividesWideIntegers() const {
    return (is(isa::Opcode::Div) || is(isa::Opcode::Rem)) && isa::isInteger(op->type()) &&
           isa::bitsOf(op->type()) == 64 && !timedAs;
  }
  // Records that this node now does the other's work too, for listings and profiles.
  void absorb(const Node& other);

  // Visits the registers that it reads.
  template <typename Visit>
  void forEachRead(Visit visit) {
    if (isRegister(guard)) visit(guard);
    for (Operands* list : {&uses, &oldValues}) {
      for (Operand& operand : *list) {
        if (isRegister(operand)) visit(operand);
      }
    }
  }
};

struct Block {
  std::vector<Node*> nodes;  // the phis first, and the terminator last
  BlockList successors;
  BlockList predecessors;  // in ascending order
  uint32_t loop = kNone;   // the header of the innermost loop around it
  uint32_t loopDepth = 0;
  // Its number in the last depth-first search of orderBlocks. The next search follows these
  // numbers, so that it picks the same header for a loop with several entries.
  uint32_t searchNumber = kNone;
  bool noUnroll = false;     // It is under a .pragma "nounroll".
  bool isDivergent = false;  // Part of a warp may run it alone.

  Node& terminator() const { return *nodes.back(); }
};

// The calling convention has fixed rows, with the ids from 1 to Routine::fixedRows. They hold the
// return address, the frame address, and then the arguments or results. They are the same rows in
// every routine of a kernel.
inline constexpr Operand kLinkRow = Operand::row(1);
inline constexpr Operand kFrameRow = Operand::row(2);
inline constexpr uint32_t kFirstArgumentId = 3;

class Routine {
 public:
  Routine(uint32_t function, uint32_t fixedRows)
      : function(function), fixedRows(fixedRows), idCount_(fixedRows + 1) {}

  uint32_t function;
  uint32_t fixedRows;
  uint32_t frameBytes = 0;
  std::vector<Block> blocks;  // the entry first
  uint32_t spillBytes = 0;

  uint32_t idCount() const { return idCount_; }
  uint32_t newIds(uint32_t count) { return (idCount_ += count) - count; }
  Operand newRow() { return Operand::row(newIds(1)); }
  Operand newPredicate() { return Operand::predicate(newIds(1)); }
  Operand newLike(Operand operand) { return operand.isPredicate() ? newPredicate() : newRow(); }
  void resetIds() { idCount_ = fixedRows + 1; }
  bool isFixed(Operand operand) const { return operand.index() <= fixedRows; }

  Node* newNode(NodeKind kind, PtxLocation origin);
  uint32_t newBlock();

  size_t nodeCount() const;
  template <typename Visit>
  void forEachNode(Visit visit) const {
    for (const Block& block : blocks) {
      for (Node* node : block.nodes) visit(*node);
    }
  }
  // In SSA form, these give for each id the node that defines it, and how often it is read.
  std::vector<Node*> definitions() const;
  std::vector<uint32_t> useCounts() const;

 private:
  uint32_t idCount_;
  // This arena owns the nodes. A chunk never grows past its capacity, so nodes never move.
  std::vector<std::vector<Node>> chunks_;
};

}  // namespace heddle::sim::decode
