#include <algorithm>
#include <optional>
#include <utility>

#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/passes.h"

// Models how ptxas unrolls a small counted loop of one block. The loop becomes a loop of four
// iterations at a time, then a block of two, and then the loop as it was.
//   do B while (c)   becomes   while (4 remain) BBBB; if (2 remain) BB; while (any remains) B
// A warp enters an unrolled part only if all its active lanes can, so the PTX's blocks still run
// with the same masks.
namespace heddle::sim::decode {
namespace {

using isa::Opcode;

// The induction variable: `step` adds a constant to it, and then `test` decides whether to go on.
struct Counter {
  const Node* step;
  const Node* test;
};

// A candidate is a loop of one small block with no barrier, atomic, collective, call, clock read or
// slow path. Its size is counted in machine ops, before fusion.
bool isCandidate(const Context& context, const Block& block, uint32_t index) {
  if (block.noUnroll || block.terminator().kind != NodeKind::Branch ||
      std::ranges::count(block.successors, index) == 0) {
    return false;
  }
  size_t size = 0;
  for (const Node* node : block.nodes) {
    if (node->kind == NodeKind::Operation) {
      if ((node->op->behaviour >= Behaviour::Collective && !node->isLoadOrStore()) ||
          node->op->slowPath) {
        return false;
      }
      size += node->op->rule ? node->op->rule->machineOps.size() : 1;
    } else if (node->kind == NodeKind::Call || node->kind == NodeKind::Intrinsic ||
               node->readsClock()) {
      return false;
    }
  }
  return size <= context.config.decoder.maxUnrolled;
}

// Requires the branch to test a `setp` of the counter against a value that the loop does not
// change.
std::optional<Counter> findCounter(const Context& context, const Block& block) {
  const auto writesOf = [&](Operand value) {
    std::vector<size_t> places;
    for (size_t i = 0; i < block.nodes.size() && isRegister(value); ++i) {
      if (std::ranges::count(block.nodes[i]->defs, value.index(), &Operand::index) != 0) {
        places.push_back(i);
      }
    }
    return places;
  };
  const auto tests = writesOf(block.terminator().guard);
  if (tests.size() != 1) return std::nullopt;
  const Node* test = block.nodes[tests[0]];
  if (!test->is(Opcode::Setp) || test->isGuarded() || test->op->shape.widths.size() != 3 ||
      test->defs.size() != 1 || isa::isFloat(test->op->type())) {
    return std::nullopt;
  }
  const Node* step = nullptr;
  for (const Operand use : test->uses) {
    const auto writes = writesOf(use);
    if (writes.empty()) continue;
    if (writes.size() > 1 || writes[0] > tests[0] || (step && step != block.nodes[writes[0]])) {
      return std::nullopt;
    }
    step = block.nodes[writes[0]];
  }
  if (!step || step->isGuarded() || (step->form() != Form::Add && step->form() != Form::Add64)) {
    return std::nullopt;
  }
  const auto addend = step->uses.begin() + std::ssize(step->defs);
  const auto isImmediate = [&](Operand use) { return context.valueOf(use).has_value(); };
  const bool advances = std::equal(step->uses.begin(), addend, step->defs.begin()) &&
                        std::all_of(addend, step->uses.end(), isImmediate);
  return advances ? std::optional(Counter{step, test}) : std::nullopt;
}

class Unroller {
 public:
  Unroller(Context& context, Routine& routine, uint32_t loop, Counter counter)
      : routine_(routine),
        builder_(context, routine),
        loop_(loop),
        counter_(counter),
        body_(routine.blocks[loop].nodes) {
    const auto& successors = routine.blocks[loop].successors;
    continues_ = successors[0] == loop ? body_.back()->guard : negated(body_.back()->guard);
    exit_ = successors[successors[0] == loop ? 1 : 0];
    builder_.origin = body_.back()->origin;
    body_.pop_back();
  }

  void run() {
    const uint32_t tryFour = routine_.newBlock();
    const uint32_t four = routine_.newBlock();
    const uint32_t afterFour = routine_.newBlock();
    const uint32_t tryTwo = routine_.newBlock();
    const uint32_t two = routine_.newBlock();
    routine_.blocks[tryFour].searchNumber = routine_.blocks[loop_].searchNumber;
    for (const uint32_t predecessor : routine_.blocks[loop_].predecessors) {
      if (predecessor == loop_) continue;
      std::ranges::replace(routine_.blocks[predecessor].successors, loop_, tryFour);
    }
    branch(tryFour, allHaveTrips(4, kTrue), four, tryTwo);
    copyBody(4);
    branch(four, allHaveTrips(4, continues_), four, afterFour);
    branch(afterFour, continues_, tryTwo, exit_);
    branch(tryTwo, allHaveTrips(2, kTrue), two, loop_);
    copyBody(2);
    branch(two, continues_, loop_, exit_);
    routine_.blocks[exit_].predecessors.push_back(afterFour);
    routine_.blocks[exit_].predecessors.push_back(two);
  }

 private:
  void copyBody(unsigned times) {
    for (unsigned i = 0; i < times; ++i) {
      for (const Node* node : body_) *builder_.add(node->kind) = *node;
    }
  }

  // Returns whether every active lane has this many iterations left. It runs the loop's own step
  // and test ahead, which is right even if the counter wraps. The machine only compares the
  // remaining count once, so all of this takes the time of one comparison.
  Operand allHaveTrips(unsigned trips, Operand hasFirst) {
    const size_t first = builder_.nodes.size();
    const Operands& counter = counter_.step->defs;
    Operands value = counter;
    Operand all = hasFirst;
    for (unsigned trip = 1; trip < trips; ++trip) {
      Operands uses = counter_.step->uses;
      std::ranges::copy(value, uses.begin());
      for (Operand& row : value) row = routine_.newRow();
      builder_.write(counter_.step->op, value, uses);
      uses = counter_.test->uses;
      for (size_t i = 0; i < counter.size(); ++i) std::ranges::replace(uses, counter[i], value[i]);
      const Operand holds = routine_.newPredicate();
      builder_.write(counter_.test->op, {holds}, uses);
      all = builder_.predicate(Form::PredicateAnd, {all, substituted(continues_, holds)});
    }
    for (size_t i = first; i < builder_.nodes.size(); ++i) builder_.nodes[i]->isFree = true;
    const Operand result = builder_.predicate(Form::VoteAll, {all});
    builder_.nodes.back()->timedAs = counter_.test->op->rule;
    return result;
  }

  void branch(uint32_t block, Operand condition, uint32_t taken, uint32_t otherwise) {
    builder_.add(NodeKind::Branch)->guard = condition;
    builder_.fill(routine_.blocks[block]);
    routine_.blocks[block].successors = {taken, otherwise};
  }

  Routine& routine_;
  Builder builder_;
  uint32_t loop_;
  uint32_t exit_ = 0;
  Counter counter_;
  Operand continues_;
  std::vector<Node*> body_;
};

}  // namespace

bool mayUnroll(const Context& context, const Routine& routine) {
  for (uint32_t index = 0; index < routine.blocks.size(); ++index) {
    if (isCandidate(context, routine.blocks[index], index)) return true;
  }
  return false;
}

void unrollLoops(Context& context, Routine& routine) {
  const size_t count = routine.blocks.size();
  for (uint32_t index = 0; index < count; ++index) {
    if (!isCandidate(context, routine.blocks[index], index)) continue;
    if (const auto counter = findCounter(context, routine.blocks[index])) {
      Unroller(context, routine, index, *counter).run();
    }
  }
}

}  // namespace heddle::sim::decode
