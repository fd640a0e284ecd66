#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "sim/decode/ir/builder.h"
#include "sim/decode/optimizing/evaluate.h"
#include "sim/decode/optimizing/passes.h"

// Models how ptxas unrolls a small counted loop of one block. The loop becomes a loop of four
// iterations at a time, then a block of two, and then the loop as it was.
//   do B while (c)   becomes   while (4 remain) BBBB; if (2 remain) BB; while (any remains) B
// A warp enters an unrolled part only if all its active lanes can, so the PTX's blocks still run
// with the same masks. A loop with a small, constant number of trips is unrolled completely.
namespace heddle::sim::decode {
namespace {

using isa::Opcode;

// The induction variable: `step` adds a constant to it, and then `test` decides whether to go on.
struct Counter {
  const Node* step;
  const Node* test;
};

// Returns the size in machine ops, before fusion, of a loop of one block with no barrier, atomic,
// collective, call, clock read or slow path. For any other block it returns nothing.
std::optional<size_t> sizeOfLoop(const Block& block, uint32_t index) {
  if (block.noUnroll || block.terminator().kind != NodeKind::Branch ||
      std::ranges::count(block.successors, index) == 0) {
    return std::nullopt;
  }
  size_t size = 0;
  for (const Node* node : block.nodes) {
    if (node->kind == NodeKind::Operation) {
      if ((node->op->behaviour >= Behaviour::Collective && !node->isLoadOrStore()) ||
          node->op->slowPath) {
        return std::nullopt;
      }
      size += node->op->rule ? node->op->rule->machineOps.size() : 1;
    } else if (node->kind == NodeKind::Call || node->kind == NodeKind::Intrinsic ||
               node->readsClock()) {
      return std::nullopt;
    }
  }
  return size;
}

// Unrolling gains most where it lets global loads overlap, so a loop without one must be half as
// long. ptxas counts each such load twice.
bool isWorthFourCopies(const Context& context, const Block& block, size_t size) {
  const size_t loads = std::ranges::count_if(block.nodes, &Node::loadsFromAfar);
  return size + loads <= context.config.decoder.maxUnrolled / (loads == 0 ? 2 : 1);
}

// A loop is unrolled completely if that gives at most this many machine ops.
size_t mostUnrolledCompletely(const Context& context) {
  return size_t{10} * context.config.decoder.maxUnrolled;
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

// Returns the constant that the only way into the loop leaves in the register, if it does.
std::optional<uint32_t> valueOnEntry(const Context& context, const Routine& routine, uint32_t loop,
                                     Operand value) {
  if (!isRegister(value)) return context.valueOf(value);
  const BlockList& predecessors = routine.blocks[loop].predecessors;
  if (predecessors.size() != 2 || predecessors[0] >= loop) return std::nullopt;
  for (const Node* node : std::views::reverse(routine.blocks[predecessors[0]].nodes)) {
    if (std::ranges::count(node->defs, value) == 0) continue;
    if (node->kind != NodeKind::Move || node->isGuarded()) break;
    return context.valueOf(node->uses[0]);
  }
  return std::nullopt;
}

// Runs a 32-bit counter through the loop, and returns its trips if there are at most `most`.
std::optional<size_t> countTrips(const Context& context, const Routine& routine, uint32_t loop,
                                 Counter counter, size_t most) {
  const Block& block = routine.blocks[loop];
  const Operand own = counter.step->defs[0];
  if (counter.step->form() != Form::Add || counter.test->uses.size() != 2) return std::nullopt;
  const size_t side = counter.test->uses[0] == own ? 0 : 1;
  const auto start = valueOnEntry(context, routine, loop, own);
  const auto bound = context.valueOf(counter.test->uses[1 - side]);
  if (!start || !bound) return std::nullopt;
  const bool goesOnIf = (block.successors[0] == loop) != block.terminator().guard.isNegated();
  std::array<uint32_t, 6> words{};
  words[side] = *start;
  words[1 - side] = *bound;
  for (size_t trips = 1; trips <= most; ++trips) {
    words[side] += *context.valueOf(counter.step->uses[1]);
    const std::optional<bool> holds = evaluateComparison(counter.test->op->operation, words);
    if (!holds) break;
    if (*holds != goesOnIf) return trips;
  }
  return std::nullopt;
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

  void unrollCompletely(size_t trips) {
    copyBody(trips);
    builder_.add(NodeKind::Jump);
    builder_.fill(routine_.blocks[loop_]);
    routine_.blocks[loop_].successors = {exit_};
  }

  void unrollByFour() {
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
    const auto size = sizeOfLoop(routine.blocks[index], index);
    if (size && 2 * *size <= mostUnrolledCompletely(context)) return true;
  }
  return false;
}

void unrollLoops(Context& context, Routine& routine) {
  // Complete unrolling adds at most this many nodes to a function, to bound the decoder's work.
  size_t room = 1 << 16;
  const size_t count = routine.blocks.size();
  for (uint32_t index = 0; index < count; ++index) {
    const Block& block = routine.blocks[index];
    const auto size = sizeOfLoop(block, index);
    if (!size || 2 * *size > mostUnrolledCompletely(context)) continue;
    const auto counter = findCounter(context, block);
    if (!counter) continue;
    const size_t mostTrips =
        std::min(mostUnrolledCompletely(context) / *size, room / block.nodes.size());
    if (const auto trips = countTrips(context, routine, index, *counter, mostTrips)) {
      room -= std::min<size_t>(room, *trips * block.nodes.size());
      Unroller(context, routine, index, *counter).unrollCompletely(*trips);
    } else if (isWorthFourCopies(context, block, *size)) {
      Unroller(context, routine, index, *counter).unrollByFour();
    }
  }
}

}  // namespace heddle::sim::decode
