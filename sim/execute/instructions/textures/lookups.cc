#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/textures/descriptors.h"
#include "sim/execute/instructions/textures/sampler.h"
#include "sim/execute/numerics/float_formats.h"

// The operands of tex and tld4.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Type;

enum class Method : uint8_t { Base, Level, Gradients, Gather };

struct Lookup {
  using IsDetail = void;
  Geometry geometry;
  Type result;
  Method method;
  uint8_t levelRows : 4;  // of the level, or of both gradients
  uint8_t channel : 2;
  bool integerCoordinates : 1;
  bool hasOffsets : 1;

  unsigned levelSource() const { return kHandleRows + geometry.rows; }
  unsigned resultRows() const { return result == Type::F16x2 ? 2 : 4; }
};

template <class Lanes>
void lookUpIn(Texels& texels, const TextureDescriptor& texture, Warp& warp, const Uop& uop,
              LaneMask lanes) {
  const auto form = fromDetail<Lookup>(uop.detail);
  const Geometry geometry = form.geometry;
  const auto row = [&](unsigned source) -> const Row& { return warp.row(uop.source(source)); };
  const auto coordinates = [&](unsigned first, bool exist = true) {
    const auto along = [&](unsigned axis) {
      return exist && axis < geometry.axes ? &row(first + axis) : &kZeroRow;
    };
    return Coordinates{along(0), along(1), along(2)};
  };

  const unsigned level = form.levelSource();
  const TextureLookup lookup{.warp = warp,
                             .uop = uop,
                             .texture = texture,
                             .at = coordinates(kHandleRows + geometry.firstAxis()),
                             .offsets = coordinates(level + form.levelRows, form.hasOffsets),
                             .layers = geometry.layered ? &row(kHandleRows) : nullptr,
                             .axes = geometry.axes,
                             .cube = geometry.cube,
                             .vectorLevel = kLevelOf<Lanes>};
  if (form.integerCoordinates)
    return lookup.fetch(texels, lanes,
                        form.method == Method::Level ? row(level)[firstLane(lanes)] : 0);
  switch (form.method) {
    case Method::Level:
      return lookup.sample(texels, lanes, row(level));
    case Method::Gradients:
      return lookup.sample(
          texels, lanes,
          lookup.levelsOf(coordinates(level), coordinates(level + form.levelRows / 2)));
    case Method::Gather:
      return lookup.gather(texels, lanes, form.channel);
    case Method::Base:
      return lookup.sampleLevel(texels, lanes, 0);
  }
}

void narrowToHalves(Texels& texels, bool inPairs) {
  for (Row& channel : texels) {
    for (uint32_t& word : channel.lane) word = Half::narrow(floatOf(word));
  }
  for (unsigned lane = 0; inPairs && lane < kWarpSize; ++lane) {
    texels[0][lane] |= texels[1][lane] << 16;
    texels[1][lane] = texels[2][lane] | texels[3][lane] << 16;
  }
}

struct LookUp {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const auto form = fromDetail<Lookup>(uop.detail);
    Warp& warp = Warp::of(registers);
    DescriptorReader descriptors(registers, uop);
    const auto alike = [&](unsigned source, LaneMask among) {
      const Row& row = warp.row(uop.source(source));
      const uint32_t first = row[firstLane(among)];
      return among & lanesWhere<Lanes>([&](unsigned lane) { return row[lane] == first; });
    };
    // Lanes go together if they have one handle, and for a fetch one level.
    LaneMask withHandle = 0;
    for (LaneMask left = lanes; left != 0;) {
      if (withHandle == 0) withHandle = alike(1, alike(0, left));
      const LaneMask group = form.integerCoordinates && form.method == Method::Level
                                 ? alike(form.levelSource(), withHandle)
                                 : withHandle;
      withHandle &= ~group;
      left &= ~group;
      Texels texels;
      lookUpIn<Lanes>(texels, descriptors.of(firstLane(group), false), warp, uop, group);
      if (form.result == Type::F16 || form.result == Type::F16x2)
        narrowToHalves(texels, form.result == Type::F16x2);
      for (unsigned i = 0; i < form.resultRows(); ++i)
        writeLanes<Lanes>(warp.row(uop.destination(i)), texels[i], group);
    }
    // Every texel is resident.
    if (uop.destinationCount > form.resultRows())
      registers.setPredicate(uop.destination(form.resultRows()), kAllLanes, lanes);
  }
};

Method methodOf(const isa::Operation& operation) {
  if (operation.opcode == isa::Opcode::Tld4) return Method::Gather;
  if (operation.has(Modifier::Grad)) return Method::Gradients;
  return operation.has(Modifier::Level) ? Method::Level : Method::Base;
}

uint8_t channelOf(const isa::Operation& operation) {
  if (operation.has(Modifier::G)) return 1;
  if (operation.has(Modifier::B)) return 2;
  return operation.has(Modifier::A) ? 3 : 0;
}

}  // namespace

MaybeBinding bindTextureLookup(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const std::optional<Geometry> geometry = geometryOf(request, 1);
  if (!geometry) return {};
  const Method method = methodOf(operation);
  const size_t required = method == Method::Gradients ? 4 : (method == Method::Level ? 3 : 2);
  if (request.widths.size() < required) return {};
  // CUDA cannot set the comparison that a depth operand needs. It is a scalar, and offsets a
  // vector.
  const bool hasOffsets = request.widths.size() > required;
  if (hasOffsets && (request.written.size() != required + 1 ||
                     request.written.back().kind != isa::OperandKind::Vector ||
                     request.widths.back() < geometry->axes)) {
    return {};
  }
  if (method == Method::Gradients && request.widths[2] < geometry->axes) return {};
  const Lookup form{
      .geometry = *geometry,
      .result = operation.types[0],
      .method = method,
      .levelRows = static_cast<uint8_t>(required == 2 ? 0 : request.widths[2] * (required - 2)),
      .channel = channelOf(operation),
      .integerCoordinates = operation.types[1] == Type::S32,
      .hasOffsets = hasOffsets};
  if (form.integerCoordinates && method == Method::Gradients) return {};
  const bool reportsResidency = request.destinations.size() > form.resultRows();
  return touchingMemory(
      bindIfShaped(request, form.resultRows() + (reportsResidency ? 1 : 0),
                   form.levelSource() + form.levelRows + (hasOffsets ? request.widths.back() : 0),
                   handlerFor<LookUp>(request.level), toDetail(form)));
}

}  // namespace heddle::sim
