#pragma once

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/memory/thread_access.h"
#include "sim/model/texture.h"

namespace heddle::sim {

class Warp;

// The handle is an instruction's first two sources.
inline constexpr unsigned kHandleRows = 2;

// Finds the descriptor that each lane's handle names, which is nearly always the same.
class DescriptorReader {
 public:
  DescriptorReader(WarpRegisters& registers, const Uop& uop);

  // Faults unless the handle names a descriptor of that kind.
  const TextureDescriptor& of(unsigned lane, bool isSurface);
  // Null if it names none.
  const TextureDescriptor* find(unsigned lane);
  // Whether the handle is that of a .texref, .samplerref or .surfref, as `type` says.
  bool names(unsigned lane, isa::Type type);

 private:
  Warp& warp_;
  const Uop& uop_;
  ThreadAccess memory_;
  Source<PortableLanes, Address> handles_;
  Address held_ = 0;
  // The union keeps its many levels from being initialised for every instruction.
  union {
    TextureDescriptor descriptor_;
  };
};

// What .1d, .a2d, .cube and the like say of the coordinates.
struct Geometry {
  uint8_t axes : 2;
  bool layered : 1;  // the layer comes first
  bool cube : 1;
  uint8_t rows : 4;  // with any padding

  unsigned firstAxis() const { return layered ? 1 : 0; }
};

// `address` is the index of the PTX operand that holds the handle and the coordinates. Nothing for
// multisample geometries and separate samplers, which CUDA has no way to create.
std::optional<Geometry> geometryOf(const BindRequest& request, size_t address);

inline unsigned texelBytes(const TextureDescriptor& texture) {
  return texture.channelBytes * texture.channels;
}

}  // namespace heddle::sim
