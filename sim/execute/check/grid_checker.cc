#include "sim/execute/check/grid_checker.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/execute/check/checker.h"
#include "sim/execute/check/undefined_values.h"

namespace heddle::sim {
namespace {

// In micro-ops. An unrolled loop may make all its loads before its first atomic.
constexpr size_t kNearAtomic = 96;

// Follows the operand back through the nearest micro-ops that write it under the guard of its use,
// a few steps at most.
bool isConstant(std::span<const Uop> earlier, Operand operand, Operand guard, unsigned steps) {
  if (operand.isConstant()) return true;
  for (size_t at = earlier.size(); steps != 0 && at-- > 0;) {
    const Uop& uop = earlier[at];
    const std::span operands(uop.operands, uop.destinationCount + uop.sourceCount);
    if (uop.handler == nullptr ||
        std::ranges::count(operands.first(uop.destinationCount), operand) == 0)
      continue;
    return uop.effect == Effect::Compute &&
           (uop.guard == Operand::always() || uop.guard == guard) && uop.sourceCount != 0 &&
           std::ranges::all_of(operands.last(uop.sourceCount), [&](Operand source) {
             return isConstant(earlier.first(at), source, guard, steps - 1);
           });
  }
  return false;
}

bool hasOnlyConstantStores(std::span<const Uop> uops) {
  for (size_t at = 0; at < uops.size(); ++at) {
    const Uop& uop = uops[at];
    const bool stores = uop.handler != nullptr && uop.destinationCount == 0 &&
                        uop.sourceCount != 0 &&
                        (uop.effect == Effect::Memory || uop.effect == Effect::WholeWarpMemory);
    if (uop.is(isa::Family::Atomic) ||
        (stores && !isConstant(uops.first(at), uop.source(uop.sourceCount - 1), uop.guard, 3)))
      return false;
  }
  return true;
}

// Whether an atomic is of Use::Update, and may reach this space.
bool mayUpdate(const isa::Operation& atomic, isa::StateSpace space) {
  using enum isa::StateSpace;
  return std::ranges::none_of(kAccumulating, [&](auto how) { return atomic.has(how); }) &&
         (atomic.space() == Generic || (atomic.space() == Global) == (space == Global));
}

}  // namespace

void attachChecker(Grid& grid, Findings& findings) {
  grid.checker = std::make_shared<GridChecker>(grid, findings);
  grid.uops = grid.checker->uops.data();
  grid.checkerFor = [](Cluster& cluster, uint64_t linearIndex) {
    return std::make_shared<Checker>(cluster, linearIndex);
  };
}

GridChecker::GridChecker(const Grid& grid, Findings& findings)
    : uops(UndefinedValues::instrument(grid.program())),
      storesOnlyConstants(hasOnlyConstantStores(grid.program().uops)),
      grid_(grid),
      findings_(findings),
      knownKinds_(uops.size()) {}

bool GridChecker::addLine(FindingKind kind, uint32_t uop) {
  const unsigned bit = 1U << static_cast<unsigned>(kind);
  if ((knownKinds_[uop] & bit) != 0) return false;
  knownKinds_[uop] |= bit;
  // A source line stands for all the PTX that unrolling or inlining has made of it.
  const Origin* origin = grid_.originOf(uop);
  const Origin place = origin != nullptr ? *origin : Origin{};
  return findings_.addLine(
      kind, fmt::format("{} {}:{}:{}", grid_.program().name, place.sourceFile, place.sourceLine,
                        place.sourceLine != 0 ? 0 : place.ptxLine));
}

bool GridChecker::isNew(FindingKind kind, uint32_t uop, std::optional<uint32_t> other) {
  const bool isOtherNew = other && addLine(kind, *other);
  return addLine(kind, uop) || isOtherNew;
}

bool GridChecker::leadsToAtomic(uint32_t load, isa::StateSpace space) const {
  const Program& program = grid_.program();
  for (size_t at = load; at < std::min(program.uops.size(), load + kNearAtomic); ++at) {
    if (program.uops[at].is(isa::Family::Atomic) && mayUpdate(program.operationOf(at), space))
      return true;
  }
  return false;
}

void GridChecker::forget(uint64_t address, uint64_t bytes) {
  globalMemory.forEachCell(address, bytes, [](ShadowMemory::Cell& cell, auto...) { cell = {}; });
}

}  // namespace heddle::sim
