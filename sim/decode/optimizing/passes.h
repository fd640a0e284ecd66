#pragma once

#include "sim/decode/ir/context.h"

// The passes that work on values and branches; decode_kernel.cc gives their order. None changes a
// result, apart from contractMultiplyAdds, which every config runs alike.
namespace heddle::sim::decode {

// Drops unreachable blocks and sorts the rest so that divergent lanes meet again: topologically,
// with each loop's blocks adjacent and one edge back from its last. Runs before there are phis.
void orderBlocks(Routine& routine);

// Removes the blocks that have no nodes, which nothing may lead to.
void removeEmptyBlocks(Routine& routine);

// Gives every register one definition, which makes all unguarded moves disappear.
void enterSsa(Context& context, Routine& routine);

// Also narrows 64-bit arithmetic whose high word is unused, and turns an `atom` whose result is
// unused into `red`.
void removeDeadCode(Context& context, Routine& routine);

// Fuses a floating-point product into the sums that use it, by the rules of ptxas.
void contractMultiplyAdds(Context& context, Routine& routine);

// Constants, identities, repeated computations, kernel parameters and address offsets.
void fold(Context& context, Routine& routine);

// Whether unrollLoops is worth leaving SSA form for.
bool mayUnroll(const Context& context, const Routine& routine);
// Works outside SSA form, and leaves the blocks out of order.
void unrollLoops(Context& context, Routine& routine);

// Joins shared-memory accesses to adjacent words where the address is known to be aligned.
void widenSharedAccesses(Context& context, Routine& routine);

// Finds the pairs of operations for which the machine has one instruction.
void fuse(Context& context, Routine& routine);

// Marks the branches that may diverge, and with `uniform` what runs on the uniform datapath.
void findUniformValues(Context& context, Routine& routine);

// Replaces phis by shared registers where lifetimes allow, and by moves elsewhere.
void leaveSsa(Context& context, Routine& routine);

// Joins straight runs of blocks and removes detours. With `ifConvert`, also predicates short arms.
void simplifyBranches(Context& context, Routine& routine);

}  // namespace heddle::sim::decode
