#pragma once

#include <cstdint>
#include <vector>

namespace heddle::sim::decode {

using Graph = std::vector<std::vector<uint32_t>>;

// Returns the number of each vertex's strongly connected component. The numbers are in reverse
// topological order, so an edge never leads to a higher one.
std::vector<uint32_t> stronglyConnectedComponents(const Graph& graph);

}  // namespace heddle::sim::decode
