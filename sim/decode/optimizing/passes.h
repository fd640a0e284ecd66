#pragma once

#include "sim/decode/ir/context.h"

// The passes that decide which instructions a routine has. decode_kernel.cc gives their order, and
// each one's file says what it models. None changes a result, apart from contractMultiplyAdds,
// which every config runs alike.
namespace heddle::sim::decode {

// Drops unreachable blocks, finds the loops, and sorts the blocks so that divergent lanes meet
// again. It must run outside SSA form.
void orderBlocks(Routine& routine);

// Removes the blocks that have no nodes. No edge may lead to one.
void removeEmptyBlocks(Routine& routine);

// Gives every register one definition, which makes all unguarded moves disappear.
void enterSsa(Context& context, Routine& routine);

// Removes unused nodes, and narrows those whose results are only partly used. It needs SSA form, as
// do the passes from here to leaveSsa, except unrollLoops.
void removeDeadCode(Context& context, Routine& routine);

// Fuses a floating-point product into the sums that use it, by the rules of ptxas.
void contractMultiplyAdds(Context& context, Routine& routine);

// Folds constants, identities and address offsets, and reuses repeated computations.
void fold(Context& context, Routine& routine);

// Whether unrollLoops is worth leaving SSA form for.
bool mayUnroll(const Context& context, const Routine& routine);
// Unrolls small counted loops. It works outside SSA form, and leaves the blocks out of order.
void unrollLoops(Context& context, Routine& routine);

// Joins accesses to adjacent words where the address is known to be aligned.
void widenAccesses(Context& context, Routine& routine);

// Picks shorter machine code for divisions and the like, where more is known of their operands.
void shortenSequences(Context& context, Routine& routine);

// Finds the pairs of operations for which the machine has one instruction.
void fuse(Context& context, Routine& routine);

// Marks the branches that may diverge and what runs on the uniform datapath, and aggregates
// atomics.
void findUniformValues(Context& context, Routine& routine);

// Replaces phis by shared registers where lifetimes allow, and by moves elsewhere.
void leaveSsa(Context& context, Routine& routine);

// Merges blocks and threads jumps. With `decoder.if_convert`, it also predicates short arms.
void simplifyBranches(Context& context, Routine& routine);

}  // namespace heddle::sim::decode
