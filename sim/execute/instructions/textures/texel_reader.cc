#include "sim/execute/instructions/textures/texel_reader.h"

#include "sim/execute/instructions/textures/cube.h"
#include "sim/execute/numerics/approximations.h"

namespace heddle::sim {
namespace {

float linearOfSrgb(float value) {
  if (value <= 0.04045F) return value / 12.92F;
  return value >= 1 ? 1 : approximateExp2(2.4F * approximateLog2((value + 0.055F) / 1.055F));
}

// From the low bits of each word.
void decodeChannel(Row& row, const TextureDescriptor& texture, unsigned channel) {
  const unsigned width = 8 * texture.channelBytes;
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

struct Decode {
  template <class Lanes>
  static void run(Texels* texels, const TextureDescriptor* texture) {
    // Going backwards, no channel replaces a word that is still needed.
    for (unsigned channel = texture->channels; channel-- > 0;) {
      const unsigned offset = channel * texture->channelBytes;
      Row row;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        row[lane] = (*texels)[offset / 4][lane] >> offset % 4 * 8;
      decodeChannel(row, *texture, channel);
      Lanes::copy((*texels)[channel], row);
    }
  }
};

}  // namespace

TexelReader::TexelReader(Warp& warp, const Uop& uop, const TextureDescriptor& texture,
                         const TextureLevel& level)
    : warp_(warp), uop_(uop), texture_(texture), level_(level), size_(texelBytes(texture)) {
  // Offsets must fit 32 bits, and no texel may lie in two sectors.
  constexpr uint64_t kMost = uint64_t{1} << 29;
  const uint64_t pitches = level.rowPitch | level.slicePitch;
  if ((pitches | level.width | level.height | level.slices) >= kMost) return;
  const uint64_t end = uint64_t{level.width} * size_ + level.height * level.rowPitch +
                       (level.slices + kCubeFaces) * level.slicePitch;
  if (end >> 32 != 0 || !std::has_single_bit(size_) || ((level.base | pitches) & (size_ - 1)) != 0)
    return;
  const Allocation* found = warp.processor->allocationAt(level.base, warp.indexOf(uop));
  // The host reads whole words.
  const uint32_t readBytes = std::max(size_, 4U);
  if (found == nullptr || !found->contains(level.base, readBytes) || warp.processor->checks) return;
  const uint64_t offset = level.base - found->address;
  host_ = found->host + offset;
  physical_ = found->physical + offset;
  endOffset_ = static_cast<uint32_t>(std::min(found->size - offset - readBytes + 1, end));
}

void TexelReader::readInRuns(Texels& words, LaneMask lanes, const TexelIndices& indices) const {
  std::array<std::byte, sizeof(Texels) + sizeof(uint32_t)> bytes{};
  // Neighbouring lanes often read neighbouring texels, and then share one access.
  unsigned first = 0;
  unsigned count = 0;
  Address start = 0;
  const size_t size = size_;
  const auto readRun = [&] {
    if (count > 0) ThreadAccess(warp_, uop_).read(first, start, &bytes[first * size], count * size);
  };
  forEachLane(lanes, [&](unsigned lane) {
    const Address address = level_.base + indices.slice[lane] * level_.slicePitch +
                            indices.y[lane] * level_.rowPitch + indices.x[lane] * size;
    if (lane != first + count || address != start + count * size) {
      readRun();
      first = lane;
      count = 0;
      start = address;
    }
    ++count;
  });
  readRun();
  for (size_t word = 0; 4 * word < size; ++word) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      std::memcpy(&words[word][lane], &bytes[lane * size + 4 * word], sizeof(uint32_t));
  }
}

void TexelReader::copyPairs(uint64_t (*pairs)[kWarpSize], const Row& offsets) const {
  const std::byte* upper = host_;
  const std::byte* lower = host_ + level_.rowPitch;
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t offset = offsets[lane];
    std::memcpy(&pairs[0][lane], upper + offset, sizeof(uint64_t));
    std::memcpy(&pairs[1][lane], lower + offset, sizeof(uint64_t));
  }
}

void TexelReader::decode(Texels& texels, VectorLevel level) const {
  callAt<Decode>(level, &texels, &texture_);
}

}  // namespace heddle::sim
