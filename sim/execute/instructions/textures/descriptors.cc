#include "sim/execute/instructions/textures/descriptors.h"

#include <fmt/core.h>

#include <algorithm>

#include "sim/execute/warps/processor.h"

namespace heddle::sim {
namespace {

using isa::Modifier;

// A kernel can write over a descriptor, and must not bring the simulator down by it.
bool isSound(const TextureDescriptor& texture) {
  const auto areFlags = [](const auto&... flags) {
    return ((reinterpret_cast<const unsigned char&>(flags) <= 1) && ...);
  };
  const Sampler& sampler = texture.sampler;
  return texture.levelCount - 1U < TextureDescriptor::kMaxLevels && texture.channels - 1U < 4 &&
         texture.channelBytes - 1U < 4 && texture.channelBytes != 3 &&
         std::ranges::max(sampler.addressModes) <= AddressMode::Border &&
         areFlags(texture.normalizedValues, texture.srgb, texture.isSurface, texture.linearMemory,
                  texture.layered, texture.cubemap, sampler.normalizedCoordinates,
                  sampler.seamlessCubemap);
}

// Returns false if that takes more than one copy: the bytes do not all exist, or the SM has yet to
// commit a write to them.
template <size_t kBytes>
bool copyAtOnce(void* to, Warp& warp, const Uop& uop, Address address) {
  static_assert(kBytes <= kLineBytes);
  Processor& processor = *warp.processor;
  // This instruction's site and its neighbours' remember the allocations of texels.
  const Allocation* found = processor.allocationAt(address, warp.indexOf(uop) + 16);
  if (found == nullptr || !found->contains(address, kBytes)) return false;
  const uint64_t physical = found->physical + (address - found->address);
  if (processor.timed && (processor.log.holds(physical / kLineBytes) ||
                          processor.log.holds((physical + kBytes - 1) / kLineBytes)))
    return false;
  processor.noteRead(found->hostAt(address), kBytes);
  std::memcpy(to, found->hostAt(address), kBytes);
  return true;
}

}  // namespace

DescriptorReader::DescriptorReader(WarpRegisters& registers, const Uop& uop)
    : warp_(Warp::of(registers)),
      uop_(uop),
      memory_(registers, uop),
      handles_(registers, uop, uop.operands + uop.destinationCount) {}

const TextureDescriptor* DescriptorReader::find(unsigned lane) {
  const Address handle = handles_[lane];
  if (handle - kFirstAllocation >= kDeviceBase) return nullptr;
  if (handle == held_) return &descriptor_;
  held_ = 0;
  constexpr size_t kLevelsAt = offsetof(TextureDescriptor, levels);
  if (!copyAtOnce<kLevelsAt + sizeof(TextureLevel)>(&descriptor_, warp_, uop_, handle)) {
    memory_.peek(lane, handle, &descriptor_.magic, sizeof descriptor_.magic);
    if (descriptor_.magic != TextureDescriptor::kMagic) return nullptr;
    memory_.peek(lane, handle, &descriptor_, kLevelsAt + sizeof(TextureLevel));
  }
  if (descriptor_.magic != TextureDescriptor::kMagic) return nullptr;
  if (!isSound(descriptor_)) return nullptr;
  if (descriptor_.levelCount > 1) {
    memory_.peek(lane, handle + kLevelsAt, descriptor_.levels.data(),
                 descriptor_.levelCount * sizeof(TextureLevel));
  }
  held_ = handle;
  return &descriptor_;
}

bool DescriptorReader::names(unsigned lane, isa::Type type) {
  if (handles_[lane] - kFirstAllocation >= kDeviceBase) return false;
  if (const TextureDescriptor* found = find(lane)) {
    return type == (found->isSurface ? isa::Type::SurfRef : isa::Type::TexRef);
  }
  return descriptor_.magic == referenceTag(type);
}

const TextureDescriptor& DescriptorReader::of(unsigned lane, bool isSurface) {
  const TextureDescriptor* found = find(lane);
  if (found == nullptr || found->isSurface != isSurface) {
    memory_.fault(lane, FaultKind::IllegalAddress,
                  fmt::format("uses the handle {:#x}, which names no {}", handles_[lane],
                              isSurface ? "surface" : "texture"));
  }
  return *found;
}

std::optional<Geometry> geometryOf(const BindRequest& request, size_t address) {
  using enum Modifier;
  const Modifier name =
      request.operation.modifiers.firstOf({Dim1d, Dim2d, Dim3d, A1d, A2d, Cube, Acube});
  if (name == None || address >= request.widths.size()) return {};
  if (address < request.written.size() && request.written[address].elements.size() > 1) return {};
  const Geometry geometry{
      .axes = static_cast<uint8_t>(
          name == Dim1d || name == A1d ? 1 : (name == Dim2d || name == A2d ? 2 : 3)),
      .layered = name == A1d || name == A2d || name == Acube,
      .cube = name == Cube || name == Acube,
      .rows = static_cast<uint8_t>(request.widths[address] - kHandleRows)};
  if (geometry.rows < geometry.firstAxis() + geometry.axes || geometry.rows > 4) return {};
  return geometry;
}

}  // namespace heddle::sim
