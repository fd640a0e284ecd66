#pragma once

#include "sim/execute/warps/warp.h"

// Lanes that have exited are no longer waited for. These let go on whatever waited only for them.
namespace heddle::sim {

void finishCollectives(Warp& warp);
void arriveIfGathered(Warp& warp);
// The warp's last lane has exited.
void leaveBarriers(Warp& warp);

}  // namespace heddle::sim
