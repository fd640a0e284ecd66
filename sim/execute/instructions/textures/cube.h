#pragma once

#include <array>
#include <cstdint>

// Where a direction meets a cube. Faces are numbered +x, -x, +y, -y, +z, -z.
namespace heddle::sim {

inline constexpr unsigned kCubeFaces = 6;

using Point = std::array<float, 3>;

unsigned faceOf(Point direction);
// From 0 to 1 across the face.
Point project(Point direction, unsigned face);
// How fast the projection moves, but for its signs.
Point projectGradient(Point direction, Point gradient);

struct CubeTexel {
  int32_t x;
  int32_t y;
  unsigned face;
};
// A texel past one edge of its face is one of the next face.
CubeTexel acrossSeam(CubeTexel texel, int32_t size);

}  // namespace heddle::sim
