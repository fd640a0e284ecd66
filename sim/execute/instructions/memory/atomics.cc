#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/instructions/memory/reduction.h"
#include "sim/execute/instructions/memory/untimed_accesses.h"
#include "sim/model/aggregation.h"

namespace heddle::sim {
namespace {

using isa::Modifier;

constexpr std::array kOperators{Modifier::None, Modifier::Add, Modifier::Min, Modifier::Max,
                                Modifier::Inc,  Modifier::Dec, Modifier::And, Modifier::Or,
                                Modifier::Xor,  Modifier::Cas, Modifier::Exch};

struct AtomicDetail {
  Reduction reduction;
  StateSpace space = StateSpace::Generic;
  uint8_t words : 5 = 0;  // of each operand
  bool isBlockScoped : 1 = false;
  bool acquires : 1 = false;
  bool releases : 1 = false;
};

// A lane's b, and then its c if it has one.
using Operands = std::array<uint32_t, 2 * kMaxAtomicWords>;

unsigned readOperands(const Warp& warp, const Uop& uop, unsigned lane, Operands& operands) {
  const unsigned first = MemoryAccess::addressWidth(detailOf<AtomicDetail>(uop).space);
  for (unsigned source = first; source < uop.sourceCount; ++source) {
    operands[source - first] = sourceWord(warp, uop, source, lane);
  }
  return uop.sourceCount - first;
}

void updateNow(Warp& warp, const Uop& uop, const Spread& spread, AtomicFunction function) {
  const unsigned words = detailOf<AtomicDetail>(uop).words;
  forEachLane(spread.lanes, [&](unsigned lane) {
    Operands operands;
    readOperands(warp, uop, lane, operands);
    std::array<uint32_t, kMaxAtomicWords> old;
    function(spread.place.host + spread.offsets[lane], operands.data(), &operands[words],
             old.data());
    for (unsigned word = 0; word < uop.destinationCount; ++word)
      warp.row(uop.destination(word))[lane] = old[word];
  });
}

// True if the tracker has taken the update over.
bool track(Warp& warp, const Uop& uop, const Spread& spread, AtomicFunction function) {
  AccessTracker& tracker = *warp.processor->tracker;
  if (spread.place.space != StateSpace::Global) return false;
  if (!uop.is(isa::Opcode::Red)) {
    tracker.noteWrites(spread);
    return false;
  }
  forEachLane(spread.lanes, [&](unsigned lane) {
    Operands operands;
    const unsigned words = readOperands(warp, uop, lane, operands);
    tracker.deferReduction(spread.place.host + spread.offsets[lane], spread.bytes, function,
                           {operands.data(), words});
  });
  return true;
}

Aggregation aggregationOf(const Uop& uop) {
  return static_cast<Aggregation>(uop.offsets[kAggregationOffset]);
}

bool oneLaneActs(const Uop& uop, const Spread& spread) {
  const Aggregation aggregation = aggregationOf(uop);
  return spread.pattern == Spread::Pattern::Same &&
         (aggregation == Aggregation::ActiveLanes ||
          (aggregation == Aggregation::FullWarp && spread.lanes == kAllLanes));
}

// Shared memory has no unit for floating-point or 64-bit arithmetic. For those, ptxas writes a loop
// that loads the word, computes, and tries a compare-and-swap.
bool isRetried(const Reduction& reduction) {
  const Modifier how = kOperators[reduction.operatorIndex];
  return (isa::isFloat(reduction.type) || reduction.bytes() > 4) && how != Modifier::Cas &&
         how != Modifier::Exch;
}

void chargeSharedUpdate(Warp& warp, const Uop& uop, const Spread& spread) {
  Processor& processor = *warp.processor;
  const Reduction reduction = detailOf<AtomicDetail>(uop).reduction;
  const bool isOne = oneLaneActs(uop, spread);
  const bool sharesWords = aggregationOf(uop) == Aggregation::SameWord;
  const uint32_t turns = isOne         ? 1
                         : sharesWords ? bankPasses(spread, processor.banks)
                                       : atomicBankPasses(spread, processor.banks);
  const Block& owner = *spread.place.owner;
  if (&owner != warp.block) {
    const uint32_t cycles = owner.grid->config().shared.clusterAtomicCycles;
    return chargeShared(warp, spread, (turns + 1) * cycles);
  }
  // The lanes at one bank take turns, and the last needs another pass to write.
  if (!isRetried(reduction) || !processor.timed) return chargeShared(warp, spread, turns + 1);

  chargeShared(warp, spread, TimingRequest::kPassesPerTrip * turns);
  const uint32_t words = std::max(spread.bytes / 4, 1U);
  processor.request.retryTrips = (turns + words - 1) / words;
  // The slot of its first warp tells this block's addresses from those of the SM's other blocks.
  const uint32_t base =
      (uint32_t{owner.warps.front().slot} << kClusterRankShift) + spread.place.address;
  forEachLane(isOne ? 1U << firstLane(spread.lanes) : spread.lanes, [&](unsigned lane) {
    processor.request.retriedWords.push_back((base + spread.offsets[lane]) / 4);
  });
}

// The L2 takes a pass for each sector, and one more for each further lane at the same word.
void countPasses(std::span<LineAccess> lines, const Spread& spread, size_t first,
                 const LineIndices& indices) {
  constexpr unsigned kWords = kLineBytes / 4;
  std::array<std::array<uint8_t, kWords>, kWarpSize> lanesAtWord;
  std::array<std::array<uint8_t, 4>, kWarpSize> deepest{};
  std::fill_n(lanesAtWord.begin(), lines.size(), std::array<uint8_t, kWords>{});
  forEachLane(spread.lanes, [&](unsigned lane) {
    const size_t index = lineOfLane(spread, first, indices, lane) - first;
    const unsigned word = (spread.place.address + spread.offsets[lane]) / 4 % kWords;
    uint8_t& depth = deepest[index][word * 4 / kSectorBytes];
    if (++lanesAtWord[index][word] > depth) {
      ++depth;
      ++lines[index].atomicPasses;
    }
  });
}

// Adds a global update's lines with their passes, and returns the index of the first.
size_t chargeUpdate(Processor& processor, const Uop& uop, const Spread& spread,
                    LineIndices& indices) {
  const size_t first = chargeGlobal(processor, spread, LineAccess::Kind::Atomic, indices);
  const std::span lines = std::span(processor.request.lines).subspan(first);
  if (oneLaneActs(uop, spread)) {
    lines.front().atomicPasses = 1;
  } else {
    countPasses(lines, spread, first, indices);
  }
  const isa::Type type = detailOf<AtomicDetail>(uop).reduction.type;
  for (LineAccess& access : lines) access.floatBytes = isa::isFloat(type) ? isa::bytesOf(type) : 0;
  return first;
}

void logUpdate(Warp& warp, const Uop& uop, const Spread& spread, AtomicFunction function) {
  const auto detail = detailOf<AtomicDetail>(uop);
  Processor& processor = *warp.processor;
  WriteLog& log = processor.log;
  LineIndices indices;
  const size_t first = chargeUpdate(processor, uop, spread, indices);
  const std::span lines = std::span(processor.request.lines).subspan(first);
  for (LineAccess& access : lines) openWrite(processor, spread.place, access);
  if (detail.acquires) processor.request.wait = TimingRequest::Wait::Result;

  const uint32_t results = log.keepResults(warp, uop);
  forEachLane(spread.lanes, [&](unsigned lane) {
    Operands operands;
    const unsigned count = readOperands(warp, uop, lane, operands);
    log.update(
        lines[lineOfLane(spread, first, indices, lane) - first].write,
        {.function = function,
         .offset = static_cast<uint8_t>((spread.place.address + spread.offsets[lane]) % kLineBytes),
         .bytes = static_cast<uint8_t>(spread.bytes),
         .lane = static_cast<uint8_t>(lane),
         .resultWords = uop.destinationCount,
         .operands = log.keepOperands(operands.data(), count),
         .operandWords = detail.words,
         .results = results});
  });
}

Touch touchOf(const AtomicDetail& detail) {
  const Modifier how = kOperators[detail.reduction.operatorIndex];
  return {.use = std::ranges::count(kAccumulating, how) != 0 ? Use::Accumulation : Use::Update,
          .isBlockScoped = detail.isBlockScoped,
          .needsDefined = how != Modifier::Exch};
}

void atomic(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<AtomicDetail>(uop);
  if (detail.releases && fencesFirst(warp)) return;
  Processor& processor = *warp.processor;
  const AddressUse use{detail.space, detail.reduction.bytes(), Verb::Updates, 0, uop.offsets[0]};
  forEachSpread<PortableLanes>(warp, uop, use, lanes, [&](const Spread& spread) {
    if (isWatched(warp)) watchAccess(warp, uop, spread, touchOf(detail));
    const AtomicFunction function = detail.reduction.functionFor(spread.place.space);
    if (processor.tracker != nullptr && track(warp, uop, spread, function)) return;
    if (processor.timed && spread.place.space == StateSpace::Global) {
      logUpdate(warp, uop, spread, function);
      return;
    }
    if (processor.listsLines && spread.place.space == StateSpace::Global) {
      LineIndices unused;
      chargeUpdate(processor, uop, spread, unused);
      saveForUndo(processor, spread, true);
    } else if (processor.listsLines) {
      chargeSharedUpdate(warp, uop, spread);
    }
    updateNow(warp, uop, spread, function);
  });
}

}  // namespace

Reduction Reduction::of(const isa::Operation& operation) {
  Reduction reduction{.type = operation.type()};
  for (size_t index = 1; index < kOperators.size(); ++index) {
    if (operation.has(kOperators[index])) reduction.operatorIndex = index;
  }
  reduction.vectorShift = std::countr_zero(operation.vectorWidth);
  return reduction;
}

AtomicFunction Reduction::functionFor(StateSpace space) const {
  isa::Operation operation{.opcode = isa::Opcode::Atom, .types = {type}};
  operation.vectorWidth = 1U << vectorShift;
  operation.modifiers.add(kOperators[operatorIndex]);
  return atomicFunctionFor(operation, space);
}

MaybeBinding bindAtomic(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  AtomicDetail detail{.reduction = Reduction::of(operation), .space = operation.space()};
  if (detail.reduction.functionFor(StateSpace::Global) == nullptr) return std::nullopt;
  const size_t operandRows = request.sources.size() - MemoryAccess::addressWidth(detail.space);
  detail.words = operation.has(Modifier::Cas) ? operandRows / 2 : operandRows;
  detail.acquires = !operation.has(Modifier::Cta) &&
                    operation.modifiers.hasAny({Modifier::Acquire, Modifier::AcqRel});
  detail.isBlockScoped = operation.has(Modifier::Cta);
  detail.releases = releasesBeyondBlock(operation);
  return Binding{atomic, Effect::Memory, packDetail(detail)};
}

}  // namespace heddle::sim
