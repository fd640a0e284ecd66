#include <fmt/core.h>

#include <cstring>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/textures/descriptors.h"
#include "sim/execute/instructions/words.h"
#include "sim/execute/numerics/atomic_ops.h"
#include "sim/execute/numerics/float_formats.h"

namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::Type;

enum class Boundary : uint8_t { Trap, Clamp, Zero };
constexpr Modifier kReductions[] = {Modifier::Add, Modifier::Min, Modifier::Max, Modifier::And,
                                    Modifier::Or};

struct SurfaceAccess {
  using IsDetail = void;
  Geometry geometry;
  Type type;
  uint8_t count;
  Boundary boundary : 2;
  bool formatted : 1;     // x counts samples, and not bytes
  uint8_t reduction : 5;  // index in kReductions

  unsigned bytes() const { return count * bytesOf(type); }
  unsigned pieceBytes() const { return std::min(bytesOf(type), 4U); }
  unsigned rows() const { return bytes() / pieceBytes(); }
  unsigned firstValue() const { return kHandleRows + geometry.rows; }
};

using Bytes = std::array<std::byte, 16>;

// One lane's share of an instruction.
struct LaneAccess {
  const WarpRegisters& registers;
  const Uop& uop;
  const ThreadAccess& memory;
  SurfaceAccess form;
  unsigned lane;
  const TextureDescriptor& surface;

  uint32_t word(unsigned source) const { return registers.row(uop.source(source))[lane]; }

  // Nothing if the access is outside the surface, and is dropped.
  std::optional<Address> locate(unsigned bytes) const {
    const TextureLevel& level = surface.levels[0];
    const Geometry geometry = form.geometry;
    std::array<int64_t, 3> at{0, 0, geometry.layered ? word(kHandleRows) : 0};
    for (unsigned axis = 0; axis < geometry.axes; ++axis) {
      at[axis] = static_cast<int32_t>(word(kHandleRows + geometry.firstAxis() + axis));
    }
    if (form.formatted) at[0] *= bytes;
    if (at[0] % bytes != 0) {
      memory.fault(
          lane, FaultKind::MisalignedAddress,
          fmt::format(
              "uses a surface at byte {} of a row, which is misaligned: not a multiple of {}",
              at[0], bytes));
    }
    const int64_t rowBytes = int64_t{level.width} * texelBytes(surface);
    const std::array<int64_t, 3> last{(rowBytes / bytes - 1) * bytes, int64_t{level.height} - 1,
                                      int64_t{level.slices} - 1};
    std::array<int64_t, 3> nearest;
    for (size_t axis = 0; axis < at.size(); ++axis)
      nearest[axis] = std::max<int64_t>(std::min(at[axis], last[axis]), 0);
    const bool fits = last[0] >= 0;
    if (fits && (nearest == at || form.boundary == Boundary::Clamp)) {
      return level.base + nearest[2] * level.slicePitch + nearest[1] * level.rowPitch + nearest[0];
    }
    if (form.boundary == Boundary::Trap) {
      memory.fault(
          lane, FaultKind::IllegalAddress,
          fmt::format("uses {} bytes at ({}, {}, {}), outside a surface of {} bytes by {} by {}",
                      bytes, at[0], at[1], at[2], rowBytes, level.height, level.slices));
    }
    return {};
  }

  Bytes values() const {
    Bytes bytes{};
    for (unsigned i = 0; i < form.rows(); ++i) {
      const uint32_t value = word(form.firstValue() + i);
      std::memcpy(&bytes[i * form.pieceBytes()], &value, form.pieceBytes());
    }
    return bytes;
  }
};

void load(const LaneAccess& access) {
  const SurfaceAccess form = access.form;
  Bytes bytes{};
  if (const auto address = access.locate(form.bytes()))
    access.memory.read(access.lane, *address, bytes.data(), form.bytes());
  for (unsigned i = 0; i < form.rows(); ++i) {
    uint32_t value = 0;
    std::memcpy(&value, &bytes[i * form.pieceBytes()], form.pieceBytes());
    access.registers.row(access.uop.destination(i))[access.lane] = value;
  }
}

void store(const LaneAccess& access) {
  if (const auto address = access.locate(access.form.bytes())) {
    access.memory.write(access.lane, *address, access.values().data(), access.form.bytes());
  }
}

uint32_t channelBits(uint32_t value, const TextureDescriptor& surface) {
  const unsigned width = 8 * surface.channelBytes;
  const bool isSigned = surface.channelKind == ChannelKind::Signed;
  if (surface.channelKind == ChannelKind::Float)
    return width == 16 ? Half::narrow(floatOf(value)) : value;
  if (!surface.normalizedValues) {
    return static_cast<uint32_t>(
        clampToWidth(isSigned ? int64_t{static_cast<int32_t>(value)} : value, width, isSigned));
  }
  const double fraction = isSigned
                              ? std::copysign(saturated(std::fabs(floatOf(value))), floatOf(value))
                              : saturated(floatOf(value));
  return static_cast<uint32_t>(std::llrint(fraction * (~0U >> (32 - width + (isSigned ? 1 : 0)))));
}

void storeFormatted(const LaneAccess& access) {
  const TextureDescriptor& surface = access.surface;
  Bytes bytes{};
  for (unsigned channel = 0; channel < std::min(surface.channels, access.form.count); ++channel) {
    const uint32_t bits = channelBits(access.word(access.form.firstValue() + channel), surface);
    std::memcpy(&bytes[channel * surface.channelBytes], &bits, surface.channelBytes);
  }
  if (const auto address = access.locate(texelBytes(surface))) {
    access.memory.write(access.lane, *address, bytes.data(), texelBytes(surface));
  }
}

void reduce(const LaneAccess& access) {
  const SurfaceAccess form = access.form;
  const auto address = access.locate(form.bytes());
  if (!address) return;
  isa::Operation operation{
      .opcode = Opcode::Red, .types = {form.type}, .modifiers = {kReductions[form.reduction]}};
  if (form.formatted && access.surface.channelKind == ChannelKind::Signed) {
    operation.types[0] = form.bytes() == 8 ? Type::S64 : Type::S32;
  }
  access.memory.reduce(access.lane, *address, access.values().data(), form.bytes(), form.bytes(),
                       atomicFunctionFor(operation, isa::StateSpace::Global));
}

template <auto kAccess>
void inEachLane(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const ThreadAccess memory(registers, uop);
  DescriptorReader descriptors(registers, uop);
  forEachLane(lanes, [&](unsigned lane) {
    kAccess({registers, uop, memory, fromDetail<SurfaceAccess>(uop.detail), lane,
             descriptors.of(lane, true)});
  });
}

Boundary boundaryOf(const isa::Operation& operation) {
  if (operation.has(Modifier::Clamp)) return Boundary::Clamp;
  return operation.has(Modifier::Zero) ? Boundary::Zero : Boundary::Trap;
}

}  // namespace

MaybeBinding bindSurfaceAccess(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const std::optional<Geometry> geometry =
      geometryOf(request, operation.opcode == Opcode::Suld ? 1 : 0);
  if (!geometry) return {};
  const auto* reduction =
      std::ranges::find_if(kReductions, [&](Modifier name) { return operation.has(name); });
  const SurfaceAccess form{.geometry = *geometry,
                           .type = operation.type(),
                           .count = operation.vectorWidth,
                           .boundary = boundaryOf(operation),
                           .formatted = operation.has(Modifier::P),
                           .reduction = static_cast<uint8_t>(reduction - kReductions)};
  if (form.bytes() == 0 || form.bytes() > sizeof(Bytes)) return {};
  if (operation.opcode == Opcode::Suld) {
    if (form.formatted) return {};
    return touchingMemory(
        bindIfShaped(request, form.rows(), form.firstValue(), inEachLane<load>, toDetail(form)));
  }
  Handler handler = form.formatted ? inEachLane<storeFormatted> : inEachLane<store>;
  if (operation.opcode == Opcode::Sured) {
    if (reduction == std::end(kReductions)) return {};
    handler = inEachLane<reduce>;
  }
  return touchingMemory(
      bindIfShaped(request, 0, form.firstValue() + form.rows(), handler, toDetail(form)));
}

}  // namespace heddle::sim
