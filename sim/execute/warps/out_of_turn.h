#pragma once

namespace heddle::sim {

// Is thrown when a block that runs ahead of its turn, which is when its processor has a tracker,
// comes to something that cannot be taken back or that depends on the blocks before it.
struct OutOfTurn {};

}  // namespace heddle::sim
