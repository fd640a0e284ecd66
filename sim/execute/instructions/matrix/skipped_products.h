#pragma once

#include "sim/model/uop.h"

// DeviceOptions::skipTensorMath.
namespace heddle::sim {

class Grid;

// Makes the launch's tensor products take their time and check their operands, but compute nothing.
void skipTensorMath(Grid& grid);

// This is the handler for a wgmma. It leaves sums as they are, and starts new ones at zero.
void skipWarpgroupProduct(WarpRegisters& registers, const Uop& uop, LaneMask lanes);

}  // namespace heddle::sim
