#include <algorithm>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/textures/cube.h"
#include "sim/execute/instructions/textures/descriptors.h"

// The instructions that ask about a descriptor: txq, suq and istypep.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

// The manual gives OpenCL's numbers.
uint32_t channelDataType(const TextureDescriptor& texture) {
  const unsigned size = std::countr_zero(texture.channelBytes);
  const bool isSigned = texture.channelKind == ChannelKind::Signed;
  if (texture.channelKind == ChannelKind::Float) return 0x10dc + size;
  if (texture.normalizedValues) return (isSigned ? 0x10d0 : 0x10d2) + size;
  return (isSigned ? 0x10d7 : 0x10da) + size;
}
uint32_t channelOrder(const TextureDescriptor& texture) {
  return texture.channels == 4 ? 0x10b5 : (texture.channels == 2 ? 0x10b2 : 0x10b0);
}

uint32_t addressModeNumber(AddressMode mode) {
  constexpr uint32_t kWrapClampMirrorBorder[] = {0, 3, 1, 4};
  return kWrapClampMirrorBorder[static_cast<size_t>(mode)];
}

uint32_t attributeOf(const TextureDescriptor& texture, Modifier name, uint32_t levelIndex) {
  const TextureLevel& level = texture.levels[std::min(levelIndex, texture.levelCount - 1U)];
  switch (name) {
    case Modifier::Width:
      return level.width;
    case Modifier::Height:
      return level.height;
    case Modifier::Depth:
      return texture.layered || texture.cubemap ? 1 : level.slices;
    case Modifier::ChannelDataType:
      return channelDataType(texture);
    case Modifier::ChannelOrder:
      return channelOrder(texture);
    case Modifier::NormalizedCoords:
      return texture.sampler.normalizedCoordinates ? 1 : 0;
    case Modifier::ArraySize:
      return texture.layered ? level.slices / (texture.cubemap ? kCubeFaces : 1) : 0;
    case Modifier::NumMipmapLevels:
      return texture.levelCount > 1 ? texture.levelCount : 0;
    case Modifier::FilterMode:
      return texture.sampler.filter == FilterMode::Linear ? 1 : 0;
    case Modifier::AddrMode0:
      return addressModeNumber(texture.sampler.addressModes[0]);
    case Modifier::AddrMode1:
      return addressModeNumber(texture.sampler.addressModes[1]);
    case Modifier::AddrMode2:
      return addressModeNumber(texture.sampler.addressModes[2]);
    case Modifier::MemoryLayout:
      return texture.linearMemory ? 1 : 0;
    default:
      return 0;  // no texture has samples
  }
}

template <bool kSurface>
void query(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  DescriptorReader descriptors(registers, uop);
  forEachLane(lanes, [&](unsigned lane) {
    const uint32_t level =
        uop.sourceCount > kHandleRows ? registers.row(uop.source(kHandleRows))[lane] : 0;
    registers.row(uop.destination(0))[lane] =
        attributeOf(descriptors.of(lane, kSurface), static_cast<Modifier>(uop.detail), level);
  });
}

void testHandle(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  DescriptorReader descriptors(registers, uop);
  LaneMask matches = 0;
  forEachLane(lanes, [&](unsigned lane) {
    if (descriptors.names(lane, static_cast<isa::Type>(uop.detail))) matches |= 1U << lane;
  });
  registers.setPredicate(uop.destination(0), matches, lanes);
}

}  // namespace

MaybeBinding bindTextureQuery(const BindRequest& request) {
  using enum Modifier;
  const isa::Operation& operation = request.operation;
  if (operation.opcode == Opcode::Istypep) {
    return touchingMemory(
        bindIfShaped(request, 1, kHandleRows, testHandle, static_cast<uint32_t>(operation.type())));
  }
  const Modifier name = operation.modifiers.firstOf(
      {Width, Height, Depth, ChannelDataType, ChannelOrder, NormalizedCoords, ArraySize,
       NumMipmapLevels, NumSamples, FilterMode, AddrMode0, AddrMode1, AddrMode2, MemoryLayout});
  if (name == None) return {};
  return touchingMemory(bindIfShaped(request, 1, kHandleRows + (operation.has(Level) ? 1 : 0),
                                     operation.opcode == Opcode::Suq ? query<true> : query<false>,
                                     static_cast<uint32_t>(name)));
}

}  // namespace heddle::sim
