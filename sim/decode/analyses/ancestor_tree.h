#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace heddle::sim::decode {

// A tree that grows by leaves, and in which any ancestor is a logarithmic number of steps away.
// Besides its parent, each vertex has one jump pointer further up, as in Myers's random-access
// stack.
class AncestorTree {
 public:
  AncestorTree(uint32_t vertices, uint32_t root) : vertices_(vertices, {root, root, 0}) {}

  uint32_t parent(uint32_t vertex) const { return vertices_[vertex].parent; }

  void add(uint32_t vertex, uint32_t parent) {
    const Vertex& first = vertices_[parent];
    const Vertex& second = vertices_[first.jump];
    // If the parent's jump and the next one are equally long, the new jump spans both. So jumps
    // have the lengths 1, 3, 7, 15 and so on, like the digits of a skew binary number.
    const bool equalJumps = first.depth - second.depth == second.depth - depth(second.jump);
    vertices_[vertex] = {parent, equalJumps ? second.jump : parent, first.depth + 1};
  }

  // Returns the highest ancestor that `accepts`, or else the vertex itself. Once `accepts` has
  // rejected an ancestor, it must reject all those above.
  template <typename Accepts>
  uint32_t climb(uint32_t vertex, Accepts accepts) const {
    while (depth(vertex) > 0 && accepts(parent(vertex))) {
      vertex = accepts(jump(vertex)) ? jump(vertex) : parent(vertex);
    }
    return vertex;
  }

  uint32_t commonAncestor(uint32_t a, uint32_t b) const {
    if (depth(a) < depth(b)) std::swap(a, b);
    a = climb(a, [&](uint32_t above) { return depth(above) >= depth(b); });
    while (a != b) {
      const bool staysApart = jump(a) != jump(b);
      a = staysApart ? jump(a) : parent(a);
      b = staysApart ? jump(b) : parent(b);
    }
    return a;
  }

 private:
  struct Vertex {
    uint32_t parent;
    uint32_t jump;
    uint32_t depth;
  };
  uint32_t jump(uint32_t vertex) const { return vertices_[vertex].jump; }
  uint32_t depth(uint32_t vertex) const { return vertices_[vertex].depth; }

  std::vector<Vertex> vertices_;
};

}  // namespace heddle::sim::decode
