#pragma once

#include <bit>

#include "sim/execute/instructions/memory/memory_access.h"
#include "sim/model/texture.h"

namespace heddle::sim {

// Red, green, blue and alpha of each lane: the bits of floats, or integers.
using Texels = std::array<Row, 4>;
// A row for each axis, of floats or of indices.
using Coordinates = std::array<Row, 3>;

// What tex and tld4 do to one texture, as the CUDA programming guide describes it. Results mean
// nothing outside the given lanes.
class TextureSampler {
 public:
  struct Place {
    unsigned axes;  // 3 for a cube
    bool cube;
    Row layers;
    Coordinates offsets;
  };

  TextureSampler(const MemoryAccess& memory, const TextureDescriptor& texture, const Place& place)
      : memory_(memory), texture_(texture), place_(place) {}

  // One texel, or zeros outside the texture.
  Texels fetch(LaneMask lanes, const Coordinates& indices, uint32_t level) const;
  Texels sampleLevel(LaneMask lanes, const Coordinates& at, unsigned level) const;
  Texels sample(LaneMask lanes, const Coordinates& at, const Row& levels) const;
  // The levels at which the longer gradient spans one texel.
  Row levelsOf(const Coordinates& at, const Coordinates& alongX, const Coordinates& alongY) const;
  // One channel of the four texels that linear filtering would blend.
  Texels gather(LaneMask lanes, const Coordinates& at, unsigned channel) const;

 private:
  unsigned axes() const { return place_.cube ? 2 : place_.axes; }
  // In texels. On a cube, the third axis becomes the face's number.
  Coordinates positionsOf(const Coordinates& at, const TextureLevel& level) const;
  Texels addressed(LaneMask lanes, Coordinates indices, const TextureLevel& level) const;
  Texels acrossSeams(LaneMask lanes, const Coordinates& indices, const TextureLevel& level) const;
  // Zeros for the other lanes.
  Texels read(LaneMask lanes, const Coordinates& indices, const TextureLevel& level) const;

  const MemoryAccess& memory_;
  const TextureDescriptor& texture_;
  const Place& place_;
};

// Calls visit(lanes, key) for each set of lanes that have one key.
template <class KeyOf, class Visit>
void forEachGroup(LaneMask lanes, KeyOf keyOf, Visit visit) {
  while (lanes != 0) {
    const auto key = keyOf(std::countr_zero(lanes));
    LaneMask group = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) group |= LaneMask{keyOf(lane) == key} << lane;
    visit(group & lanes, key);
    lanes &= ~group;
  }
}

}  // namespace heddle::sim
