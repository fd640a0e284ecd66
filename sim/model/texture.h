#pragma once

#include <array>
#include <cstdint>

#include "isa/type.h"
#include "sim/model/address_space.h"

// A texture or surface handle is the device address of a TextureDescriptor.
namespace heddle::sim {

enum class ChannelKind : uint8_t { Signed, Unsigned, Float };
enum class AddressMode : uint8_t { Wrap, Clamp, Mirror, Border };  // in CUDA's order
enum class FilterMode : uint8_t { Point, Linear };

// One mipmap level. Texel (x, y, z) is at base + z * slicePitch + y * rowPitch + x * texel size.
// Layers and cube faces are slices too: face f of layer l is slice 6 * l + f.
struct TextureLevel {
  Address base = 0;
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;
  uint32_t width = 1;
  uint32_t height = 1;  // 1 in one dimension
  uint32_t slices = 1;  // the depth, the layers, or six for each cube
};

// How texels are chosen and blended. Surfaces have no use for it.
struct Sampler {
  std::array<AddressMode, 3> addressModes{AddressMode::Clamp, AddressMode::Clamp,
                                          AddressMode::Clamp};
  FilterMode filter = FilterMode::Point;
  FilterMode mipmapFilter = FilterMode::Point;
  bool normalizedCoordinates = false;
  bool seamlessCubemap = false;
  float levelBias = 0;
  float minLevel = 0;
  float maxLevel = 0;
  std::array<float, 4> borderColor{};
};

// How the memory of a module's .texref, .samplerref or .surfref begins. Nothing binds those to
// data.
constexpr uint64_t referenceTag(isa::Type type) {
  return 0x0066'6552'6c64'6448 | uint64_t{static_cast<uint8_t>(type)} << 56;
}

struct TextureDescriptor {
  // Tells a descriptor from other memory, so that a bad handle is a fault.
  static constexpr uint64_t kMagic = 0x7865'5465'6c64'6448;
  static constexpr unsigned kMaxLevels = 18;

  uint64_t magic = kMagic;
  ChannelKind channelKind = ChannelKind::Float;
  uint8_t channelBytes = 4;       // 1, 2 or 4; a float of 2 is a half
  uint8_t channels = 1;           // 1, 2 or 4
  bool normalizedValues = false;  // integers are read as floats in [0, 1] or [-1, 1]
  bool srgb = false;
  bool isSurface = false;
  bool linearMemory = false;  // a plain buffer, as tex1Dfetch reads
  bool layered = false;
  bool cubemap = false;
  uint8_t levelCount = 1;
  Sampler sampler;
  std::array<TextureLevel, kMaxLevels> levels{};
};

}  // namespace heddle::sim
