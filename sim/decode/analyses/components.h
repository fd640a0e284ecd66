#pragma once

#include <cstdint>
#include <vector>

namespace heddle::sim::decode {

using Graph = std::vector<std::vector<uint32_t>>;

// Each vertex's strongly connected component. Edges lead to equal or lower numbers.
std::vector<uint32_t> stronglyConnectedComponents(const Graph& graph);

}  // namespace heddle::sim::decode
