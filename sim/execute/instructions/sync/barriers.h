#pragma once

#include "sim/execute/warps/warp.h"

namespace heddle::sim {

// Whether the micro-op does nothing but wait for all the block's warps, none of which has come yet.
bool isPlainBlockBarrier(const Warp& warp, const Uop& uop);

}  // namespace heddle::sim
