#include "sim/execute/instructions/textures/sampler.h"

#include "sim/execute/instructions/textures/cube.h"
#include "sim/execute/instructions/textures/filtering.h"
#include "sim/execute/numerics/approximations.h"

namespace heddle::sim {
namespace {

Point pointOf(const Coordinates& at, unsigned lane) {
  return {floatOf((*at[0])[lane]), floatOf((*at[1])[lane]), floatOf((*at[2])[lane])};
}

// Gives each lane's place on a face of the cube, and then the face's number.
[[gnu::noinline]] void projectOntoFaces(Row* positions, const Coordinates& at) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const unsigned face = positions[2][lane] = faceOf(pointOf(at, lane));
    const Point onFace = project(pointOf(at, lane), face);
    positions[0][lane] = wordOf(onFace[0]);
    positions[1][lane] = wordOf(onFace[1]);
  }
}

int32_t sizeAlong(const TextureLevel& level, unsigned axis) {
  return static_cast<int32_t>(
      std::clamp(std::array{level.width, level.height, level.slices}[axis], 1U, 1U << 29));
}

template <class Lanes>
LaneMask lanesOutside(const Row& indices, uint32_t size) {
  return lanesWhere<Lanes>([&](unsigned lane) { return indices[lane] >= size; });
}

int32_t wrapped(int32_t index, int32_t size) { return (index % size + size) % size; }

// Brings indices that are outside the texture into it. A border has none.
void applyMode(Row& indices, int32_t size, AddressMode mode, LaneMask outside) {
  const int32_t period = mode == AddressMode::Mirror ? 2 * size : size;
  if (mode == AddressMode::Clamp) {
    for (uint32_t& index : indices.lane)
      index = std::min(std::max(static_cast<int32_t>(index), 0), size - 1);
  } else if (mode != AddressMode::Border) {
    forEachLane(outside, [&](unsigned lane) {
      const int32_t inPeriod = wrapped(static_cast<int32_t>(indices[lane]), period);
      indices[lane] = std::min(inPeriod, 2 * size - 1 - inPeriod);
    });
  }
}

// The texels that the lanes have chosen along one axis.
struct Choice {
  Row indices;
  LaneMask border;  // These lanes take the border's colour.
};

// Samples one mipmap level.
template <class Lanes>
class LevelSampler {
 public:
  LevelSampler(const TextureLookup& lookup, unsigned level)
      : lookup_(lookup),
        texture_(lookup.texture),
        level_(lookup.texture.levels[level]),
        reader_(lookup.warp, lookup.uop, texture_, level_),
        axes_(lookup.imageAxes()),
        crossesSeams_(isSeamless() && texture_.sampler.filter == FilterMode::Linear) {}

  void fetch(Texels& texels, LaneMask lanes) const {
    Row moved[3];
    Coordinates indices = lookup_.at;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        moved[axis][lane] = (*indices[axis])[lane] + (*lookup_.offsets[axis])[lane];
      lanes &= ~lanesOutside<Lanes>(moved[axis], sizeAlong(level_, axis));
      indices[axis] = &moved[axis];
    }
    read(texels, lanes, *indices[0], *indices[1], *indices[2]);
  }

  void sample(Texels& texels, LaneMask lanes) const {
    Row positions[3];
    findPositions(positions);
    const bool filters = texture_.sampler.filter != FilterMode::Point;
    Choice choices[3][2];
    Row fractions[3];
    choose(choices, fractions, positions, lanes, filters);
    Blend blend(texture_.channels);
    for (unsigned corner = 0; corner < (filters ? 1U << axes_ : 1); ++corner) {
      Row weights;
      for (uint32_t& weight : weights.lane) weight = 1;
      for (unsigned axis = 0; filters && axis < axes_; ++axis) {
        const uint32_t isFirst = maskOf((corner >> axis & 1) == 0);
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
          weights[lane] *= (fractions[axis][lane] ^ isFirst) + (isFirst & (kWhole + 1));
      }
      const LaneMask weighted =
          lanes & lanesWhere<Lanes>([&](unsigned lane) { return weights[lane] != 0; });
      if (weighted == 0) continue;
      readCorner(texels, weighted, choices, positions[2], corner);
      if (filters) blend.add(texels, weights);
    }
    if (filters) blend.finish(texels, 1 << (kFractionBits * axes_));
  }

  // Does what `sample` would for the commonest lookup: linear filtering in two dimensions, away
  // from the edges. It returns false, and has done nothing, for any other.
  bool sampleInsideImage(Texels& texels, LaneMask lanes) const {
    if (axes_ != 2 || lookup_.cube || texture_.sampler.filter == FilterMode::Point) return false;
    Row firsts[2];
    Row fractions[2];
    Row isAtEdge{};
#pragma GCC unroll 2
    for (unsigned axis = 0; axis < 2; ++axis) {
      const int32_t size = sizeAlong(level_, axis);
      const auto scale = static_cast<float>(texture_.sampler.normalizedCoordinates ? size : 1);
      const Row& at = *lookup_.at[axis];
      const Row& offsets = *lookup_.offsets[axis];
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const Between between(bounded(floatOf(at[lane]) * scale), kWhole / 2);
        firsts[axis][lane] = between.first + offsets[lane];
        fractions[axis][lane] = between.weight;
        isAtEdge[lane] |= maskOf(firsts[axis][lane] >= static_cast<uint32_t>(size - 1));
      }
    }
    if ((Lanes::signs(isAtEdge) & lanes) != 0) return false;
    Row weights[4];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t both = fractions[0][lane] * fractions[1][lane];
      weights[3][lane] = both;
      weights[2][lane] = fractions[1][lane] * kWhole - both;
      weights[1][lane] = fractions[0][lane] * kWhole - both;
      weights[0][lane] = (kWhole - fractions[1][lane]) * kWhole - weights[1][lane];
    }
    LaneMask weighted[4];
#pragma GCC unroll 4
    for (unsigned i = 0; i < 4; ++i)
      weighted[i] = lanes & lanesWhere<Lanes>([&](unsigned lane) { return weights[i][lane] != 0; });
    Row slices;
    Texels corners[4];
    if (!reader_.readSquares<Lanes>(corners, weighted,
                                    {firsts[0], firsts[1], slicesOf(&kZeroRow, slices)}))
      return false;
    for (unsigned channel = 0; channel < texture_.channels; ++channel) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        double sum = 0;
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; ++i)
          sum += Blend::termOf(corners[i][channel][lane], weights[i][lane]);
        texels[channel][lane] = Blend::meanOf(sum, 1.0 / (kWhole * kWhole));
      }
    }
    return true;
  }

  void gather(Texels& gathered, LaneMask lanes, unsigned channel) const {
    Row positions[3];
    findPositions(positions);
    Choice choices[3][2];
    Row fractions[3];
    choose(choices, fractions, positions, lanes, true);
    // The manual's order goes round from the lower left. Bit 0 is a step along x, and bit 1 along
    // y.
    constexpr unsigned kCorners[] = {2, 3, 1, 0};
#pragma GCC unroll 1
    for (unsigned i = 0; i < 4; ++i) {
      Texels texels;
      readCorner(texels, lanes, choices, positions[2], kCorners[i]);
      lookup_.fillMissingChannels<Lanes>(texels);
      Lanes::copy(gathered[i], texels[channel]);
    }
  }

 private:
  bool isSeamless() const { return lookup_.cube && texture_.sampler.seamlessCubemap; }

  // Positions are in texels. On a cube, the third axis becomes the face's number.
  void findPositions(Row* positions) const {
    Coordinates from = lookup_.at;
    if (lookup_.cube) {
      projectOntoFaces(positions, lookup_.at);
      from = {&positions[0], &positions[1]};
    }
    const bool scales = lookup_.cube || texture_.sampler.normalizedCoordinates;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      const auto scale = static_cast<float>(scales ? sizeAlong(level_, axis) : 1);
      Row scaled;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        scaled[lane] = wordOf(bounded(floatOf((*from[axis])[lane]) * scale));
      Lanes::copy(positions[axis], scaled);
    }
  }

  // Chooses the texel at each position, or with `neighbours` the two that are nearest.
  void choose(Choice (*choices)[2], Row* fractions, const Row* positions, LaneMask lanes,
              bool neighbours) const {
    for (unsigned axis = 0; axis < axes_; ++axis) {
      Choice* pair = choices[axis];
      const Row& offsets = crossesSeams_ ? kZeroRow : *lookup_.offsets[axis];
      if (neighbours) {
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          const Between between(floatOf(positions[axis][lane]), kWhole / 2);
          pair[0].indices[lane] = between.first + offsets[lane];
          pair[1].indices[lane] = between.first + offsets[lane] + 1;
          fractions[axis][lane] = between.weight;
        }
      } else {
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
          pair[0].indices[lane] = floorOf(floatOf(positions[axis][lane])) + offsets[lane];
      }
      AddressMode mode = isSeamless() ? AddressMode::Clamp : texture_.sampler.addressModes[axis];
      if (texture_.linearMemory) mode = AddressMode::Border;
      const int32_t size = sizeAlong(level_, axis);
      for (unsigned i = 0; !crossesSeams_ && i < (neighbours ? 2 : 1); ++i) {
        const LaneMask outside = lanes & lanesOutside<Lanes>(pair[i].indices, size);
        pair[i].border = mode == AddressMode::Border ? outside : 0;
        if (outside != 0) applyMode(pair[i].indices, size, mode, outside);
      }
    }
  }

  // Bit i of `corner` says which of the choices along axis i to take.
  void readCorner(Texels& texels, LaneMask lanes, const Choice (*choices)[2], const Row& faces,
                  unsigned corner) const {
    Coordinates indices{&kZeroRow, &kZeroRow, lookup_.cube ? &faces : &kZeroRow};
    for (unsigned axis = 0; axis < axes_; ++axis)
      indices[axis] = &choices[axis][corner >> axis & 1].indices;
    if (crossesSeams_) return readAcrossSeams(texels, lanes, indices);
    LaneMask border = 0;
    for (unsigned axis = 0; axis < axes_; ++axis)
      border |= choices[axis][corner >> axis & 1].border & lanes;
    read(texels, lanes & ~border, *indices[0], *indices[1], *indices[2]);
    for (unsigned channel = 0; border != 0 && channel < texture_.channels; ++channel) {
      forEachLane(border, [&](unsigned lane) {
        texels[channel][lane] = wordOf(texture_.sampler.borderColor[channel]);
      });
    }
  }

  // Returns the slices at `z` within the lanes' layers, which it may put in `slices`.
  const Row& slicesOf(const Row* z, Row& slices) const {
    if (lookup_.layers == nullptr) return *z;
    const uint32_t faces = lookup_.cube ? kCubeFaces : 1;
    const uint32_t lastLayer = std::max(level_.slices / faces, 1U) - 1;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      slices[lane] = std::min((*lookup_.layers)[lane], lastLayer) * faces + (*z)[lane];
    return slices;
  }

  // Other lanes get zeros.
  void read(Texels& texels, LaneMask lanes, const Row& x, const Row& y, const Row& z) const {
    Row slices;
    reader_.read<Lanes>(texels, lanes, {x, y, slicesOf(&z, slices)});
  }

  // Past a corner, the three texels that meet there stand in.
  [[gnu::noinline]] void readAcrossSeams(Texels& texels, LaneMask lanes,
                                         const Coordinates& indices) const {
    const int32_t size = sizeAlong(level_, 0);
    const LaneMask corners =
        lanes & lanesOutside<Lanes>(*indices[0], size) & lanesOutside<Lanes>(*indices[1], size);
    const auto readBeside = [&](LaneMask readers, LaneMask keepX, LaneMask keepY) {
      Row moved[3] = {};
      forEachLane(readers, [&](unsigned lane) {
        const auto index = [&](unsigned axis, LaneMask keeps) {
          const int32_t reach = keeps >> lane & 1;
          return std::clamp(static_cast<int32_t>((*indices[axis])[lane]), -reach, size - 1 + reach);
        };
        const CubeTexel texel =
            acrossSeam({index(0, keepX), index(1, keepY), (*indices[2])[lane]}, size);
        moved[0][lane] = texel.x;
        moved[1][lane] = texel.y;
        moved[2][lane] = texel.face;
      });
      read(texels, readers, moved[0], moved[1], moved[2]);
    };
    readBeside(lanes, kAllLanes, ~corners);
    if (corners == 0) return;
    Row weights;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) weights[lane] = corners >> lane & 1 ? 1 : 3;
    Blend blend(texture_.channels);
    blend.add(texels, weights);
    for (const LaneMask keepY : {corners, LaneMask{0}}) {
      readBeside(corners, 0, keepY);
      blend.add(texels, weights);
    }
    blend.finish(texels, 3);
  }

  const TextureLookup& lookup_;
  const TextureDescriptor& texture_;
  const TextureLevel& level_;
  TexelReader reader_;
  unsigned axes_;
  bool crossesSeams_;
};

struct Fetch {
  template <class Lanes>
  static void run(Texels* texels, const TextureLookup* lookup, LaneMask lanes, unsigned level) {
    LevelSampler<Lanes>(*lookup, level).fetch(*texels, lanes);
    lookup->fillMissingChannels<Lanes>(*texels);
  }
};

struct SampleLevel {
  template <class Lanes>
  static void run(Texels* texels, const TextureLookup* lookup, LaneMask lanes, unsigned level) {
    const LevelSampler<Lanes> sampler(*lookup, level);
    if (!sampler.sampleInsideImage(*texels, lanes)) sampler.sample(*texels, lanes);
    lookup->fillMissingChannels<Lanes>(*texels);
  }
};

struct Gather {
  template <class Lanes>
  static void run(Texels* texels, const TextureLookup* lookup, LaneMask lanes, unsigned channel) {
    LevelSampler<Lanes>(*lookup, 0).gather(*texels, lanes, channel);
  }
};

struct SampleMipmap {
  template <class Lanes>
  static void run(Texels* results, const TextureLookup* lookup, LaneMask lanes, const Row* levels) {
    const TextureDescriptor& texture = lookup->texture;
    const Sampler sampler = texture.sampler;
    const uint32_t blends = maskOf(sampler.mipmapFilter == FilterMode::Linear);
    const auto lastLevel = static_cast<float>(texture.levelCount - 1);
    Row firsts;
    Row weights[2];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const float asked =
          std::min(std::max(floatOf((*levels)[lane]) + sampler.levelBias, sampler.minLevel),
                   sampler.maxLevel);
      const Between neighbours(std::clamp(bounded(asked), 0.0F, lastLevel),
                               blends != 0 ? 0 : -kWhole / 2);
      firsts[lane] = neighbours.first;
      weights[1][lane] = blends & neighbours.weight;
      weights[0][lane] = kWhole - weights[1][lane];
    }
    const LaneMask blending =
        lanesWhere<Lanes>([&](unsigned lane) { return weights[1][lane] != 0; });
    *results = {};
    forEachGroup<Lanes>(lanes, firsts, [&](LaneMask group, uint32_t level) {
      Texels texels;
      const auto keep = [&](LaneMask kept) {
        for (size_t i = 0; i < texels.size(); ++i)
          writeLanes<Lanes>((*results)[i], texels[i], kept);
      };
      lookup->sampleLevel(texels, group, level);
      keep(group);
      if ((group & blending) == 0) return;
      Blend blend(texture.channels);
      blend.add(texels, weights[0]);
      lookup->sampleLevel(texels, group & blending, level + 1);
      blend.add(texels, weights[1]);
      blend.finish(texels, kWhole);
      keep(group & blending);
    });
  }
};

}  // namespace

void TextureLookup::fetch(Texels& texels, LaneMask lanes, uint32_t level) const {
  if (level < texture.levelCount) return callAt<Fetch>(vectorLevel, &texels, this, lanes, level);
  texels = {};
}

void TextureLookup::sampleLevel(Texels& texels, LaneMask lanes, unsigned level) const {
  callAt<SampleLevel>(vectorLevel, &texels, this, lanes, level);
}

void TextureLookup::sample(Texels& texels, LaneMask lanes, const Row& levels) const {
  callAt<SampleMipmap>(vectorLevel, &texels, this, lanes, &levels);
}

void TextureLookup::gather(Texels& texels, LaneMask lanes, unsigned channel) const {
  callAt<Gather>(vectorLevel, &texels, this, lanes, channel);
}

// As in OpenGL without anisotropic filtering.
Row TextureLookup::levelsOf(const Coordinates& alongX, const Coordinates& alongY) const {
  const bool scales = cube || texture.sampler.normalizedCoordinates;
  Row levels;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto squaredLength = [&](const Coordinates& gradients) {
      const Point gradient = cube ? projectGradient(pointOf(at, lane), pointOf(gradients, lane))
                                  : pointOf(gradients, lane);
      float sum = 0;
      for (unsigned axis = 0; axis < imageAxes(); ++axis) {
        const float texels =
            gradient[axis] * static_cast<float>(scales ? sizeAlong(texture.levels[0], axis) : 1);
        sum += texels * texels;
      }
      return sum;
    };
    levels[lane] =
        wordOf(approximateLog2(std::max(squaredLength(alongX), squaredLength(alongY))) / 2);
  }
  return levels;
}

}  // namespace heddle::sim
