#pragma once

#include <optional>
#include <span>

#include "isa/ir.h"
#include "sim/execute/warps/lanes.h"
#include "sim/model/program.h"
#include "sim/model/uop.h"
#include "sim/model/vector_level.h"

namespace heddle::sim {

// The code that executes a micro-op, chosen once when the kernel is decoded.
struct Binding {
  Handler handler = nullptr;
  Effect effect = Effect::Compute;
  uint32_t detail = 0;
  Intrinsic intrinsic = Intrinsic::None;
  GroupHandler groupHandler = nullptr;
};

inline Binding bindPair(HandlerPair handlers, Effect effect, uint32_t detail = 0) {
  return {handlers.single, effect, detail, Intrinsic::None, handlers.group};
}

using MaybeBinding = std::optional<Binding>;

// What a family is told of an instruction, so as to choose its handler.
struct BindRequest {
  const isa::Operation& operation;
  std::span<const Operand> destinations;
  std::span<const Operand> sources;
  // How many of those each PTX operand became, in PTX's order; 0 for one that was dropped.
  std::span<const uint8_t> widths;
  std::span<const Constant> constants;
  VectorLevel level;
  // The PTX operands. Only video instructions need them, for their selectors and negations.
  std::span<const isa::Operand> written = {};
};

}  // namespace heddle::sim
