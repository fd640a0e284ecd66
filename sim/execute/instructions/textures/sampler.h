#pragma once

#include "sim/execute/instructions/textures/texel_reader.h"

namespace heddle::sim {

inline constexpr Row kZeroRow{};
// A row for each axis, of floats or of indices. An axis that does not exist has zeros.
using Coordinates = std::array<const Row*, 3>;

// What tex and tld4 do to one texture, as the CUDA programming guide describes it. Results mean
// nothing outside the given lanes.
struct TextureLookup {
  // Reads the texel at integer coordinates, or zeros outside the texture.
  void fetch(Texels& texels, LaneMask lanes, uint32_t level) const;
  void sampleLevel(Texels& texels, LaneMask lanes, unsigned level) const;
  void sample(Texels& texels, LaneMask lanes, const Row& levels) const;
  // Returns the levels at which the longer gradient spans one texel.
  Row levelsOf(const Coordinates& alongX, const Coordinates& alongY) const;
  // Reads one channel of the four texels that linear filtering would blend.
  void gather(Texels& texels, LaneMask lanes, unsigned channel) const;

  unsigned imageAxes() const { return cube ? 2 : axes; }

  // A channel that the texture lacks reads as 0, or as 1 if it is alpha.
  template <class Lanes>
  void fillMissingChannels(Texels& texels) const {
    using Words = typename HostOps<Lanes>::Words;
    const bool givesFloats = texture.channelKind == ChannelKind::Float || texture.normalizedValues;
#pragma GCC unroll 3
    for (unsigned channel = 1; channel < 4; ++channel) {
      if (channel < texture.channels) continue;
      const uint32_t value = channel < 3 ? 0 : (givesFloats ? wordOf(1) : 1);
#pragma GCC unroll 8
      for (unsigned part = 0; part < HostOps<Lanes>::kParts; ++part)
        storeVector(&texels[channel], part, Words{} + value);
    }
  }

  Warp& warp;
  const Uop& uop;
  const TextureDescriptor& texture;
  Coordinates at;
  Coordinates offsets;
  const Row* layers;  // This is null unless the instruction names layers.
  unsigned axes;      // A cube has 3.
  bool cube;
  VectorLevel vectorLevel;
};

}  // namespace heddle::sim
