#pragma once

#include <deque>

#include "sim/decode/linking/call_graph.h"
#include "sim/model/vector_level.h"

namespace heddle::sim::decode {

// Lays out allocated routines, callees first, as the micro-ops of `program`, and binds each to its
// handler. Refuses an instruction that has no handler, unless the program is only to be listed.
void emitProgram(Context& context, const CallGraph& calls, const std::deque<Routine>& routines,
                 VectorLevel level, Purpose purpose, Program& program);

}  // namespace heddle::sim::decode
