#pragma once

#include <cstdint>
#include <string_view>

namespace heddle::isa {

// Which code executes an instruction. sim/execute/bind.cc leads from each family to its code.
enum class Family : uint8_t {
  // These compute a thread's registers from its other registers.
  Arithmetic,
  BitField,
  Logic,
  Comparison,
  Move,
  Conversion,
  Video,
  // These access memory, or say how it will be accessed.
  LoadStore,
  Atomic,
  ClusterAddress,
  Hint,
  // These start copies that complete later, and keep track of them.
  AsyncCopy,
  TensorCopy,
  TensorMap,
  Mbarrier,
  // These make threads wait, for each other or for their earlier work.
  Collective,
  Barrier,
  Wait,
  // These feed and run the tensor cores.
  MatrixProduct,
  WarpgroupProduct,
  FragmentMove,
  MatrixMove,
  // These go through the texture unit.
  TextureLookup,
  TextureQuery,
  SurfaceAccess,
  Trap,
  Lowered,        // The decoder rewrites it as other micro-ops.
  Unimplemented,  // It is read and checked, but a kernel that uses it is refused.
};

// What a compiler may do with an instruction, from the most freedom to the least.
enum class Behaviour : uint8_t {
  Pure,        // Its results depend on its operands alone, so it may be moved, merged or dropped.
  Load,        // It may be dropped, and moved as far as a store that may alias it.
  Store,       // It may be moved past accesses that it cannot alias.
  Collective,  // It keeps its order with other collectives and with stores.
  Ordered,     // Only read-only loads, and plain loads from another space, may pass it.
};

// All that holds for an opcode whatever its modifiers.
struct OpcodeTraits {
  std::string_view name;
  Family family;
  // A modifier such as .volatile makes a load or a store Ordered.
  Behaviour behaviour;
  // How many floating-point operations it counts as, for each element of a floating-point type.
  // A matrix product is counted from its shape instead.
  uint8_t flop = 0;
  // It adds the carry flag that an earlier `.cc` instruction set.
  bool readsCarry = false;
  // What it does depends on which lanes run it together, so it is never predicated or merged.
  bool convergent = false;
  // A loop around it may be waiting for another thread.
  bool mayWait = false;
  // An operand names a texture, a sampler or a surface.
  bool takesHandle = false;
  // What a config must list in `features` to execute it, if anything.
  std::string_view feature = {};
};

}  // namespace heddle::isa
