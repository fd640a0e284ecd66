// The test that sends a division, a reciprocal or a square root down its slow path. Only timing
// depends on it. The limits are rounded from those in the code that ptxas makes.
#include "sim/model/rare_operands.h"

#include "sim/execute/instructions/handlers.h"
#include "sim/execute/warps/lanes.h"

namespace heddle::sim {
namespace {

// Zeros, subnormal numbers, infinities and NaNs are rare, and so are the numbers whose reciprocal
// or whose intermediate products would be subnormal. For a root, so is any negative number.
template <RareOperands kKind>
void testOperands(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  if (!Warp::of(registers).processor->timed) return;
  constexpr bool kIsSingle = kKind == RareOperands::Single || kKind == RareOperands::SingleRoot;
  constexpr bool kIsRoot = kKind == RareOperands::SingleRoot || kKind == RareOperands::DoubleRoot;
  constexpr uint32_t kLeast = kIsSingle ? 0x0d00'0000 : 0x0350'0000;
  constexpr uint32_t kEnd = kIsSingle ? 0x7e80'0000 : 0x7fd0'0000;
  constexpr uint32_t kTestedBits = kIsRoot ? 0xffff'ffff : 0x7fff'ffff;
  LaneMask rare = 0;
  for (unsigned source = 0; source < uop.sourceCount; ++source) {
    const Row& words = registers.row(uop.source(source));
    // A word below the least wraps around, so one unsigned comparison tests both ends.
    const auto isRare = [&](unsigned lane) {
      return (words[lane] & kTestedBits) - kLeast >= kEnd - kLeast;
    };
    uint32_t any = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) any |= isRare(lane) ? 1 : 0;
    if (any != 0)
      forEachLane(lanes, [&](unsigned lane) { rare |= LaneMask{isRare(lane)} << lane; });
  }
  registers.setPredicate(uop.destination(0), rare, lanes);
}

}  // namespace

Binding bindOperandTest(RareOperands kind) {
  using enum RareOperands;
  constexpr std::array<Handler, 4> kTests{testOperands<Single>, testOperands<Double>,
                                          testOperands<SingleRoot>, testOperands<DoubleRoot>};
  return {kTests[static_cast<size_t>(kind)], Effect::Compute, 0, Intrinsic::TestOperands};
}

}  // namespace heddle::sim
