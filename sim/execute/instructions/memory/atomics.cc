#include "sim/execute/instructions/memory/coalescing.h"
#include "sim/execute/instructions/memory/reduction.h"
#include "sim/execute/instructions/memory/region.h"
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
  bool isBlockScoped : 1 = false;
  bool acquires : 1 = false;
  bool releases : 1 = false;
};

// An atomic's operands and results, as AtomicFunction::forLanes takes them.
class Rows {
 public:
  template <class Lanes>
  Rows(Lanes /*level*/, const Warp& warp, const Uop& uop, const Row& offsets)
      : resultCount_(uop.destinationCount) {
    Lanes::copy(inputs_[0], offsets);
    const unsigned first = ThreadAccess::addressWidth(detailOf<AtomicDetail>(uop).space);
    for (unsigned source = first; source < uop.sourceCount; ++source)
      Lanes::copy(inputs_[inputCount_++], warp.row(uop.source(source)));
    for (unsigned i = 0; i < resultCount_; ++i) results_[i] = &warp.row(uop.destination(i));
  }

  std::span<const Row> inputs() const { return {inputs_.data(), inputCount_}; }
  std::span<Row* const> results() const { return {results_.data(), resultCount_}; }

 private:
  std::array<Row, 1 + kMaxAtomicWords> inputs_;
  std::array<Row*, kMaxAtomicWords> results_;
  unsigned inputCount_ = 1;
  unsigned resultCount_;
};

// True if the tracker has taken the update over.
[[gnu::noinline]] bool track(Warp& warp, const Uop& uop, const Spread& spread,
                             AtomicFunction function, const Rows& rows) {
  AccessTracker& tracker = *warp.processor->tracker;
  if (spread.place.space != StateSpace::Global) return false;
  if (!uop.is(isa::Opcode::Red)) {
    tracker.noteWrites(spread);
    return false;
  }
  tracker.deferReduction(spread, function, rows.inputs());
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

[[gnu::noinline]] void chargeSharedUpdate(Warp& warp, const Uop& uop, const Spread& spread) {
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

// Adds a global update's lines with their passes, and returns them.
[[gnu::noinline]] std::span<LineAccess> chargeUpdate(Processor& processor, const Uop& uop,
                                                     const Spread& spread, LineIndices& indices) {
  const size_t first = processor.request.lines.size();
  chargeL1Passes(processor, spread);
  chargeScattered(processor.request, spread, LineAccess::Kind::Atomic, false, indices);
  const std::span lines = std::span(processor.request.lines).subspan(first);
  if (oneLaneActs(uop, spread)) {
    lines.front().atomicPasses = 1;
  } else {
    countAtomicPasses(lines, spread, indices);
  }
  const isa::Type type = detailOf<AtomicDetail>(uop).reduction.type;
  const uint8_t floatBytes = isa::isFloat(type) ? isa::bytesOf(type) : 0;
  for (LineAccess& access : lines) access.floatBytes = floatBytes;
  return lines;
}

// The first of the rows has the lanes' offsets in their lines.
[[gnu::noinline]] void logUpdate(Processor& processor, const Uop& uop, const Spread& spread,
                                 AtomicFunction function, const Rows& rows) {
  if (detailOf<AtomicDetail>(uop).acquires) processor.request.wait = TimingRequest::Wait::Result;
  const WriteLog::Atomic atomic =
      processor.log.keep(function, spread.bytes, rows.inputs(), rows.results());
  LineIndices indices;
  const std::span<LineAccess> lines = chargeUpdate(processor, uop, spread, indices);
  for (size_t i = 0; i < lines.size(); ++i)
    processor.log.update(openWrite(processor, spread.place, lines[i]), atomic,
                         indices.lanesOfLine[i]);
}

Touch touchOf(const AtomicDetail& detail) {
  const Modifier how = kOperators[detail.reduction.operatorIndex];
  return {.use = std::ranges::count(kAccumulating, how) != 0 ? Use::Accumulation : Use::Update,
          .isBlockScoped = detail.isBlockScoped,
          .needsDefined = how != Modifier::Exch};
}

// Updates the memory around the first lane's address, if all the lanes lie in it.
template <class Lanes>
bool goStraight(Warp& warp, const Uop& uop, const AddressUse& use, LaneMask lanes) {
  const Region region = regionAround(warp, uop, use, lanes);
  Row offsets;
  if (needsTracking(*warp.processor, region, use.verb) ||
      !findOffsets<Lanes>(offsets, warp.row(uop.source(0)), region, use.bytes, lanes) ||
      (region.isWide && !sharesHighWord<Lanes>(warp.row(uop.source(1)), region, lanes))) {
    return false;
  }
  const Rows rows(Lanes{}, warp, uop, offsets);
  detailOf<AtomicDetail>(uop)
      .reduction.functionFor(region.isGlobal ? StateSpace::Global : StateSpace::Shared)
      .forLanes(region.host, lanes, rows.inputs().data(), rows.results());
  return true;
}

struct Atomic {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    Warp& warp = Warp::of(registers);
    const auto detail = detailOf<AtomicDetail>(uop);
    if (detail.releases && fencesFirst(warp)) return;
    Processor& processor = *warp.processor;
    const AddressUse use{detail.space, detail.reduction.bytes(), Verb::Updates, 0, uop.offsets[0]};
    const bool isUnseen = !processor.listsLines && !isWatched(warp);
    if (isUnseen && goStraight<Lanes>(warp, uop, use, lanes)) return;
    forEachSpread<Lanes>(warp, uop, use, lanes, [&](const Spread& spread) {
      if (isWatched(warp)) watchAccess(warp, uop, spread, touchOf(detail));
      const AtomicFunction function = detail.reduction.functionFor(spread.place.space);
      if (processor.timed && spread.place.space == StateSpace::Global) {
        Row offsets;
        findOffsetsInLines(offsets, spread);
        logUpdate(processor, uop, spread, function, Rows(Lanes{}, warp, uop, offsets));
        return;
      }
      const Rows rows(Lanes{}, warp, uop, spread.offsets);
      if (processor.tracker != nullptr && track(warp, uop, spread, function, rows)) return;
      if (processor.listsLines && spread.place.space == StateSpace::Global) {
        LineIndices unused;
        chargeUpdate(processor, uop, spread, unused);
        saveForUndo(processor, spread, true);
      } else if (processor.listsLines) {
        chargeSharedUpdate(warp, uop, spread);
      }
      function.forLanes(spread.place.host, spread.lanes, rows.inputs().data(), rows.results());
    });
  }
};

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
  return atomicFunctionFor(kOperators[operatorIndex], type, 1U << vectorShift, space);
}

MaybeBinding bindAtomic(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  AtomicDetail detail{.reduction = Reduction::of(operation), .space = operation.space()};
  if (detail.reduction.functionFor(StateSpace::Global) == nullptr) return std::nullopt;
  detail.acquires = !operation.has(Modifier::Cta) &&
                    operation.modifiers.hasAny({Modifier::Acquire, Modifier::AcqRel});
  detail.isBlockScoped = operation.has(Modifier::Cta);
  detail.releases = releasesBeyondBlock(operation);
  return Binding{handlerFor<Atomic>(request.level), Effect::Memory, packDetail(detail)};
}

}  // namespace heddle::sim
