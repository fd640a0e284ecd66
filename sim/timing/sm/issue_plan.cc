#include "sim/timing/sm/issue_plan.h"

#include <algorithm>
#include <span>
#include <utility>

#include "sim/timing/sm/scoreboard.h"

namespace heddle::sim {
namespace {

constexpr uint32_t kLongest = 0xffff;
constexpr uint32_t kLongestStreak = 32;
// A wgmma's unit time is given for eight columns, which are this many rows of f32 results.
constexpr uint32_t kRowsPerWgmmaStep = 4;

bool reachesMemory(Effect effect) {
  return effect == Effect::Memory || effect == Effect::WholeWarpMemory;
}

// The registers to which a write may be pending, with its slots. Few are at any one place.
class Pending {
 public:
  uint16_t slotsOf(uint32_t reg) const {
    const auto found = std::ranges::lower_bound(writes_, reg, {}, &Write::reg);
    return found != writes_.end() && found->reg == reg ? found->slots : 0;
  }
  uint16_t allSlots() const {
    uint16_t slots = 0;
    for (const Write& write : writes_) slots |= write.slots;
    return slots;
  }

  // These return whether anything is new.
  bool add(uint32_t reg, uint16_t slots) {
    auto found = std::ranges::lower_bound(writes_, reg, {}, &Write::reg);
    if (found == writes_.end() || found->reg != reg) found = writes_.insert(found, {reg, 0});
    return (slots & ~std::exchange(found->slots, found->slots | slots)) != 0;
  }
  bool add(const Pending& other) {
    bool isNew = false;
    for (const Write& write : other.writes_) isNew |= add(write.reg, write.slots);
    return isNew;
  }

  void finish(uint16_t slots) {
    for (Write& write : writes_) write.slots &= ~slots;
    std::erase_if(writes_, [](const Write& write) { return write.slots == 0; });
  }

 private:
  struct Write {
    uint32_t reg;
    uint16_t slots;
  };
  std::vector<Write> writes_;  // They are sorted by register.
};

class Planner {
 public:
  Planner(const Program& program, const GpuConfig& config)
      : program_(program),
        config_(config),
        size_(program.uops.size()),
        plan_(size_ + 1),
        issued_(size_) {}

  IssuePlan plan() {
    findBlocks();
    for (uint32_t i = 0; i < size_; ++i) describe(i);
    balanceUnits();
    assignSlots();
    findWaits();
    moveWaitsToIssued();
    spreadBankConflicts();
    countStalls();
    plan_[size_].first = size_;
    for (uint32_t i = size_; i-- > 0;) {
      IssueInfo& info = plan_[i];
      info.next = plan_[i + 1].first - i;
      info.first = issued_[i] ? i : plan_[i + 1].first;
      info.unitBits = 1U << info.units[0] | 1U << info.units[1];
      noteHeldUnit(info);
      info.waitsForMore = std::popcount(info.waitsFor) > 2;
      if (info.waitsFor == 0) continue;
      info.waits[0] = std::countr_zero(info.waitsFor);
      info.waits[1] = std::bit_width(info.waitsFor) - 1;
    }
    CodeLayout code = layOutCode(program_, config_, isTarget_, plan_);
    findStreaks();
    return {std::move(plan_), std::move(code)};
  }

 private:
  size_t registerCount() const { return program_.rowCount + program_.predicateCount; }
  uint32_t registerOf(Operand operand) const {
    return operand.index() + (operand.isPredicate() ? program_.rowCount : 0);
  }

  template <class Visit>
  void forEachWritten(const Uop& uop, Visit visit) const {
    for (unsigned i = 0; i < uop.destinationCount; ++i) visit(registerOf(uop.destination(i)));
  }
  template <class Visit>
  void forEachRead(const Uop& uop, Visit visit) const {
    visit(registerOf(uop.guard));
    for (unsigned i = 0; i < uop.sourceCount; ++i) {
      if (!uop.source(i).isConstant()) visit(registerOf(uop.source(i)));
    }
  }

  static bool is(const Uop& uop, Intrinsic intrinsic) { return uop.is(intrinsic); }
  static bool leavesFunction(const Uop& uop) {
    return is(uop, Intrinsic::Call) || is(uop, Intrinsic::CallIndirect) ||
           is(uop, Intrinsic::Return);
  }
  static bool fallsThrough(const Uop& uop) {
    return uop.guard != Operand::always() ||
           !(is(uop, Intrinsic::Branch) || is(uop, Intrinsic::BranchTable) ||
             is(uop, Intrinsic::Return) || is(uop, Intrinsic::Exit));
  }
  std::span<const uint32_t> targetsOf(const Uop& uop) const {
    if (is(uop, Intrinsic::Branch))
      return {reinterpret_cast<const uint32_t*>(uop.offsets.data()), 1};
    if (!is(uop, Intrinsic::BranchTable)) return {};
    return std::span(program_.jumpTargets).subspan(uop.offsets[0], uop.offsets[1]);
  }

  void findBlocks() {
    isTarget_.resize(size_ + 1);
    isTarget_[program_.entry] = true;
    isLoopEdge_.resize(size_ + 1);
    for (uint32_t i = 0; i < size_; ++i) {
      for (const uint32_t target : targetsOf(program_.uops[i])) {
        isTarget_[target] = true;
        if (target <= i) isLoopEdge_[target] = isLoopEdge_[i + 1] = true;
      }
    }
  }

  static void issueAs(IssueInfo& info, const MachineOp& op) {
    info.latency = std::min(op.latency, kLongest);
    for (size_t i = 0; i < 2; ++i) {
      info.units[i] = i < op.busy.size() ? op.busy[i].unit : kNoUnit;
      info.busy[i] = i < op.busy.size() ? std::min(op.busy[i].cycles, kLongest) : 0;
    }
  }

  void describe(uint32_t index) {
    const Uop& uop = program_.uops[index];
    IssueInfo& info = plan_[index];
    info.opensSlowPath = uop.is(Intrinsic::SlowPath);
    info.effect = info.opensSlowPath ? Effect::Control : uop.effect;
    if (uop.is(Intrinsic::None) && uop.effect != Effect::Compute) {
      const isa::Operation& operation = program_.operationOf(index);
      info.hasSystemScope = operation.has(isa::Modifier::Sys);
      info.l1Eviction = l1EvictionOf(operation);
      info.l2Eviction = l2EvictionOf(operation);
    }
    const uint16_t machineOp = program_.info[index].machineOp;
    issued_[index] = machineOp != UopInfo::kFree || uop.effect != Effect::Compute;
    if (machineOp != UopInfo::kFree) {
      issueAs(info, config_.machineOps[machineOp]);
      if (uop.effect == Effect::WholeWarpAsync) {
        const uint32_t steps = std::max(uop.destinationCount / kRowsPerWgmmaStep, 1U);
        info.wgmmaCycles =
            std::min(std::max<uint32_t>(info.busy[0] * steps, info.busy[1]), kLongest);
        info.busy = {};
      }
    }
    if (reachesMemory(uop.effect)) {
      info.units[1] = kLoadStoreQueue;
      info.busy[1] = 0;
    }
  }

  // ptxas writes moves and additions as multiply-adds while that unit has less to do in the loop.
  void balanceUnits() {
    const std::vector<std::string>& names = config_.sm.balancedOps;
    if (names.empty()) return;
    const MachineOp& other = *std::ranges::find(config_.machineOps, names.back(), &MachineOp::name);
    std::vector<bool> isBalanced;
    isBalanced.reserve(config_.machineOps.size());
    for (const MachineOp& op : config_.machineOps)
      isBalanced.push_back(&op != &other && std::ranges::count(names, op.name) != 0);
    std::array<uint64_t, kNoUnit + 1> work{};
    const auto add = [&](const IssueInfo& info) {
      for (size_t i = 0; i < 2; ++i) work[info.units[i]] += info.busy[i];
    };
    const auto workFor = [&](const IssueInfo& info) {
      return std::max(work[info.units[0]], work[info.units[1]]);
    };
    std::vector<uint32_t> undecided;
    for (uint32_t i = 0; i < size_; ++i) {
      const uint16_t op = program_.info[i].machineOp;
      if (op != UopInfo::kFree && isBalanced[op] && plan_[i].effect == Effect::Compute &&
          !program_.info[i].isOnSlowPath) {
        undecided.push_back(i);
      } else if (!program_.info[i].isOnSlowPath) {
        add(plan_[i]);
      }
      if (i + 1 != size_ && !isLoopEdge_[i + 1]) continue;
      for (const uint32_t index : std::exchange(undecided, {})) {
        IssueInfo changed = plan_[index];
        issueAs(changed, other);
        if (workFor(changed) < workFor(plan_[index])) plan_[index] = changed;
        add(plan_[index]);
      }
      work = {};
    }
  }

  // As on the hardware, the fast units and the tensor cores have fixed latencies and no slot.
  bool needsSlot(uint32_t index) const {
    const Uop& uop = program_.uops[index];
    if (uop.destinationCount == 0 || uop.effect == Effect::WholeWarpAsync) return false;
    if (uop.effect == Effect::WholeWarp) return false;
    return reachesMemory(uop.effect) || plan_[index].latency > config_.sm.maxFixedLatency;
  }

  // Returns the slots that the micro-op waits for, and frees them. Its result becomes pending.
  uint16_t pass(uint32_t index, Pending& pending) const {
    const Uop& uop = program_.uops[index];
    uint16_t waits = 0;
    const auto use = [&](uint32_t reg) { waits |= pending.slotsOf(reg); };
    forEachRead(uop, use);
    forEachWritten(uop, use);
    if (leavesFunction(uop)) waits = pending.allSlots();
    if (waits != 0) pending.finish(waits);
    const uint8_t slot = plan_[index].slot;
    if (plan_[index].hasSlot())
      forEachWritten(uop, [&](uint32_t reg) { pending.add(reg, 1U << slot); });
    return waits;
  }

  // Results that share a slot are awaited together. So a result takes the slot that has been free
  // longest, of the first few if it can, or else that of the latest instruction like it.
  void assignSlots() {
    constexpr unsigned kCheapSlotsEnd = 12;  // Later slots cost the host another cache line.
    std::array<uint32_t, Scoreboard::kResultSlotsEnd> lastUser{};
    const unsigned slotsEnd = Scoreboard::kFirstResultSlot + config_.sm.scoreboardSlots;
    Pending pending;
    uint16_t busy = 0;
    for (uint32_t i = 0; i < size_; ++i) {
      if (needsSlot(i)) {
        const auto merit = [&](unsigned slot) {
          if ((busy >> slot & 1) == 0)
            return std::pair(slot < kCheapSlotsEnd ? 3 : 2, size_ - lastUser[slot]);
          const bool alike = program_.info[lastUser[slot]].machineOp == program_.info[i].machineOp;
          return std::pair(alike ? 1 : 0, lastUser[slot]);
        };
        unsigned best = Scoreboard::kFirstResultSlot;
        for (unsigned slot = best; slot < slotsEnd; ++slot)
          best = merit(slot) > merit(best) ? slot : best;
        plan_[i].slot = best;
        lastUser[best] = i;
      }
      busy &= ~pass(i, pending);
      if (plan_[i].hasSlot()) busy |= 1U << plan_[i].slot;
    }
  }

  // Follows the pending writes along all branches, until the loops add no more.
  void findWaits() {
    std::vector<Pending> atTarget(size_ + 1);
    for (bool changed = true; std::exchange(changed, false);) {
      Pending pending;
      for (uint32_t i = 0; i < size_; ++i) {
        if (isTarget_[i]) {
          atTarget[i].add(pending);
          pending = atTarget[i];
        }
        plan_[i].waitsFor = pass(i, pending);
        for (const uint32_t target : targetsOf(program_.uops[i]))
          changed |= atTarget[target].add(pending) && target <= i;
        if (!fallsThrough(program_.uops[i])) pending = {};
      }
    }
  }

  // A micro-op that takes no issue slot runs before the next that does, which must then do its
  // waiting. At the end of a block there is none, so it issues after all.
  void moveWaitsToIssued() {
    for (uint32_t i = 0; i < size_; ++i) {
      if (issued_[i] || plan_[i].waitsFor == 0) continue;
      if (i + 1 == size_ || isTarget_[i + 1]) {
        issued_[i] = true;
      } else {
        plan_[i + 1].waitsFor |= std::exchange(plan_[i].waitsFor, 0);
      }
    }
  }

  // Two source registers in one bank are read in turn, unless the reuse cache still has one from
  // the instruction before. Which pairs share a bank depends on ptxas's numbering of the registers,
  // so the conflicts are spread evenly over all pairs.
  void spreadBankConflicts() {
    const uint32_t pairsPerConflict = config_.sm.pairsPerBankConflict;
    if (pairsPerConflict == 0) return;
    std::vector<uint32_t> readBy(program_.rowCount);  // This counts issued micro-ops from 2.
    uint32_t issue = 1;
    uint32_t pairs = 0;
    for (uint32_t i = 0; i < size_; ++i) {
      if (!issued_[i]) continue;
      ++issue;
      const Uop& uop = program_.uops[i];
      if (uop.effect != Effect::Compute) continue;
      uint32_t reads = 0;
      for (unsigned source = 0; source < uop.sourceCount; ++source) {
        if (!uop.source(source).isRow()) continue;
        reads += std::exchange(readBy[uop.source(source).index()], issue) + 1 < issue ? 1 : 0;
      }
      // An instruction has at most three sources, and the two words of one lie in different banks.
      reads = std::min(reads / std::max<uint32_t>(uop.destinationCount, 1), 3U);
      pairs += reads * (reads - 1) / 2;
      if (pairs < pairsPerConflict) continue;
      pairs -= pairsPerConflict;
      plan_[i].hasBankConflict = true;
    }
  }

  static void noteHeldUnit(IssueInfo& info) {
    const size_t use = info.busy[0] > 1 ? 0 : 1;
    if (info.busy[use] <= 1) return;
    info.holdsBoth = use == 0 && info.busy[1] > 1;
    info.heldUnit = info.units[use];
    info.heldBit = static_cast<int16_t>(1U << info.heldUnit);
    info.heldCycles = info.busy[use];
  }

  void findStreaks() {
    uint32_t mayBeBusy = 1U << kLoadStoreQueue;
    for (const MachineOp& op : config_.machineOps) {
      for (const auto& use : op.busy) mayBeBusy |= uint32_t{use.cycles > 1} << use.unit;
    }
    for (const IssueInfo& info : plan_) mayBeBusy |= info.wgmmaCycles != 0 ? info.unitBits : 0;
    for (uint32_t i = size_; i-- > 0;) {
      IssueInfo& info = plan_[i];
      const IssueInfo& next = plan_[i + info.next];
      info.maySprint = info.effect == Effect::Compute && !next.waitsForMore &&
                       std::ranges::max(info.busy) <= kLongestHold;
      const uint32_t gap = 1 + info.hasBankConflict;
      if (info.effect != Effect::Compute || info.stallCycles > gap || i + info.next == size_ ||
          next.effect != Effect::Compute || next.waitsFor != 0 || next.hasSlot() ||
          (next.unitBits & mayBeBusy) != 0 || info.next > kLongestStreak) {
        continue;
      }
      const Streak rest = next.streak.length + info.next > kLongestStreak ? Streak{} : next.streak;
      info.streak = {
          .issues = static_cast<uint8_t>(rest.issues + 1),
          .length = static_cast<uint8_t>(rest.length + info.next),
          .cycles = static_cast<uint8_t>(rest.cycles + gap),
          .stalledCycles = static_cast<uint8_t>(rest.stalledCycles + info.stallCycles - 1)};
    }
  }

  // A result that a taken branch overtakes.
  struct Overtaken {
    uint32_t branch;
    uint32_t reg;
    uint64_t cyclesLeft;
  };

  // Holds each branch until the code at its target would find such results ready.
  void delayBranches(const std::vector<Overtaken>& overtaken, const std::vector<uint64_t>& times) {
    for (const auto& [branch, reg, cyclesLeft] : overtaken) {
      uint8_t& latency = plan_[branch].targetLatency;
      for (const uint32_t target : targetsOf(program_.uops[branch])) {
        for (uint32_t i = target; i < size_ && times[i] - times[target] < cyclesLeft; ++i) {
          forEachRead(program_.uops[i], [&, wanted = reg, left = cyclesLeft](uint32_t read) {
            if (read == wanted)
              latency = std::clamp<uint64_t>(left - (times[i] - times[target]), latency, 0xff);
          });
        }
      }
    }
  }

  // Issues the code for a lone warp that takes no branch, and so finds the stall counts that cover
  // the fixed latencies.
  void countStalls() {
    struct Result {
      uint64_t readyAt = 0;
      uint64_t guardsAt = 0;
      uint8_t unit = kNoUnit;
    };
    std::vector<Result> results(registerCount());
    std::array<uint64_t, kNoUnit + 1> unitFreeAt{};
    std::vector<uint64_t> times(size_);  // Each micro-op issues at this time.
    std::vector<Overtaken> overtaken;
    std::vector<uint32_t> recent;  // A branch may yet overtake the results in these registers.
    uint64_t issuedAt = 0;
    IssueInfo* previous = &plan_[size_];
    for (uint32_t i = 0; i < size_; ++i) {
      const Uop& uop = program_.uops[i];
      IssueInfo& info = plan_[i];
      // On a slow path, each instruction is taken to wait for the one before.
      if (program_.info[i].isOnSlowPath) {
        info.stallCycles = std::max<uint16_t>(info.latency, 1);
        times[i] = issuedAt;
        continue;
      }
      // A micro-op that is not issued hands on the latest of its sources.
      Result result;
      uint64_t ready = results[registerOf(uop.guard)].guardsAt;
      forEachRead(uop, [&](uint32_t reg) {
        const Result& source = results[reg];
        const bool crosses = issued_[i] && source.unit != kNoUnit && source.unit != info.units[0];
        ready = std::max(ready, source.readyAt + (crosses ? config_.sm.bypassLatency : 0));
        if (source.readyAt >= result.readyAt) result = source;
      });
      if (issued_[i]) {
        ready = std::max(ready, issuedAt + previous->stallCycles);
        previous->stallCycles = std::min<uint64_t>(ready - issuedAt, kLongest);
        issuedAt = ready = std::max({ready, unitFreeAt[info.units[0]], unitFreeAt[info.units[1]]});
        previous = &info;
        for (size_t unit = 0; unit < 2; ++unit)
          unitFreeAt[info.units[unit]] = ready + info.busy[unit];
        if (!targetsOf(uop).empty()) {
          std::erase_if(recent, [&](uint32_t reg) {
            return results[reg].readyAt <= ready + config_.sm.takenBranchLatency;
          });
          for (const uint32_t reg : recent)
            overtaken.push_back({i, reg, results[reg].readyAt - ready});
        }
        if (!targetsOf(uop).empty() || is(uop, Intrinsic::Exit))
          info.stallCycles = std::clamp(config_.sm.untakenBranchLatency, 1U, kLongest);
        const bool isCounted = !info.hasSlot() && uop.effect != Effect::WholeWarpAsync;
        result = !isCounted
                     ? Result{}
                     : Result{ready + info.latency, ready + config_.sm.guardLatency, info.units[0]};
        // The scoreboard waits only for the result, and a guard may need longer.
        if (info.effect == Effect::Compute && info.latency < config_.sm.guardLatency)
          result.guardsAt = ready + config_.sm.guardLatency;
      }
      forEachWritten(uop, [&](uint32_t reg) { results[recent.emplace_back(reg)] = result; });
      times[i] = issuedAt;
    }
    delayBranches(overtaken, times);
  }

  const Program& program_;
  const GpuConfig& config_;
  uint32_t size_;
  std::vector<IssueInfo> plan_;
  std::vector<bool> issued_;
  std::vector<bool> isTarget_;
  std::vector<bool> isLoopEdge_;  // It marks a loop's first micro-op, and the first after it.
};

}  // namespace

IssuePlan planIssue(const Program& program, const GpuConfig& config) {
  IssuePlan plan = Planner(program, config).plan();
  plan.usesHeap = std::ranges::any_of(program.uops, [](const Uop& uop) {
    return uop.is(Intrinsic::Malloc) || uop.is(Intrinsic::Free);
  });
  return plan;
}

}  // namespace heddle::sim
