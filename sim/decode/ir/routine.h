#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/decode/ir/operation_table.h"
#include "sim/decode/ir/small_vector.h"
#include "sim/model/program.h"
#include "sim/model/uop.h"

// The decoder's form of a function. Operands are virtual: rows and predicates share one range of
// ids, and constants index the kernel's pool.
namespace heddle::sim::decode {

using Operands = SmallVector<Operand>;
using BlockList = SmallVector<uint32_t>;

inline constexpr uint32_t kNone = ~uint32_t{0};
// What a register holds before its first write. Only phis and `keeps` carry it.
inline constexpr Operand kUndefined = Operand::row(0);
inline constexpr Operand kTrue = Operand::always();
inline constexpr Operand kFalse = Operand::predicate(0, true);

constexpr bool isRegister(Operand operand) { return !operand.isConstant() && operand.index() != 0; }
constexpr Operand negated(Operand predicate) {
  return Operand::predicate(predicate.index(), !predicate.isNegated());
}
// `value` in place of the register that `use` names, keeping the use's negation.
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

// A PTX instruction.
struct Place {
  uint32_t function = 0;
  uint32_t instruction = 0;
  bool operator==(const Place&) const = default;
};

enum class NodeKind : uint8_t {
  Operation,
  Move,
  Phi,         // one use for each predecessor
  Special,     // offsets: the isa::SpecialRegister and its component
  CountBlock,  // offsets[0]: index in Program::ptxBlocks
  Intrinsic,   // offsets[1]: which; offsets[0]: its own
  Enter,       // defines the return address, the frame's address and the parameters
  Call,        // see CallLayout
  Delay,       // only takes time
  // In SSA form, these move a value out of and into a register that has no phis. offsets[0]: which.
  ReadPinned,
  WritePinned,
  // Each block ends in one of these.
  Jump,
  Branch,  // to the first successor where the guard holds, else to the second
  Table,   // to the successor that its use selects
  Return,  // uses what Enter defined, with the results in place of the parameters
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
  bool isFree = false;      // the machine has no instruction for it
  bool isUniform = false;   // runs once for the warp, on the uniform datapath
  bool isFence = false;     // the scheduler moves nothing across it
  bool diverges = false;    // a branch at which lanes may part
  uint8_t temporaries = 0;  // registers that its sequence of machine ops needs for itself
  uint16_t machineOp = UopInfo::kFree;
  const OperationInfo* op = nullptr;
  const InstructionRule* timedAs = nullptr;  // in place of its operation's rule
  Operand guard;
  Operands defs;
  Operands uses;
  // For each def, the value that lanes which fail the guard keep; or empty. After SSA an entry is
  // the def itself, or kUndefined if those lanes do not need the register.
  Operands keeps;
  std::array<int32_t, 2> offsets{};
  Place origin;
  SmallVector<Place> absorbed;  // further instructions whose work it does

  bool isGuarded() const { return guard != kTrue; }
  bool isTerminator() const { return kind >= NodeKind::Jump; }
  Form form() const { return kind == NodeKind::Operation ? op->form : Form::Other; }
  bool is(isa::Opcode opcode) const {
    return kind == NodeKind::Operation && op->opcode() == opcode;
  }
  Behaviour behaviour() const;
  bool readsClock() const;
  // A load, store or atomic, however ordered.
  bool isScalarAccess() const;
  void absorb(const Node& other);

  // Visits the registers that it reads.
  template <typename Visit>
  void forEachRead(Visit visit) {
    if (isRegister(guard)) visit(guard);
    for (Operands* list : {&uses, &keeps}) {
      for (Operand& operand : *list) {
        if (isRegister(operand)) visit(operand);
      }
    }
  }
};

struct Block {
  std::vector<Node*> nodes;  // phis first
  BlockList successors;
  BlockList predecessors;
  uint32_t loop = kNone;  // the first block of the innermost loop around it
  uint32_t loopDepth = 0;
  uint32_t searchNumber =
      kNone;                 // from the last orderBlocks, so that the next finds the same loops
  bool keepsRolled = false;  // .pragma "nounroll"

  Node& terminator() const { return *nodes.back(); }
};

// Registers with ids from 1 carry what one routine hands to another, and are never allocated.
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
  std::vector<Block> blocks;     // the entry first
  std::vector<Node*> slowPaths;  // machine code for rare operands, which is listed but never runs

  uint32_t idCount() const { return idCount_; }
  uint32_t newIds(uint32_t count) { return (idCount_ += count) - count; }
  Operand newRow() { return Operand::row(newIds(1)); }
  Operand newPredicate() { return Operand::predicate(newIds(1)); }
  Operand newLike(Operand operand) { return operand.isPredicate() ? newPredicate() : newRow(); }
  void resetIds() { idCount_ = fixedRows + 1; }
  bool isFixed(Operand operand) const { return operand.index() <= fixedRows; }

  Node* newNode(NodeKind kind, Place origin);
  uint32_t newBlock();

  size_t nodeCount() const;
  template <typename Visit>
  void forEachNode(Visit visit) const {
    for (const Block& block : blocks) {
      for (Node* node : block.nodes) visit(*node);
    }
  }
  // In SSA form, for each id: the node that defines it, and how often it is read.
  std::vector<Node*> definitions() const;
  std::vector<uint32_t> useCounts() const;

 private:
  uint32_t idCount_;
  std::vector<std::vector<Node>> chunks_;  // each twice the size of the last, so nodes never move
};

}  // namespace heddle::sim::decode
