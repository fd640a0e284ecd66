#include "sim/execute/instructions/textures/cube.h"

#include <algorithm>
#include <cmath>

namespace heddle::sim {
namespace {

// Which axes of a direction become a face's s and t, and with what signs.
struct CubeFace {
  unsigned sAxis;
  float sSign;
  unsigned tAxis;
  float tSign;
};
constexpr CubeFace kFaces[kCubeFaces] = {{2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1},
                                         {0, 1, 2, -1},  {0, 1, 1, -1}, {0, -1, 1, -1}};

}  // namespace

unsigned faceOf(Point direction) {
  const auto size = [&](unsigned axis) { return std::fabs(direction[axis]); };
  const unsigned axis = size(2) >= size(0) && size(2) >= size(1) ? 2 : (size(1) >= size(0) ? 1 : 0);
  return 2 * axis + (direction[axis] < 0 ? 1 : 0);
}

Point project(Point direction, unsigned face) {
  const float major = std::fabs(direction[face / 2]);
  const CubeFace& axes = kFaces[face];
  return {(axes.sSign * direction[axes.sAxis] / major + 1) / 2,
          (axes.tSign * direction[axes.tAxis] / major + 1) / 2, 0};
}

Point projectGradient(Point direction, Point gradient) {
  const unsigned face = faceOf(direction);
  const float major = direction[face / 2];
  const auto along = [&](unsigned axis) {
    return (gradient[axis] - direction[axis] * gradient[face / 2] / major) / (2 * major);
  };
  return {along(kFaces[face].sAxis), along(kFaces[face].tAxis), 0};
}

CubeTexel acrossSeam(CubeTexel texel, int32_t size) {
  if (std::min(texel.x, texel.y) >= 0 && std::max(texel.x, texel.y) < size) return texel;
  const CubeFace& axes = kFaces[texel.face];
  const auto length = static_cast<float>(size);
  Point direction;
  direction[texel.face / 2] = texel.face % 2 == 0 ? length : -length;
  direction[axes.sAxis] = axes.sSign * static_cast<float>(2 * texel.x + 1 - size);
  direction[axes.tAxis] = axes.tSign * static_cast<float>(2 * texel.y + 1 - size);
  const unsigned face = faceOf(direction);
  const Point there = project(direction, face);
  const auto index = [&](unsigned axis) {
    return std::min(static_cast<int32_t>(there[axis] * length), size - 1);
  };
  return {index(0), index(1), face};
}

}  // namespace heddle::sim
