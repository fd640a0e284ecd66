#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "sim/decode/analyses/control_flow.h"
#include "sim/decode/fitting/passes.h"
#include "sim/decode/ir/builder.h"
#include "sim/decode/ir/ptx.h"
#include "sim/model/relocatable.h"

// Adds the instructions with which ptxas brings constants into registers. A micro-op can read any
// number of constants, but a machine instruction has room for only one, and a memory access for
// none. Without `constant_operands`, even that one needs a load unless it is a short immediate.
//   fma.rn.f32 d, a, 2.0, 3.0   becomes   MOV; FFMA
// Loading is cheaper than keeping a register, so ptxas loads a constant again for each distant use.
// The added nodes only take an issue slot and a unit. Nothing waits for them, and they hold no
// register. The pass also adds a kernel's prologue, and the base addresses of shared variables.
namespace heddle::sim::decode {
namespace {

using isa::Opcode;

// A 64-bit constant stays in its registers for this many nodes after a use.
constexpr size_t kStaysLoaded = 48;
// An innermost loop keeps its 64-bit constants in registers if it has at most this many.
constexpr size_t kMostHoisted = 4;

bool accessesMemory(const Node& node) {
  return node.kind == NodeKind::Operation && node.op->shape.addresses[0].rows != 0;
}

// A constant that some node needs in a register.
struct Need {
  uint64_t constant = 0;  // an operand's index, or a shared variable's address on the host
  std::string_view rule;
  unsigned instructions = 1;
  bool isWide = false;
  bool isSharedBase = false;
};

class ConstantLoader {
 public:
  ConstantLoader(Context& context, Routine& routine)
      : context_(context),
        routine_(routine),
        builder_(context, routine),
        dominators_(routine),
        isRelocatable_(isRelocatable(context.module.functions[routine.function])) {}

  void run() {
    findLoopsThatReload();
    const InstructionRule* beforeGlobalAccess =
        losesUniformRegisters() ? context_.rules.named("global_base_again") : nullptr;
    const InstructionRule* beforeFence =
        isRelocatable_ && usesSharedMemory() ? context_.rules.named("shared_fence") : nullptr;
    bool usesGlobal = false;
    std::vector<Node*> nodes;
    for (block_ = 0; block_ < routine_.blocks.size(); ++block_) {
      nodes.clear();
      for (Node* node : routine_.blocks[block_].nodes) {
        builder_.origin = node->origin;
        forEachNeed(*node, [&](const Need& need) { load(*node, need); });
        if (accessesMemory(*node) && node->op->hasWideAddress()) {
          usesGlobal = true;
          builder_.delay(beforeGlobalAccess);
        }
        if (node->is(Opcode::Membar) || node->is(Opcode::Fence)) builder_.delay(beforeFence);
        for (Node* added : std::exchange(builder_.nodes, {})) nodes.push_back(added);
        nodes.push_back(node);
        place_ += node->isFree || node->isOnSlowPath ? 0 : 1;
        if (mayCall(*node)) lastCall_ = ++place_;
      }
      routine_.blocks[block_].nodes = nodes;
    }
    if (!context_.module.functions[routine_.function].isKernel) return;
    builder_.origin = {routine_.function, 0};
    builder_.delay(context_.rules.named("enter"));
    if (usesGlobal) builder_.delay(context_.rules.named("global_base"));
    builder_.insertInto(routine_.blocks[0], 0);
  }

 private:
  struct Loaded {
    uint32_t block = 0;
    size_t lastUse = 0;
    uint32_t hoistedFrom = kNone;  // the loop for the whole of which it is kept
    Operand guard;                 // It is loaded only where this holds.
  };

  // ptxas keeps no constant across a call by the full convention, even one that is seldom made.
  bool mayCall(const Node& node) const {
    const bool callsRoutine = node.isOnSlowPath || node.dividesWideIntegers();
    return node.kind == NodeKind::Call || (callsRoutine && isRelocatable_);
  }

  // A function that was compiled apart may change any uniform register.
  bool losesUniformRegisters() const {
    bool calls = false;
    routine_.forEachNode([&](const Node& node) {
      calls |= node.kind == NodeKind::Call || node.dividesWideIntegers();
    });
    return calls && isRelocatable_;
  }

  bool usesSharedMemory() const {
    bool uses = false;
    routine_.forEachNode([&](const Node& node) {
      uses |= node.isLoadOrStore() && node.op->has(isa::Modifier::Shared);
    });
    return uses;
  }

  void findLoopsThatReload() {
    std::unordered_map<uint32_t, std::unordered_set<uint64_t>> wideConstants;
    for (uint32_t index = 0; index < routine_.blocks.size(); ++index) {
      const uint32_t loop = routine_.blocks[index].loop;
      if (loop == kNone) continue;
      // A loop's header comes after that of the loop around it.
      if (loop == index) reloads_.insert(routine_.blocks[dominators_.parent(loop)].loop);
      for (const Node* node : routine_.blocks[index].nodes) {
        if (mayCall(*node)) loopsWithCalls_.insert(loop);
        forEachNeed(*node, [&](const Need& need) {
          if (need.isWide) wideConstants[loop].insert(need.constant);
        });
      }
      if (wideConstants[loop].size() > kMostHoisted) reloads_.insert(loop);
    }
  }

  // The address of a shared variable has been folded away, so this looks at the PTX for its uses.
  template <typename Visit>
  void forEachSharedBase(const PtxBlock& block, Visit visit) const {
    const isa::Function& function = context_.module.functions[block.function];
    for (const isa::Instruction& instruction :
         std::span(function.body().instructions)
             .subspan(block.firstInstruction, block.instructionCount)) {
      forEachVariable(context_.module, function, instruction,
                      [&](const isa::Variable& variable, auto) {
                        if (variable.space != isa::StateSpace::Shared) return;
                        visit(Need{.constant = reinterpret_cast<uintptr_t>(&variable),
                                   .rule = "shared_base",
                                   .isSharedBase = true});
                      });
    }
  }

  template <typename Visit>
  void forEachNeed(const Node& node, Visit visit) const {
    if (node.kind == NodeKind::CountBlock)
      forEachSharedBase(context_.ptxBlocks[node.offsets[0]], visit);
    if (node.kind != NodeKind::Operation || node.op->convergent) return;
    const bool memory = accessesMemory(node);
    if (!memory && node.op->behaviour != Behaviour::Pure) return;
    // Truth tables, byte selectors, bit positions and fused shifts have instruction fields of their
    // own.
    const bool hasFields = node.is(Opcode::Lop3) || node.is(Opcode::Bfe) || node.is(Opcode::Bfi) ||
                           node.form() == Form::Prmt || node.timedAs;
    const bool readsBank = context_.config.decoder.constantOperands;
    const bool isWideInteger = isWideArithmetic(node.form());
    const bool takesDoubles =
        !memory && node.op->operation.types[node.is(Opcode::Cvt) ? 1 : 0] == isa::Type::F64;
    // The base of an array leaves no room for the size of its elements.
    const bool indexes =
        (node.form() == Form::MadWideS || node.form() == Form::MadWideU) && !node.timedAs;
    if (readsBank && indexes && context_.valueOf(node.uses[1]) && node.uses[2].isConstant())
      visit(Need{node.uses[1].index(), "move"});
    bool hasRoom = !memory;
    // A constant 32-bit address fits in the instruction's offset.
    const size_t first = memory && node.op->shape.addresses[0].rows == 1 ? 1 : 0;
    for (size_t i = first; i < node.uses.size(); ++i) {
      const Operand use = node.uses[i];
      if (!use.isConstant()) continue;
      const std::optional<uint32_t> value = context_.valueOf(use);
      const bool isPair =
          i + 1 < node.uses.size() && (value ? takesDoubles : isNextWord(use, node.uses[i + 1]));
      const bool isWide = isPair && (takesDoubles || isWideInteger || memory);
      if (isWide) ++i;
      // Zero is free, since the machine has a register that always holds it.
      const bool isZero = value == 0U && context_.valueOf(node.uses[i]) == 0U;
      if (isZero || (value && (node.isFree || isWideInteger || (hasFields && !memory)))) continue;
      const bool fits = std::exchange(hasRoom, false);
      if (!value) {
        // One load brings both words of an aligned pair.
        if (!fits || !readsBank) visit(Need{bankPairOf(use), "constant", 1, isWide});
      } else if (!isWide) {
        if (!fits) visit(Need{use.index(), "move"});
      } else if (!fits || (!readsBank && value != 0U)) {
        // A 64-bit immediate fits only if its low word is zero, or the constant bank holds it.
        const Operand telling = value == 0U ? node.uses[i] : use;
        visit(Need{telling.index(), fits && context_.config.decoder.uniform ? "uniform" : "move", 2,
                   true});
      }
    }
  }

  // Gives the two words of an aligned pair in a constant bank one number, apart from all indices.
  uint32_t bankPairOf(Operand word) const {
    const auto [kind, offset] = context_.constants()[word.index()];
    const bool isInPair =
        kind == Constant::Kind::ParameterWord || kind == Constant::Kind::ConstWord;
    return 1U << 31 | static_cast<uint32_t>(kind) << 24 | (isInPair ? offset / 8 : offset);
  }

  bool isNextWord(Operand first, Operand second) const {
    const auto [kind, offset] = context_.constants()[first.index()];
    return second.isConstant() && offset % 8 == 0 &&
           context_.constants()[second.index()] == Constant{kind, offset + 4};
  }

  // Whether ptxas brings the constant in again in each trip of the present block's loop. Uniform
  // registers do not last through divergent code, and a move is not worth a register there.
  bool isReloaded(const Node& user, const Need& need) const {
    const Block& block = routine_.blocks[block_];
    if (need.isSharedBase) return block.isDivergent;
    if (loopsWithCalls_.contains(block.loop)) return true;
    if (need.isWide) return reloads_.contains(block.loop);
    return need.rule == "move" && !accessesMemory(user);
  }

  bool isStillLoaded(const Loaded& loaded, const Node& user, const Need& need) const {
    if (!dominators_.dominates(loaded.block, block_)) return false;
    if (loaded.guard != kTrue && loaded.guard != user.guard) return false;
    const uint32_t loop = routine_.blocks[block_].loop;
    if (loop != kNone && loaded.hoistedFrom == loop) return true;
    if (loaded.lastUse < lastCall_ && !need.isSharedBase) return false;
    if (!need.isWide && !isReloaded(user, need)) return true;
    return (!need.isWide || place_ - loaded.lastUse <= kStaysLoaded) &&
           routine_.blocks[loaded.block].loop == loop;
  }

  // In a loop, an unguarded user's load is hoisted in front of the innermost loop.
  void load(const Node& user, const Need& need) {
    const auto [entry, added] = loaded_.try_emplace(need.constant);
    Loaded& loaded = entry->second;
    const bool isThere = !added && isStillLoaded(loaded, user, need);
    loaded.lastUse = place_;
    if (isThere) return;
    const uint32_t loop = routine_.blocks[block_].loop;
    const bool hoists = loop != kNone && !user.isGuarded() && !isReloaded(user, need);
    loaded = {hoists ? dominators_.parent(loop) : block_, place_, hoists ? loop : kNone,
              need.isSharedBase ? kTrue : user.guard};
    std::vector<Node*> pending = std::exchange(builder_.nodes, {});
    if (need.isSharedBase) addSharedWindow(loaded.block);
    for (unsigned i = 0; i < need.instructions; ++i)
      builder_.delay(context_.rules.named(need.rule));
    if (hoists) {
      Block& before = routine_.blocks[loaded.block];
      builder_.insertInto(before, before.nodes.size() - 1);
    }
    builder_.nodes.insert(builder_.nodes.begin(), pending.begin(), pending.end());
  }

  // A block reads the start of the shared window once, for all the variables that it places.
  void addSharedWindow(uint32_t block) {
    if (std::exchange(windowReadIn_, block) != block)
      builder_.delay(context_.rules.named("shared_window"));
    if (isRelocatable_) builder_.delay(context_.rules.named("relocation"));
  }

  Context& context_;
  Routine& routine_;
  Builder builder_;
  Dominators dominators_;
  bool isRelocatable_;
  std::unordered_set<uint32_t> loopsWithCalls_;
  size_t lastCall_ = 0;
  uint32_t windowReadIn_ = kNone;
  std::unordered_map<uint64_t, Loaded> loaded_;
  std::unordered_set<uint32_t> reloads_;  // the loops that load their 64-bit constants in each trip
  uint32_t block_ = 0;
  size_t place_ = 0;
};

}  // namespace

void loadConstants(Context& context, Routine& routine) { ConstantLoader(context, routine).run(); }

}  // namespace heddle::sim::decode
