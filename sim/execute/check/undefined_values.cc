#include "sim/execute/check/undefined_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/execute/check/checker.h"
#include "sim/execute/warps/access.h"
#include "sim/execute/warps/block.h"
#include "sim/execute/warps/lanes.h"
#include "sim/execute/warps/processor.h"

namespace heddle::sim {
namespace {

// The least and greatest unsigned, signed and floating-point values, so that a comparison comes out
// both ways.
constexpr std::array kTrials{0U, ~0U, 0x80000000U, 0x7f7fffffU, 0xff7fffffU};

Row valueOf(const Warp& warp, Operand operand) {
  if (!operand.isPredicate()) return warp.row(operand);
  Row row;
  PortableLanes::expand(row, warp.predicates[operand.index()]);
  return row;
}

void assign(Warp& warp, Operand operand, const Row& value) {
  if (operand.isPredicate()) {
    warp.predicates[operand.index()] = PortableLanes::signs(value);
  } else if (operand.isRow()) {
    warp.row(operand) = value;
  }
}

std::span<const Operand> destinationsOf(const Uop& uop) {
  return {uop.operands, uop.destinationCount};
}
std::span<const Operand> sourcesOf(const Uop& uop) {
  return {uop.operands + uop.destinationCount, uop.sourceCount};
}

// Whether running it again on the same registers would do the same, and nothing else.
bool isRepeatable(const Warp& warp, const Uop& uop, LaneMask lanes) {
  return uop.effect == Effect::Compute || uop.effect == Effect::WholeWarp ||
         (uop.effect == Effect::Collective && lanes == warp.live);
}

}  // namespace

std::vector<Uop> UndefinedValues::instrument(const Program& program) {
  std::vector<Uop> uops = program.uops;
  for (Uop& uop : uops) {
    if (uop.handler == nullptr) continue;
    uop.handler = step;
    uop.groupHandler = nullptr;
    // `step` applies the guard, since it must also see one that is false in every lane.
    if (uop.effect < Effect::WholeWarp) uop.guard = Operand::always();
  }
  return uops;
}

void UndefinedValues::report(Warp& warp, const Read& read, const Uop* use) {
  const Grid& grid = *warp.block->grid;
  if (!grid.checker->isNew(FindingKind::Undefined, read.uop)) return;
  grid.checker->report(warp.placed(
      warp.uops[read.uop], read.lane,
      fmt::format("reads {} bytes at {} address {:#x}, which {} has written{}", read.bytes,
                  read.isShared ? "shared" : "global", read.address,
                  read.isShared ? "no thread" : "nothing",
                  use == nullptr
                      ? ""
                      : ", and the value is used at " + grid.describeUop(warp.indexOf(*use)))));
}

const UndefinedValues::Bits* UndefinedValues::find(Operand operand) const {
  const auto found = operand.isConstant() ? registers_.end() : registers_.find(keyOf(operand));
  return found == registers_.end() ? nullptr : &found->second;
}

const UndefinedValues::Read* UndefinedValues::causeIn(Operand operand, LaneMask lanes) const {
  const Bits* found = find(operand);
  uint32_t any = 0;
  if (found != nullptr) forEachLane(lanes, [&](unsigned lane) { any |= found->bits[lane]; });
  return any != 0 ? &found->cause : nullptr;
}

void UndefinedValues::set(Operand operand, const Bits& value, LaneMask lanes) {
  const bool isDefined = PortableLanes::isZero(value.bits);
  if (isDefined && find(operand) == nullptr) return;
  Bits& stored = registers_[keyOf(operand)];
  PortableLanes::blend(stored.bits, value.bits, lanes);
  if (!isDefined) {
    stored.cause = value.cause;
    stored.isComputed = value.isComputed;
  }
  if (PortableLanes::isZero(stored.bits)) registers_.erase(keyOf(operand));
}

void UndefinedValues::noteRead(unsigned lane, const Read& read) {
  if (!std::exchange(hasLoaded_, true)) loaded_ = {.cause = read};
  loaded_.bits[lane] = ~0U;
}

void UndefinedValues::transfer(Warp& warp, const Uop& uop, const Spread& spread, Use use) {
  if (isAtomic(use) || (registers_.empty() && local_.empty())) return;
  if (!isRead(use)) {
    store(warp, uop, spread);
  } else if (spread.place.space == StateSpace::Local) {
    loadLocal(spread);
  }
}

void UndefinedValues::store(Warp& warp, const Uop& uop, const Spread& spread) {
  const auto detail = detailOf<AccessDetail>(uop);
  const Place& place = spread.place;
  storedSources_ = detail.pieces;
  const uint32_t storedBits = ~0U >> (32 - 8 * detail.pieceBytes);
  for (unsigned piece = 0; piece < detail.pieces; ++piece) {
    const Bits* value = find(uop.source(uop.sourceCount - detail.pieces + piece));
    forEachLane(spread.lanes, [&](unsigned lane) {
      const bool isUndefined = value != nullptr && (value->bits[lane] & storedBits) != 0;
      const uint32_t offset = spread.offsets[lane] + piece * detail.pieceBytes;
      const auto word = static_cast<uint32_t>((place.address + offset) / 4);
      if (place.space == StateSpace::Global) {
        // To assign a bit-field is to store the rest of its word as it was.
        const bool keepsOtherFields = isUndefined && !value->isComputed && !value->cause.isShared &&
                                      (~value->bits[lane] & storedBits) != 0;
        if (isUndefined && !keepsOtherFields) report(warp, value->cause, &uop);
      } else if (place.space == StateSpace::Shared) {
        if (isUndefined) Checker::of(warp).undefine(place, offset, detail.pieceBytes);
      } else if (isUndefined && detail.pieceBytes == 4) {
        local_[word].bits[lane] = ~0U;
        local_[word].cause = value->cause;
      } else if (const auto kept = local_.find(word); kept != local_.end()) {
        kept->second.bits[lane] = 0;
      }
    });
  }
}

// As in other memory, one defined word makes the whole load defined.
void UndefinedValues::loadLocal(const Spread& spread) {
  forEachLane(spread.lanes, [&](unsigned lane) {
    const uint64_t address = spread.place.address + spread.offsets[lane];
    Read cause;
    for (uint64_t at = address; at < address + spread.bytes; at += 4) {
      const auto kept = local_.find(at / 4);
      if (kept == local_.end() || kept->second.bits[lane] == 0) return;
      cause = kept->second.cause;
    }
    noteRead(lane, cause);
  });
}

// Runs the micro-op, and returns the bits of each result that depend on undefined ones.
std::vector<UndefinedValues::Bits> UndefinedValues::tryOut(Warp& warp, const Uop& uop,
                                                           Handler handler, LaneMask lanes) const {
  const std::span operands(uop.operands, uop.destinationCount + uop.sourceCount);
  std::vector<Row> before;
  for (const Operand operand : operands) before.push_back(valueOf(warp, operand));
  std::vector<Bits> results(uop.destinationCount);
  std::vector<Row> firstValues(uop.destinationCount);
  // Of a collective, only the value is tried: another member mask would make it wait.
  const size_t end = uop.effect == Effect::Collective ? uop.destinationCount + 1U : operands.size();

  const auto runWith = [&](std::optional<uint32_t> trial) {
    for (size_t i = 0; i < operands.size(); ++i) assign(warp, operands[i], before[i]);
    for (size_t i = uop.destinationCount; i < end && trial; ++i) {
      const Bits* undefined = find(operands[i]);
      if (undefined == nullptr) continue;
      Row value = before[i];
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        value[lane] ^= (value[lane] ^ *trial) & undefined->bits[lane];
      assign(warp, operands[i], value);
      for (Bits& result : results) {
        result.cause = undefined->cause;
        result.isComputed |= undefined->isComputed;
      }
    }
    handler(warp, uop, lanes);
    for (size_t i = 0; i < results.size(); ++i) {
      const Row value = valueOf(warp, operands[i]);
      if (trial == kTrials.front()) firstValues[i] = value;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const uint32_t differing = value[lane] ^ firstValues[i][lane];
        // Bits that are only moved are all 0 in the first trial, and all differ in the second.
        results[i].isComputed |= (differing & firstValues[i][lane]) != 0 ||
                                 (trial != kTrials[1] && (differing & ~results[i].bits[lane]) != 0);
        results[i].bits[lane] |= differing;
      }
      results[i].isComputed |= operands[i].isPredicate();
    }
  };
  for (const uint32_t trial : kTrials) runWith(trial);
  runWith(std::nullopt);
  return results;
}

void UndefinedValues::compute(Warp& warp, const Uop& uop, Handler handler, LaneMask lanes) {
  if (std::ranges::none_of(sourcesOf(uop), [&](Operand source) { return find(source); })) {
    handler(warp, uop, lanes);
    for (const Operand destination : destinationsOf(uop)) set(destination, {}, lanes);
    return;
  }
  const std::vector<Bits> results = tryOut(warp, uop, handler, lanes);
  for (size_t i = 0; i < results.size(); ++i) {
    const bool isExcused = uop.destination(i).isPredicate() && results[i].cause.followsData;
    set(uop.destination(i), isExcused ? Bits{} : results[i], lanes);
  }
}

void UndefinedValues::act(Warp& warp, const Uop& uop, Handler handler, LaneMask lanes) {
  storedSources_ = 0;
  handler(warp, uop, lanes);
  // A matrix may have undefined rows that nobody looks at, and an exchange undefined lanes.
  if (uop.effect == Effect::Memory || uop.effect == Effect::Control) {
    for (const Operand source : sourcesOf(uop).first(uop.sourceCount - storedSources_)) {
      const Read* cause = causeIn(source, lanes);
      if (cause != nullptr) report(warp, *cause, &uop);
    }
  }
  const Bits result = std::exchange(hasLoaded_, false) ? loaded_ : Bits{};
  if (uop.effect == Effect::Control && !PortableLanes::isZero(result.bits))
    report(warp, result.cause, nullptr);
  for (const Operand destination : destinationsOf(uop)) set(destination, result, lanes);
}

void UndefinedValues::finishProducts(const std::function<bool(const Stamp&)>& isFinished) {
  for (Product& product : products_) {
    if (product.stamp.time != 0 && isFinished(product.stamp)) product = {};
  }
}

// Compilers copy accumulators from one register to another, which ptxas then makes the same. So an
// instruction whose results are all copies of its sources does not use them.
void UndefinedValues::followProducts(Warp& warp, const Uop& uop, LaneMask lanes,
                                     const std::function<void()>& run) {
  std::vector<std::pair<Row, Product>> pending;
  for (const Operand source : sourcesOf(uop)) {
    if (uop.effect == Effect::WholeWarpAsync || products_.empty()) break;
    if (source.isRow() && products_[source.index()].stamp.time != 0)
      pending.emplace_back(warp.row(source), products_[source.index()]);
  }
  run();
  Product started;
  if (const std::optional<Stamp> stamp = std::exchange(startedProduct_, std::nullopt)) {
    started = {*stamp, warp.indexOf(uop)};
    products_.resize(warp.block->grid->program().rowCount);
  }
  bool onlyCopies = uop.effect == Effect::Compute;
  for (const Operand destination : destinationsOf(uop)) {
    const auto original = std::ranges::find_if(pending, [&](const auto& source) {
      Row value = source.first;
      if (destination.isRow()) PortableLanes::blend(value, warp.row(destination), lanes);
      return destination.isRow() && std::ranges::equal(value.lane, source.first.lane);
    });
    onlyCopies &= original != pending.end();
    if (destination.isRow() && !products_.empty())
      products_[destination.index()] = original != pending.end() ? original->second : started;
  }
  if (pending.empty() || onlyCopies) return;
  const Grid& grid = *warp.block->grid;
  const uint32_t product = pending.front().second.uop;
  if (!grid.checker->isNew(FindingKind::UnwaitedResult, product)) return;
  grid.checker->report(
      warp.placed(uop, firstLane(lanes),
                  fmt::format("uses a result of the wgmma at {}, but has not waited for it",
                              grid.describeUop(product))));
}

void UndefinedValues::step(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const Uop& original = warp.block->grid->program().uops[warp.indexOf(uop)];
  UndefinedValues& values = Checker::of(warp).undefinedValuesOf(warp);
  const Read* guardCause = values.causeIn(original.guard, lanes);
  const Bits guard = guardCause != nullptr ? *values.find(original.guard) : Bits{};
  if (guardCause != nullptr && uop.effect != Effect::Compute) report(warp, guard.cause, &uop);

  const LaneMask chosen = lanes & warp.predicate(original.guard);
  const auto run = [&] {
    if (isRepeatable(warp, uop, chosen)) {
      values.compute(warp, uop, original.handler, chosen);
    } else {
      values.act(warp, uop, original.handler, chosen);
    }
  };
  if (chosen != 0 && (uop.effect == Effect::WholeWarpAsync || !values.products_.empty())) {
    values.followProducts(warp, uop, chosen, run);
  } else if (chosen != 0) {
    run();
  }
  // A guard that is undefined chooses between the old value and the new one.
  for (const Operand destination : destinationsOf(uop).first(guardCause ? uop.destinationCount : 0))
    values.set(destination, guard, lanes & PortableLanes::signs(guard.bits));
}

}  // namespace heddle::sim
