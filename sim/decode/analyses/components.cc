#include "sim/decode/analyses/components.h"

#include <algorithm>

namespace heddle::sim::decode {

// Tarjan's algorithm, without recursion: a kernel can have tens of thousands of blocks.
std::vector<uint32_t> stronglyConnectedComponents(const Graph& graph) {
  constexpr uint32_t kUnset = ~uint32_t{0};
  std::vector<uint32_t> component(graph.size(), kUnset);
  std::vector<uint32_t> order(graph.size(), kUnset);
  std::vector<uint32_t> lowest(graph.size());  // the lowlink
  std::vector<uint32_t> nextEdge(graph.size());
  std::vector<uint32_t> open;  // Tarjan's stack, of vertices that have no component yet
  std::vector<uint32_t> path;
  uint32_t visited = 0;
  uint32_t components = 0;
  const auto enter = [&](uint32_t vertex) {
    order[vertex] = lowest[vertex] = visited++;
    open.push_back(vertex);
    path.push_back(vertex);
  };
  for (uint32_t root = 0; root < graph.size(); ++root) {
    if (order[root] == kUnset) enter(root);
    while (!path.empty()) {
      const uint32_t vertex = path.back();
      if (nextEdge[vertex] < graph[vertex].size()) {
        const uint32_t next = graph[vertex][nextEdge[vertex]++];
        if (order[next] == kUnset) {
          enter(next);
        } else if (component[next] == kUnset) {
          lowest[vertex] = std::min(lowest[vertex], order[next]);
        }
        continue;
      }
      path.pop_back();
      if (!path.empty()) lowest[path.back()] = std::min(lowest[path.back()], lowest[vertex]);
      if (lowest[vertex] != order[vertex]) continue;
      for (; component[vertex] == kUnset; open.pop_back()) component[open.back()] = components;
      ++components;
    }
  }
  return component;
}

}  // namespace heddle::sim::decode
