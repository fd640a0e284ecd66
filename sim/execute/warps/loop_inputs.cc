#include "sim/execute/warps/loop_inputs.h"

#include <algorithm>
#include <set>
#include <span>

namespace heddle::sim {
namespace {

constexpr uint32_t kLongestLoop = 256;

// Liveness, counting only the uses that matter. A loop's micro-ops are adjacent.
class LoopSlice {
 public:
  LoopSlice(std::span<const Uop> uops, uint32_t head, uint32_t end)
      : uops_(uops), head_(head), end_(end), needed_(end - head + 1), matters_(end - head) {}

  std::optional<std::vector<Operand>> inputs() {
    for (bool changed = true; changed;) {
      changed = false;
      for (uint32_t at = end_; at-- > head_;) changed |= update(at);
    }
    for (uint32_t at = head_; at < end_; ++at) {
      if (matters_[at - head_] && isUnpredictable(uops_[at])) return std::nullopt;
    }
    std::vector<Operand> operands;
    for (const auto& [isPredicate, index] : needed_.front())
      operands.push_back(isPredicate ? Operand::predicate(index) : Operand::row(index));
    return operands;
  }

 private:
  using Register = std::pair<bool, uint32_t>;
  static Register registerOf(Operand operand) { return {operand.isPredicate(), operand.index()}; }
  static bool isBranch(const Uop& uop) { return uop.is(Intrinsic::Branch); }
  static bool isUnpredictable(const Uop& uop) {
    return uop.is(Intrinsic::ReadClock) || uop.is(Intrinsic::Call) ||
           uop.is(Intrinsic::CallIndirect) || uop.is(Intrinsic::BranchTable);
  }
  bool contains(uint32_t at) const { return at >= head_ && at < end_; }

  // Whether a branch leaves the loop, or chooses between paths on which something matters.
  bool branchMatters(uint32_t at) const {
    const auto target = static_cast<uint32_t>(uops_[at].offsets[0]);
    if (!contains(target) || (at + 1 == end_ && uops_[at].guard != Operand::always())) return true;
    // The paths have met by the furthest place that any branch between leads to.
    uint32_t first = at + 1;
    uint32_t meeting = at + 1;
    for (uint32_t next = at; next < meeting; ++next) {
      if (!isBranch(uops_[next])) continue;
      const auto to = static_cast<uint32_t>(uops_[next].offsets[0]);
      if (contains(to)) meeting = std::max(meeting, to == head_ ? end_ : to);
      if (to > head_ && to < first) first = to;
    }
    for (uint32_t next = first; next < meeting; ++next) {
      if (next != at && matters_[next - head_]) return true;
    }
    return false;
  }

  bool update(uint32_t at) {
    const Uop& uop = uops_[at];
    std::set<Register> needed = needed_[at + 1 - head_];
    bool matters = uop.handler != nullptr && uop.effect != Effect::Compute &&
                   !uop.is(Intrinsic::ReadClock) && !uop.is(isa::Opcode::Nanosleep);
    if (isBranch(uop)) {
      const auto target = static_cast<uint32_t>(uop.offsets[0]);
      if (uop.guard == Operand::always()) needed.clear();
      if (contains(target))
        needed.insert(needed_[target - head_].begin(), needed_[target - head_].end());
      matters = !contains(target) || (uop.guard != Operand::always() && branchMatters(at));
    }
    for (unsigned i = 0; uop.handler != nullptr && i < uop.destinationCount; ++i) {
      const Register written = registerOf(uop.destination(i));
      matters |= needed.contains(written);
      if (uop.guard == Operand::always()) needed.erase(written);
    }
    for (unsigned i = 0; matters && i <= uop.sourceCount; ++i) {
      const Operand read = i < uop.sourceCount ? uop.source(i) : uop.guard;
      if (!read.isConstant()) needed.insert(registerOf(read));
    }
    const bool changed = needed != needed_[at - head_] || matters != matters_[at - head_];
    needed_[at - head_] = std::move(needed);
    matters_[at - head_] = matters;
    return changed;
  }

  std::span<const Uop> uops_;
  uint32_t head_;
  uint32_t end_;
  std::vector<std::set<Register>> needed_;  // before each micro-op
  std::vector<bool> matters_;
};

}  // namespace

Loop loopAt(const Program& program, uint32_t head) {
  // The loop ends with the last branch that leads back into it. A branch from outside that leads
  // to its head or before belongs to a loop around it.
  uint32_t end = head;
  for (uint32_t at = head; at < program.uops.size(); ++at) {
    const Uop& uop = program.uops[at];
    const auto target = static_cast<uint32_t>(uop.offsets[0]);
    if (uop.is(Intrinsic::Branch) && (target == head || (target > head && target < end)))
      end = at + 1;
  }
  if (end == head || end - head > kLongestLoop) return {head, end};
  // A path that leaves for a loop around it may come back with other inputs, but then the warp has
  // branched to an earlier head.
  return {head, end, LoopSlice(program.uops, head, end).inputs()};
}

}  // namespace heddle::sim
