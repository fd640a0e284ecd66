#include "sim/execute/instructions/textures/sampler.h"

#include "sim/execute/instructions/textures/cube.h"
#include "sim/execute/instructions/textures/descriptors.h"
#include "sim/execute/instructions/words.h"
#include "sim/execute/numerics/approximations.h"

namespace heddle::sim {
namespace {

constexpr int kFractionBits = 8;
constexpr int32_t kWhole = 1 << kFractionBits;

// A NaN counts as 0, and no sum of indices overflows.
float bounded(float value) { return std::isnan(value) ? 0 : std::clamp(value, -0x1p29F, 0x1p29F); }

int32_t floorOf(float value) {
  const auto truncated = static_cast<int32_t>(value);
  return truncated - (value < static_cast<float>(truncated) ? 1 : 0);
}

// The first of two neighbours, and the second's weight out of kWhole.
struct Between {
  Between(float at, int32_t centre) {
    const int32_t whole = floorOf(at);
    const int32_t fixed =
        (static_cast<int32_t>((at - static_cast<float>(whole)) * 2 * kWhole) + 1) / 2 - centre;
    first = whole + (fixed >> kFractionBits);
    weight = fixed & (kWhole - 1);
  }
  int32_t first;
  int32_t weight;
};

template <class Test>
LaneMask lanesWhere(Test test) {
  Row passes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) passes[lane] = maskOf(test(lane));
  uint32_t any = 0;
  uint32_t all = ~0U;
  for (const uint32_t word : passes.lane) {
    any |= word;
    all &= word;
  }
  return any == all ? all : PortableLanes::signs(passes);
}

// A weighted mean, whose weights add up to `total`.
class Blend {
 public:
  explicit Blend(unsigned channels) : channels_(channels) {}

  // A texel without weight must be finite.
  void add(const Texels& texels, const Row& weights) {
    for (unsigned channel = 0; channel < channels_; ++channel) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        sums_[channel][lane] +=
            static_cast<int32_t>(weights[lane]) * double{floatOf(texels[channel][lane])};
      }
    }
  }
  // Replaces the channels that it has.
  void finish(Texels& texels, int32_t total) const {
    const double scale = 1.0 / total;
    for (unsigned channel = 0; channel < channels_; ++channel) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        texels[channel][lane] = wordOf(canonical(static_cast<float>(sums_[channel][lane] * scale)));
      }
    }
  }

 private:
  unsigned channels_;
  double sums_[4][kWarpSize] = {};
};

Row rowOf(uint32_t value) {
  Row row;
  std::ranges::fill(row.lane, value);
  return row;
}

Point pointOf(const Coordinates& at, unsigned lane) {
  return {floatOf(at[0][lane]), floatOf(at[1][lane]), floatOf(at[2][lane])};
}

int32_t sizeAlong(const TextureLevel& level, unsigned axis) {
  return static_cast<int32_t>(
      std::clamp(std::array{level.width, level.height, level.slices}[axis], 1U, 1U << 29));
}

LaneMask lanesOutside(const Row& indices, uint32_t size) {
  return lanesWhere([&](unsigned lane) { return indices[lane] >= size; });
}

int32_t wrapped(int32_t index, int32_t size) { return (index % size + size) % size; }

// For an index outside the texture. A border has none.
int32_t addressedIndex(int32_t index, int32_t size, AddressMode mode) {
  switch (mode) {
    case AddressMode::Wrap:
      return wrapped(index, size);
    case AddressMode::Clamp:
      return std::clamp(index, 0, size - 1);
    case AddressMode::Mirror: {
      const int32_t inPair = wrapped(index, 2 * size);
      return std::min(inPair, 2 * size - 1 - inPair);
    }
    case AddressMode::Border:
      break;
  }
  return -1;
}

float linearOfSrgb(float value) {
  if (value <= 0.04045F) return value / 12.92F;
  return value >= 1 ? 1 : approximateExp2(2.4F * approximateLog2((value + 0.055F) / 1.055F));
}

// From the low bits of each word.
void decodeChannel(Row& row, const TextureDescriptor& texture, unsigned channel) {
  const unsigned width = 8 * texture.channelBytes;
  if (width == 32) return;
  const auto apply = [&](auto function) { std::ranges::transform(row.lane, row.lane, function); };
  if (texture.channelKind == ChannelKind::Float)
    return apply([](uint32_t bits) { return wordOf(Half::widen(bits)); });
  const uint32_t mask = (1U << width) - 1;
  const uint32_t sign = texture.channelKind == ChannelKind::Signed ? 1U << (width - 1) : 0;
  apply([&](uint32_t bits) { return ((bits & mask) ^ sign) - sign; });
  if (!texture.normalizedValues) return;
  const auto largest = static_cast<float>(mask - sign);
  apply(
      [&](int32_t value) { return wordOf(std::max(static_cast<float>(value) / largest, -1.0F)); });
  if (texture.srgb && channel < 3)
    apply([](uint32_t value) { return wordOf(linearOfSrgb(floatOf(value))); });
}

}  // namespace

Texels TextureSampler::read(LaneMask lanes, const Coordinates& indices,
                            const TextureLevel& level) const {
  const uint32_t faces = place_.cube ? kCubeFaces : 1;
  const uint32_t lastLayer = std::max(level.slices / faces, 1U) - 1;
  const size_t size = texelBytes(texture_);
  std::array<std::byte, sizeof(Texels) + sizeof(uint32_t)> bytes{};
  // Neighbouring lanes often read neighbouring texels, and then share one access.
  unsigned first = 0;
  unsigned count = 0;
  Address start = 0;
  const auto readRun = [&] {
    if (count > 0) memory_.read(first, start, &bytes[first * size], count * size);
  };
  forEachLane(lanes, [&](unsigned lane) {
    const uint64_t slice = std::min(place_.layers[lane], lastLayer) * faces + indices[2][lane];
    const Address address = level.base + slice * level.slicePitch +
                            indices[1][lane] * level.rowPitch + indices[0][lane] * size;
    if (lane != first + count || address != start + count * size) {
      readRun();
      first = lane;
      count = 0;
      start = address;
    }
    ++count;
  });
  readRun();

  Texels texels{};
  const bool givesFloats = texture_.channelKind == ChannelKind::Float || texture_.normalizedValues;
  texels[3] = rowOf(givesFloats ? wordOf(1) : 1);
  for (unsigned channel = 0; channel < texture_.channels; ++channel) {
    const std::byte* ofChannel = &bytes[channel * texture_.channelBytes];
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      std::memcpy(&texels[channel][lane], ofChannel + lane * size, sizeof(uint32_t));
    decodeChannel(texels[channel], texture_, channel);
  }
  return texels;
}

Texels TextureSampler::fetch(LaneMask lanes, const Coordinates& indices, uint32_t level) const {
  if (level >= texture_.levelCount) return {};
  Coordinates moved = indices;
  for (unsigned axis = 0; axis < axes(); ++axis) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      moved[axis][lane] += place_.offsets[axis][lane];
    lanes &= ~lanesOutside(moved[axis], sizeAlong(texture_.levels[level], axis));
  }
  return read(lanes, moved, texture_.levels[level]);
}

// Past a corner, the three texels that meet there stand in.
Texels TextureSampler::acrossSeams(LaneMask lanes, const Coordinates& indices,
                                   const TextureLevel& level) const {
  const int32_t size = sizeAlong(level, 0);
  const LaneMask corners = lanes & lanesOutside(indices[0], size) & lanesOutside(indices[1], size);
  const auto readBeside = [&](LaneMask readers, LaneMask keepX, LaneMask keepY) {
    Coordinates moved{};
    forEachLane(readers, [&](unsigned lane) {
      const auto index = [&](unsigned axis, LaneMask keeps) {
        const int32_t reach = keeps >> lane & 1;
        return std::clamp(static_cast<int32_t>(indices[axis][lane]), -reach, size - 1 + reach);
      };
      const CubeTexel texel =
          acrossSeam({index(0, keepX), index(1, keepY), indices[2][lane]}, size);
      moved[0][lane] = texel.x;
      moved[1][lane] = texel.y;
      moved[2][lane] = texel.face;
    });
    return read(readers, moved, level);
  };
  Texels texels = readBeside(lanes, kAllLanes, ~corners);
  if (corners == 0) return texels;
  Row weights = rowOf(3);
  forEachLane(corners, [&](unsigned lane) { weights[lane] = 1; });
  Blend blend(texture_.channels);
  blend.add(texels, weights);
  blend.add(readBeside(corners, 0, corners), weights);
  blend.add(readBeside(corners, 0, 0), weights);
  blend.finish(texels, 3);
  return texels;
}

Texels TextureSampler::addressed(LaneMask lanes, Coordinates indices,
                                 const TextureLevel& level) const {
  const Sampler& sampler = texture_.sampler;
  const bool seamless = place_.cube && sampler.seamlessCubemap;
  if (seamless && sampler.filter == FilterMode::Linear) return acrossSeams(lanes, indices, level);
  LaneMask border = 0;
  for (unsigned axis = 0; axis < axes(); ++axis) {
    AddressMode mode = seamless ? AddressMode::Clamp : sampler.addressModes[axis];
    if (texture_.linearMemory) mode = AddressMode::Border;
    Row& along = indices[axis];
    const int32_t size = sizeAlong(level, axis);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) along[lane] += place_.offsets[axis][lane];
    const LaneMask outside = lanes & lanesOutside(along, size);
    if (mode == AddressMode::Border) border |= outside;
    forEachLane(outside,
                [&](unsigned lane) { along[lane] = addressedIndex(along[lane], size, mode); });
  }
  Texels texels = read(lanes & ~border, indices, level);
  for (unsigned channel = 0; channel < texture_.channels; ++channel) {
    forEachLane(border, [&](unsigned lane) {
      texels[channel][lane] = wordOf(sampler.borderColor[channel]);
    });
  }
  return texels;
}

Coordinates TextureSampler::positionsOf(const Coordinates& at, const TextureLevel& level) const {
  Coordinates positions = at;
  for (unsigned lane = 0; place_.cube && lane < kWarpSize; ++lane) {
    const unsigned face = positions[2][lane] = faceOf(pointOf(at, lane));
    const Point onFace = project(pointOf(at, lane), face);
    positions[0][lane] = wordOf(onFace[0]);
    positions[1][lane] = wordOf(onFace[1]);
  }
  const bool scales = place_.cube || texture_.sampler.normalizedCoordinates;
  for (unsigned axis = 0; axis < axes(); ++axis) {
    const auto scale = static_cast<float>(scales ? sizeAlong(level, axis) : 1);
    for (uint32_t& position : positions[axis].lane)
      position = wordOf(bounded(floatOf(position) * scale));
  }
  return positions;
}

Texels TextureSampler::sampleLevel(LaneMask lanes, const Coordinates& at, unsigned level) const {
  const TextureLevel& image = texture_.levels[level];
  Coordinates indices = positionsOf(at, image);
  if (texture_.sampler.filter == FilterMode::Point) {
    for (unsigned axis = 0; axis < axes(); ++axis) {
      for (uint32_t& index : indices[axis].lane) index = floorOf(floatOf(index));
    }
    return addressed(lanes, indices, image);
  }
  Coordinates fractions;
  for (unsigned axis = 0; axis < axes(); ++axis) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Between neighbours(floatOf(indices[axis][lane]), kWhole / 2);
      indices[axis][lane] = neighbours.first;
      fractions[axis][lane] = neighbours.weight;
    }
  }
  Blend blend(texture_.channels);
  Texels texels{};
  for (unsigned corner = 0; corner < 1U << axes(); ++corner) {
    Coordinates moved = indices;
    Row weights = rowOf(1);
    for (unsigned axis = 0; axis < axes(); ++axis) {
      const uint32_t step = corner >> axis & 1;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        moved[axis][lane] += step;
        weights[lane] *= step != 0 ? fractions[axis][lane] : kWhole - fractions[axis][lane];
      }
    }
    const LaneMask weighted = lanes & lanesWhere([&](unsigned lane) { return weights[lane] != 0; });
    if (weighted == 0) continue;
    texels = addressed(weighted, moved, image);
    blend.add(texels, weights);
  }
  blend.finish(texels, 1 << (kFractionBits * axes()));
  return texels;
}

Texels TextureSampler::sample(LaneMask lanes, const Coordinates& at, const Row& levels) const {
  const Sampler& sampler = texture_.sampler;
  const bool blends = sampler.mipmapFilter == FilterMode::Linear;
  Row firsts;
  Row weights[2];
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const float asked = std::min(
        std::max(floatOf(levels[lane]) + sampler.levelBias, sampler.minLevel), sampler.maxLevel);
    const Between neighbours(
        std::clamp(bounded(asked), 0.0F, static_cast<float>(texture_.levelCount - 1)),
        blends ? 0 : -kWhole / 2);
    firsts[lane] = neighbours.first;
    weights[1][lane] = blends ? neighbours.weight : 0;
    weights[0][lane] = kWhole - weights[1][lane];
  }
  const LaneMask blending = lanesWhere([&](unsigned lane) { return weights[1][lane] != 0; });
  Texels results{};
  const auto sampleGroup = [&](LaneMask group, uint32_t level) {
    const auto keep = [&](const Texels& texels, LaneMask kept) {
      for (size_t i = 0; i < results.size(); ++i)
        writeLanes<PortableLanes>(results[i], texels[i], kept);
    };
    Texels texels = sampleLevel(group, at, level);
    keep(texels, group);
    if ((group & blending) == 0) return;
    Blend blend(texture_.channels);
    blend.add(texels, weights[0]);
    blend.add(sampleLevel(group & blending, at, level + 1), weights[1]);
    blend.finish(texels, kWhole);
    keep(texels, group & blending);
  };
  forEachGroup(lanes, [&](unsigned lane) { return firsts[lane]; }, sampleGroup);
  return results;
}

// As in OpenGL without anisotropic filtering.
Row TextureSampler::levelsOf(const Coordinates& at, const Coordinates& alongX,
                             const Coordinates& alongY) const {
  const bool scales = place_.cube || texture_.sampler.normalizedCoordinates;
  Row levels;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto squaredLength = [&](const Coordinates& gradients) {
      const Point gradient = place_.cube
                                 ? projectGradient(pointOf(at, lane), pointOf(gradients, lane))
                                 : pointOf(gradients, lane);
      float sum = 0;
      for (unsigned axis = 0; axis < axes(); ++axis) {
        const float texels =
            gradient[axis] * static_cast<float>(scales ? sizeAlong(texture_.levels[0], axis) : 1);
        sum += texels * texels;
      }
      return sum;
    };
    levels[lane] =
        wordOf(approximateLog2(std::max(squaredLength(alongX), squaredLength(alongY))) / 2);
  }
  return levels;
}

Texels TextureSampler::gather(LaneMask lanes, const Coordinates& at, unsigned channel) const {
  const Coordinates positions = positionsOf(at, texture_.levels[0]);
  const auto corner = [&](int32_t x, int32_t y) {
    Coordinates indices = positions;
    for (uint32_t& index : indices[0].lane) index = Between(floatOf(index), kWhole / 2).first + x;
    for (uint32_t& index : indices[1].lane) index = Between(floatOf(index), kWhole / 2).first + y;
    return addressed(lanes, indices, texture_.levels[0])[channel];
  };
  return {corner(0, 1), corner(1, 1), corner(1, 0), corner(0, 0)};
}

}  // namespace heddle::sim
