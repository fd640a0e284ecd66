#include <algorithm>

#include "sim/decode/lowering/instruction_scope.h"

namespace heddle::sim::decode {
namespace {

using isa::Opcode;
using isa::StateSpace;

// cvta.param of a function's parameter converts the address of its copy in the frame.
StateSpace spaceOfConverted(const InstructionScope& in) {
  const bool copied =
      in.operation.space() == StateSpace::Param && in.scope.isInFrame(isa::Operand{}, in.operation);
  return copied ? StateSpace::Local : in.operation.space();
}

Operand isInSpace(InstructionScope& in) {
  const Operands address = in.scope.widened(in.read(1), StateSpace::Generic);
  // An address below the start wraps around, so one unsigned comparison tests both ends.
  const auto within = [&](Address start, uint64_t bytes) {
    Context& context = in.builder.context;
    const Operands offset =
        in.builder.pair(Form::Sub64, joined(address, context.immediate64(start)));
    return in.builder.predicate(Form::Below64, joined(offset, context.immediate64(bytes)));
  };
  const auto inBank = [&] {
    return within(in.scope.memory.constantBank(), in.scope.memory.constantBytes());
  };
  switch (in.operation.space()) {
    case StateSpace::SharedCluster:
      return within(kSharedWindow, kWindowBytes);
    case StateSpace::Local:
      return within(kLocalWindow, kWindowBytes);
    case StateSpace::Param:
      return within(kParameterWindow, kWindowBytes);
    case StateSpace::Const:
      return inBank();
    case StateSpace::Shared: {
      // A block's own memory appears twice in the window: without a rank, and under its own rank.
      constexpr uint32_t kBlockBytes = 1U << kClusterRankShift;
      const Operand rank = in.builder.special(isa::SpecialRegister::ClusterCtarank, 0)[0];
      const Operand start = in.builder.row(
          Form::Mad, {rank, in.immediate(kBlockBytes),
                      in.immediate(static_cast<uint32_t>(kSharedWindow) + kBlockBytes)});
      const Operands offset =
          in.builder.pair(Form::Sub64, joined(address, {start, in.immediate(kSharedWindow >> 32)}));
      const Operand underRank = in.builder.predicate(
          Form::Below64, joined(offset, {in.immediate(kBlockBytes), in.immediate(0)}));
      return in.builder.predicate(Form::PredicateOr,
                                  {within(kSharedWindow, kBlockBytes), underRank});
    }
    default:
      // Whatever is not shared, local or constant is global, including the kernel's parameters.
      static_assert(kLocalWindow == kSharedWindow + kWindowBytes);
      return negated(in.builder.predicate(Form::PredicateOr,
                                          {within(kSharedWindow, 2 * kWindowBytes), inBank()}));
  }
}

void lowerAlloca(InstructionScope& in) {
  const auto aligned = [&](Operand value, uint32_t alignment) {
    return in.builder.row(Form::And,
                          {in.builder.plus(value, alignment - 1), in.immediate(0U - alignment)});
  };
  // The alignment is optional, and is 8 by default.
  const uint32_t alignment =
      in.operands.size() > 2 ? std::max<uint32_t>(in.operands[2].value, 1) : 8;
  const Operand start = aligned(in.scope.stackTop, alignment);
  const Operand end = in.builder.row(Form::Add, {start, in.read(1)[0]});
  in.builder.move(in.scope.stackTop, aligned(end, in.scope.memory.frameAlignment));
  in.setResult({start});
}

}  // namespace

bool lowerAddressing(InstructionScope& in) {
  switch (in.operation.opcode) {
    case Opcode::Cvta:
      in.setResult(in.operation.has(isa::Modifier::To)
                       ? in.scope.fromGeneric(in.read(1), in.operation.space())
                       : in.scope.toGeneric(in.read(1), spaceOfConverted(in)));
      return true;
    case Opcode::Isspacep:
      in.setResult({isInSpace(in)});
      return true;
    // A policy has no value that a program could use. CachePolicies finds what it asks for.
    case Opcode::Createpolicy:
      in.setResult({});
      return true;
    case Opcode::Stacksave:
      in.setResult({in.scope.stackTop});
      return true;
    case Opcode::Stackrestore:
      in.builder.move(in.scope.stackTop, in.read(0)[0]);
      return true;
    case Opcode::Alloca:
      lowerAlloca(in);
      return true;
    default:
      return false;
  }
}

}  // namespace heddle::sim::decode
